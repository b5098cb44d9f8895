-- Tensor methods that move elements: between tensors, and to and from Lua values.

local C = require("stoker.internal.base.runtime")
local base = require("stoker.internal.values.tensor.base")
local check = require("stoker.internal.base.check")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local hold = require("stoker.internal.base.handles").hold
local owned = require("stoker.internal.base.owned")

---@class stoker.Tensor
local Tensor = base.methods

local contents = {}

---Writes nested lists into a contiguous array, and returns the position after them.
---@param array any
---@param list any
---@param shape integer[]
---@param dim integer
---@param position integer
---@param what string
---@return integer
local function store(array, list, shape, dim, position, what)
  check.no_gaps(list, what)
  if type(list) ~= "table" or #list ~= shape[dim] then
    local found = type(list) == "table" and "a list of " .. #list or check.show(list)
    errors.raise("%s: the lists are ragged: expected a list of %d at depth %d, got %s", what, shape[dim], dim, found)
  end
  for i = 1, #list do
    if dim < #shape then
      position = store(array, list[i], shape, dim + 1, position, what)
    elseif type(list[i]) == "number" then
      C.stk_array_set(array, position, list[i])
      position = position + 1
    else
      check.fail(list[i], ("%s: element %d"):format(what, position + 1), "a number")
    end
  end
  return position
end

---A tensor of a number or of nested lists of numbers.
---@param values any
---@param dtype any
---@param what string
---@return stoker.Tensor
function contents.from_lists(values, dtype, what)
  if type(values) == "number" then
    return base.new(dtype, {}, what):fill(values)
  elseif type(values) ~= "table" then
    check.fail(values, what .. ": the values", "a list of numbers, or of such lists")
  end
  local shape, first = {}, values
  while type(first) == "table" and #shape <= C.STK_MAX_DIMS do
    shape[#shape + 1], first = #first, first[1]
  end
  local tensor = base.new(dtype, shape, what)
  store(base.array(tensor, what), values, shape, 1, 0, what)
  return tensor
end

---@param value number
---@return stoker.Tensor self
function Tensor:fill(value)
  C.stk_array_fill(base.writable_array(self, "tensor:fill"), check.type(value, "tensor:fill: the value", "number"))
  return self
end

---@return stoker.Tensor self
function Tensor:zero()
  base.class.unwrap(self, "tensor:zero")
  return self:fill(0)
end

---A contiguous copy that may be written to, converted if `dtype` is given.
---@param dtype stoker.Dtype?
---@return stoker.Tensor
function Tensor:clone(dtype)
  local array = base.array(self, "tensor:clone")
  local code = dtype == nil and array.dtype or dtypes.code(dtype, "tensor:clone: the type")
  local copy = base.class.wrap(C.stk_tensor_new(code, array.dims, array.shape), "tensor:clone")
  C.stk_array_copy(copy._object.array, array)
  hold(self)
  return copy
end

---This tensor if it has that type, else a converted copy.
---@param dtype stoker.Dtype
---@return stoker.Tensor
function Tensor:to(dtype)
  base.class.unwrap(self, "tensor:to")
  dtypes.code(dtype, "tensor:to: the type")
  return self:dtype() == dtype and self or self:clone(dtype)
end

---This tensor if it is contiguous, else a copy.
---@return stoker.Tensor
function Tensor:contiguous()
  base.class.unwrap(self, "tensor:contiguous")
  return self:is_contiguous() and self or self:clone()
end

---Takes the elements of `source`, in order, converting their type. The shapes may differ if the counts agree.
---@param source stoker.Tensor|table
---@return stoker.Tensor self
function Tensor:copy(source)
  local target = base.writable_array(self, "tensor:copy")
  if type(source) == "table" then
    source = contents.from_lists(source, "float64", "tensor:copy")
  end
  if not C.stk_arrays_match(target, base.array(source, "tensor:copy")) then
    if source:count() ~= self:count() then
      errors.raise("tensor:copy: cannot copy %s into %s", source:size(), self:size())
    end
    source = source:contiguous():view(self:size())
  end
  if C.stk_arrays_overlap(target, source._object.array) then
    source = source:clone()
  end
  C.stk_array_copy(target, source._object.array)
  hold(source)
  return self
end

---The only element.
---@return number
function Tensor:item()
  base.class.unwrap(self, "tensor:item")
  if self:count() ~= 1 then
    errors.raise("tensor:item: expected one element, but the size is %s", self:size())
  end
  return (C.stk_array_get(self._object.array, 0))
end

---@param array any
---@param axis integer
---@param data ffi.cdata*
---@return table
local function lists_of(array, axis, data)
  local list, step = {}, tonumber(array.strides[axis]) * tonumber(C.stk_dtype_size(array.dtype))
  for i = 1, tonumber(array.shape[axis]) do
    local slice = data + (i - 1) * step
    list[i] = axis + 1 < array.dims and lists_of(array, axis + 1, slice) or C.stk_element_get(array.dtype, slice)
  end
  return list
end

-- A few bytes of a file can describe an empty tensor with any number of rows.
local MOST_EMPTY_LISTS = 2 ^ 20

---Nested lists of numbers; a number if the tensor has no dimensions.
---@return any
function Tensor:totable()
  local array, lists = base.array(self, "tensor:totable"), 1
  for axis = 0, array.dims - 1 do
    if array.shape[axis] == 0 and lists > MOST_EMPTY_LISTS then
      errors.raise("tensor:totable: a tensor of %s would be too many empty lists", self:size())
    end
    lists = lists * tonumber(array.shape[axis])
  end
  local result = array.dims == 0 and self:item() or lists_of(array, 0, array.data)
  hold(self)
  return result
end

---The elements as they lie in memory, in row-major order.
---@return string
function Tensor:bytes()
  base.class.unwrap(self, "tensor:bytes")
  local size = self:count() * dtypes.size(self:dtype())
  if size > owned.LONGEST_STRING then
    errors.raise("tensor:bytes: %d bytes are too many for a Lua string", size)
  end
  local packed = self:contiguous()
  local bytes = ffi.string(packed:data(), size)
  hold(packed)
  return bytes
end

return contents
