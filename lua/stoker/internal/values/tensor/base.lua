-- The tensor handle, what a tensor says about itself, and helpers for the files that add its other methods.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local handles = require("stoker.internal.base.handles")
local kinds = require("stoker.internal.values.kinds")
local pairs = require("stoker.internal.base.traversal").pairs

---A strided view of numbers. Indices and dimensions count from 1.
---@class stoker.Tensor
---@field [integer|table] any
---@field _object any
---@operator len: integer
---@operator add(stoker.Tensor|number): stoker.Tensor
---@operator sub(stoker.Tensor|number): stoker.Tensor
---@operator mul(stoker.Tensor|number): stoker.Tensor
---@operator div(stoker.Tensor|number): stoker.Tensor
---@operator pow(stoker.Tensor|number): stoker.Tensor
---@operator unm: stoker.Tensor
local Tensor = {}

local base = { methods = Tensor }

---The FFI reads a metatable once, before the other files have defined these methods.
---@param name string
---@return function
local function forward(name)
  return function(a, b, c)
    return Tensor[name](a, b, c)
  end
end

local class = handles.class({
  noun = "a tensor",
  ctype = "stk_tensor",
  methods = Tensor,
  weigh = C.stk_tensor_weight,
  has_views = C.stk_tensor_is_shared,
  metatable = {
    __index = function(tensor, key)
      if type(key) == "string" then
        return Tensor[key]
      end
      return tensor:_get(key)
    end,
    __len = function(tensor)
      return tensor:size(1)
    end,
    __newindex = forward("_set"),
    __tostring = forward("_format"),
    __add = forward("_plus"),
    __sub = forward("_minus"),
    __mul = forward("_times"),
    __div = forward("_over"),
    __pow = forward("_power"),
    __unm = forward("_negated"),
  },
})
base.class = class

local hold, unwrap = handles.hold, class.unwrap

---A tensor's stk_array, which is valid while the tensor is reachable.
---@param tensor any
---@param what string
---@return any
local function array_of(tensor, what)
  return unwrap(tensor, what).array
end
base.array = array_of

---@param tensor any
---@param what string
---@return any array
function base.writable_array(tensor, what)
  local object = unwrap(tensor, what)
  if object.buffer.read_only then
    errors.raise("%s: this tensor is shared and read-only; clone it first", what)
  end
  return object.array
end

---A new view of all of `tensor`, and its array for the caller to adjust.
---@param tensor any
---@param what string
---@return stoker.Tensor
---@return any array
function base.alias(tensor, what)
  local object = unwrap(tensor, what)
  local view = class.wrap(C.stk_tensor_over(object.buffer, object.array), what, 0)
  hold(tensor)
  return view, view._object.array
end

---Checks a dimension, and counts it from 0 as C does.
---@param array any
---@param dim any
---@param what string
---@return integer
function base.axis(array, dim, what)
  return check.integer(dim, what, 1, array.dims) - 1
end

---The sizes that a function was given, as separate numbers or as one list.
---@param ... any
---@return any[]
function base.shape_argument(...)
  return type((...)) == "table" and select("#", ...) == 1 and (...) or { ... }
end

local Sizes = ffi.typeof(("int64_t[%d]"):format(C.STK_MAX_DIMS))

---Checks a list of sizes, and gives it as C takes it.
---@param shape any[]
---@param what string
---@return integer dims
---@return ffi.cdata* sizes
function base.c_shape(shape, what)
  if #shape > C.STK_MAX_DIMS then
    errors.raise("%s: a tensor has at most %d dimensions, not %d", what, C.STK_MAX_DIMS, #shape)
  end
  local sizes = Sizes()
  for i = 1, #shape do
    sizes[i - 1] = check.integer(shape[i], what .. ": a size", 0)
  end
  return #shape, sizes
end

---A contiguous tensor whose elements the caller must set.
---@param dtype any
---@param shape any[]
---@param what string
---@return stoker.Tensor
function base.new(dtype, shape, what)
  return class.wrap(C.stk_tensor_new(dtypes.code(dtype, what .. ": the type"), base.c_shape(shape, what)), what)
end

---A list with a number for each dimension.
---@class stoker.Shape
---@field [integer] integer
local Shape = {}

---@return integer[]
function Shape:totable()
  return { unpack(self) }
end

local shape_metatable = {
  __index = Shape,
  __tostring = function(size)
    return #size > 0 and table.concat(size, "x") or "scalar"
  end,
}

---@param tensor stoker.Tensor
---@param field "shape"|"strides"
---@param dim integer?
---@param what string
---@return any
local function per_dimension(tensor, field, dim, what)
  local array = array_of(tensor, what)
  local result
  if dim ~= nil then
    result = tonumber(array[field][base.axis(array, dim, what .. ": the dimension")])
  else
    result = setmetatable({}, shape_metatable)
    for i = 1, array.dims do
      result[i] = tonumber(array[field][i - 1])
    end
  end
  hold(tensor)
  return result
end

---@param dim integer
---@return integer
---@overload fun(self: stoker.Tensor): stoker.Shape
function Tensor:size(dim)
  return per_dimension(self, "shape", dim, "tensor:size")
end

---In elements.
---@param dim integer
---@return integer
---@overload fun(self: stoker.Tensor): stoker.Shape
function Tensor:stride(dim)
  return per_dimension(self, "strides", dim, "tensor:stride")
end

---@return integer
function Tensor:dim()
  return array_of(self, "tensor:dim").dims
end

---The number of elements.
---@return integer
function Tensor:count()
  return tonumber(C.stk_array_count(array_of(self, "tensor:count"))) --[[@as integer]]
end

---@return stoker.Dtype
function Tensor:dtype()
  return dtypes.name(array_of(self, "tensor:dtype").dtype)
end

---@return boolean
function Tensor:is_contiguous()
  return (C.stk_array_is_contiguous(array_of(self, "tensor:is_contiguous")))
end

---@return boolean
function Tensor:is_read_only()
  return unwrap(self, "tensor:is_read_only").buffer.read_only
end

local POINTERS, CONSTANT_POINTERS = {}, {}
for dtype in pairs(dtypes.codes) do
  local element = ({ float16 = "uint16_t", bfloat16 = "uint16_t", float32 = "float", float64 = "double" })[dtype]
    or dtype .. "_t"
  POINTERS[dtype], CONSTANT_POINTERS[dtype] = ffi.typeof(element .. " *"), ffi.typeof("const " .. element .. " *")
end

---A typed pointer to the first element, const if the tensor is read-only. It does not keep the tensor alive.
---@return any
function Tensor:data()
  local object = unwrap(self, "tensor:data")
  return (ffi.cast((object.buffer.read_only and CONSTANT_POINTERS or POINTERS)[self:dtype()], object.array.data))
end

Tensor.keep = class.keep

kinds.define(class, {
  name = "tensor",
  describe = function(tensor, target)
    local array = array_of(tensor, "collating")
    target.dtype, target.dims = array.dtype, array.dims
    ffi.copy(target.shape, array.shape, C.STK_MAX_DIMS * 8)
    hold(tensor)
  end,
  want = function() end,
  write = function(tensor, target)
    C.stk_array_copy(target, array_of(tensor, "collating"))
    hold(tensor)
  end,
})

return base
