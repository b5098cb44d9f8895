-- Reading and assigning `t[i]`, `t[{ 2, {}, { 1, 3 } }]` and `t[mask]`.

local C = require("stoker.internal.base.runtime")
local base = require("stoker.internal.values.tensor.base")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local hold = require("stoker.internal.base.handles").hold

---@class stoker.Tensor
local Tensor = base.methods

local WHAT = "tensor index"

---Checks an index into dimension `dim`, and counts it from 0.
---@param array any
---@param dim integer
---@param index any
---@return integer
local function position(array, dim, index)
  local size = tonumber(array.shape[dim - 1])
  if type(index) ~= "number" or math.floor(index) ~= index then
    check.fail(index, "a tensor index", "a whole number, a table of indices and ranges, or a uint8 mask")
  elseif index < 1 or index > size then
    errors.raise("index %.14g is out of range: dimension %d has size %d", index, dim, size)
  end
  return index - 1
end

---The first position and the length of `{}`, `{ i }` or `{ first, last }`. Negative ends count from the back.
---@param array any
---@param dim integer
---@param range table
---@return integer
---@return integer
local function span(array, dim, range)
  local size = tonumber(array.shape[dim - 1]) --[[@as integer]]
  if #range == 0 then
    return 0, size
  elseif #range > 2 then
    errors.raise("the range for dimension %d has %d numbers; expected {}, { i } or { first, last }", dim, #range)
  end
  local ends = {}
  for i = 1, #range do
    local index = check.integer(range[i], "the end of a range")
    ends[i] = position(array, dim, index < 0 and index >= -size and size + 1 + index or index)
  end
  local first, last = ends[1], ends[#ends]
  if last < first then
    errors.raise("the range { %d, %d } for dimension %d runs backwards", range[1], range[2], dim)
  end
  return first, last - first + 1
end

---The view that an index or a table of them picks.
---@param tensor stoker.Tensor
---@param key any
---@return stoker.Tensor
---@return any array
local function pick(tensor, key)
  local view, array = base.alias(tensor, WHAT)
  local is_list = type(key) == "table"
  local count = is_list and #key or 1
  if count > array.dims then
    errors.raise("too many indices: %d for a tensor of size %s", count, tensor:size())
  elseif not is_list then
    C.stk_array_select(array, 0, position(array, 1, key))
    return view, array
  end
  for dim = count, 1, -1 do
    if type(key[dim]) == "table" then
      C.stk_array_narrow(array, dim - 1, span(array, dim, key[dim]))
    else
      C.stk_array_select(array, dim - 1, position(array, dim, key[dim]))
    end
  end
  return view, array
end

---@param tensor stoker.Tensor
---@param mask stoker.Tensor
---@return any array
local function mask_array(tensor, mask)
  local array = base.array(mask, WHAT)
  if mask:dtype() ~= "uint8" or not C.stk_arrays_match(array, base.array(tensor, WHAT)) then
    errors.raise("a mask for this tensor must be uint8 %s, got %s %s", tensor:size(), mask:dtype(), mask:size())
  end
  return array
end

---@param key any
---@return number|stoker.Tensor
function Tensor:_get(key)
  local array = base.array(self, WHAT)
  if array.dims == 1 and type(key) == "number" then
    return (C.stk_array_get(array, position(array, 1, key)))
  elseif base.class.is(key) then
    local taken = base.class.wrap(C.stk_array_take_masked(array, mask_array(self, key)), WHAT)
    hold(self, key)
    return taken
  end
  local view, picked = pick(self, key)
  return picked.dims == 0 and view:item() or view
end

---@param key any
---@param value any a number, a tensor or a nested list
function Tensor:_set(key, value)
  local array = base.writable_array(self, "tensor assignment")
  if base.class.is(key) then
    check.type(value, "what is assigned through a mask", "number")
    local mask = C.stk_arrays_overlap(array, mask_array(self, key)) and key:clone() or key
    C.stk_array_fill_masked(array, mask._object.array, value)
    hold(self, mask)
  elseif type(value) ~= "number" then
    pick(self, key):copy(value)
  elseif array.dims == 1 and type(key) == "number" then
    C.stk_array_set(array, position(array, 1, key), value)
  else
    pick(self, key):fill(value)
  end
end

---A new tensor of the slices along `dim` that `indices` names, in that order.
---@param dim integer
---@param indices integer[]|stoker.Tensor
---@return stoker.Tensor
function Tensor:index(dim, indices)
  local array = base.array(self, "tensor:index")
  base.axis(array, dim, "tensor:index: the dimension")
  if type(indices) ~= "table" and not base.class.is(indices) then
    check.fail(indices, "tensor:index: the indices", "a list or a tensor")
  end
  local shape = self:size()
  shape[dim] = #indices
  local result = base.new(self:dtype(), shape, "tensor:index")
  for i = 1, #indices do
    result:select(dim, i):copy(self:select(dim, position(array, dim, indices[i]) + 1))
  end
  return result
end
