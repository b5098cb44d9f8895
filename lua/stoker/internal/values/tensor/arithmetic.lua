-- Elementwise arithmetic. As in Torch7, methods work in place; operators and comparisons give new tensors.

local C = require("stoker.internal.base.runtime")
local base = require("stoker.internal.values.tensor.base")
local check = require("stoker.internal.base.check")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local hold = require("stoker.internal.base.handles").hold

---@class stoker.Tensor
local Tensor = base.methods

---@param value any
---@param dtype stoker.Dtype what a number becomes
---@param what string
---@return stoker.Tensor
local function as_tensor(value, dtype, what)
  if type(value) == "number" then
    return base.new(dtype, {}, what):fill(value)
  elseif not base.class.is(value) then
    check.fail(value, what .. ": the operand", "a number or a tensor")
  end
  base.array(value, what)
  return value
end

---NumPy's rule: sizes are compared from the last, and a missing one or a 1 stretches.
---@param a stoker.Tensor
---@param b stoker.Tensor
---@param what string
---@return integer[]
local function broadcast_shape(a, b, what)
  local left, right, shape = a:size(), b:size(), {}
  local dims = math.max(#left, #right)
  for i = 1, dims do
    local x, y = left[i - dims + #left] or 1, right[i - dims + #right] or 1
    if x ~= y and x ~= 1 and y ~= 1 then
      errors.raise("%s: the sizes %s and %s do not match", what, left, right)
    end
    shape[i] = x == 1 and y or x
  end
  return shape
end

---@param operation integer
---@param target stoker.Tensor
---@param a stoker.Tensor
---@param b stoker.Tensor
---@return stoker.Tensor target
local function combine(operation, target, a, b)
  C.stk_array_combine(operation, target._object.array, a._object.array, b._object.array)
  hold(a, b)
  return target
end

---@param operation integer
---@param what string
---@return fun(self: stoker.Tensor, other: stoker.Tensor|number, extra: nil): stoker.Tensor
local function in_place(operation, what)
  return function(self, other, extra)
    local target = base.writable_array(self, what)
    if extra ~= nil then -- Torch7 gives some of these names another meaning with more arguments.
      errors.raise("%s takes one argument", what)
    end
    other = as_tensor(other, "float64", what)
    if table.concat(broadcast_shape(self, other, what), "x") ~= table.concat(self:size(), "x") then
      errors.raise("%s: a result of size %s cannot hold an operand of size %s", what, self:size(), other:size())
    end
    return combine(operation, self, self, C.stk_arrays_overlap(target, other._object.array) and other:clone() or other)
  end
end

---@param operation integer
---@param what string
---@return fun(self: stoker.Tensor): stoker.Tensor
local function unary(operation, what)
  return function(self)
    base.writable_array(self, what)
    return combine(operation, self, self, self)
  end
end

---@param operation integer
---@param what string
---@return fun(self: stoker.Tensor, other: stoker.Tensor|number): stoker.Tensor
local function comparison(operation, what)
  return function(self, other)
    -- A number is rounded as the elements were, so that a stored 0.1 equals 0.1.
    local dtype = dtypes.name(base.array(self, what).dtype)
    other = as_tensor(other, dtypes.is_float(dtype) and dtype or "float64", what)
    return combine(operation, base.new("uint8", broadcast_shape(self, other, what), what), self, other)
  end
end

---Pairs of types of which neither holds the other, and the type that holds both.
local MEETINGS = { ["uint16 int16"] = "int32", ["float16 bfloat16"] = "float32" }

---@param a any
---@param b any
---@param fractional boolean whether whole operands can give a fraction
---@return stoker.Dtype
local function result_type(a, b, fractional)
  if type(a) == "number" then
    a, b = b, a
  end
  local dtype = a:dtype()
  if type(b) == "number" then
    fractional = fractional or math.floor(b) ~= b
  else
    local low, high = dtype, b:dtype()
    if dtypes.codes[low] > dtypes.codes[high] then
      low, high = high, low
    end
    dtype = MEETINGS[low .. " " .. high] or high
  end
  return fractional and not dtypes.is_float(dtype) and "float32" or dtype
end

---@param operation integer
---@param what string
---@return fun(a: stoker.Tensor|number, b: stoker.Tensor|number): stoker.Tensor
local function operator(operation, what)
  return function(a, b)
    local left, right = as_tensor(a, "float64", what), as_tensor(b, "float64", what)
    local dtype = result_type(a, b, operation == C.STK_ELEMENTS_DIV)
    return combine(operation, base.new(dtype, broadcast_shape(left, right, what), what), left, right)
  end
end

Tensor.add = in_place(C.STK_ELEMENTS_ADD, "tensor:add")
Tensor.sub = in_place(C.STK_ELEMENTS_SUB, "tensor:sub")
Tensor.mul = in_place(C.STK_ELEMENTS_MUL, "tensor:mul")
Tensor.div = in_place(C.STK_ELEMENTS_DIV, "tensor:div")
Tensor.pow = in_place(C.STK_ELEMENTS_POW, "tensor:pow")
Tensor.cmin = in_place(C.STK_ELEMENTS_CMIN, "tensor:cmin")
Tensor.cmax = in_place(C.STK_ELEMENTS_CMAX, "tensor:cmax")

Tensor.abs = unary(C.STK_ELEMENTS_ABS, "tensor:abs")
Tensor.floor = unary(C.STK_ELEMENTS_FLOOR, "tensor:floor")
Tensor.ceil = unary(C.STK_ELEMENTS_CEIL, "tensor:ceil")
Tensor.round = unary(C.STK_ELEMENTS_ROUND, "tensor:round")
Tensor.sqrt = unary(C.STK_ELEMENTS_SQRT, "tensor:sqrt")
Tensor.exp = unary(C.STK_ELEMENTS_EXP, "tensor:exp")
Tensor.log = unary(C.STK_ELEMENTS_LOG, "tensor:log")

Tensor.eq = comparison(C.STK_ELEMENTS_EQ, "tensor:eq")
Tensor.ne = comparison(C.STK_ELEMENTS_NE, "tensor:ne")
Tensor.lt = comparison(C.STK_ELEMENTS_LT, "tensor:lt")
Tensor.le = comparison(C.STK_ELEMENTS_LE, "tensor:le")
Tensor.gt = comparison(C.STK_ELEMENTS_GT, "tensor:gt")
Tensor.ge = comparison(C.STK_ELEMENTS_GE, "tensor:ge")

Tensor._plus = operator(C.STK_ELEMENTS_ADD, "tensor +")
Tensor._minus = operator(C.STK_ELEMENTS_SUB, "tensor -")
Tensor._times = operator(C.STK_ELEMENTS_MUL, "tensor *")
Tensor._over = operator(C.STK_ELEMENTS_DIV, "tensor /")
Tensor._power = operator(C.STK_ELEMENTS_POW, "tensor ^")

---@return stoker.Tensor
function Tensor:_negated()
  return self * -1
end

---@param low number
---@param high number
---@return stoker.Tensor self
function Tensor:clamp(low, high)
  base.writable_array(self, "tensor:clamp")
  check.number(low, "tensor:clamp: low", -math.huge, math.huge)
  return self:cmin(check.number(high, "tensor:clamp: high", low, math.huge)):cmax(low)
end

---Moves `weight` of the way toward `other`, in place. Integers round to the nearest.
---@param other stoker.Tensor of the same size and type
---@param weight number
---@param ... nil
---@return stoker.Tensor self
function Tensor:lerp(other, weight, ...)
  check.no_more("tensor:lerp", 2, ...)
  local target, source = base.writable_array(self, "tensor:lerp"), base.array(other, "tensor:lerp")
  if target.dtype ~= source.dtype or not C.stk_arrays_match(target, source) then
    local message = "tensor:lerp: the tensors must be alike, but are %s of %s and %s of %s"
    errors.raise(message, self:size(), self:dtype(), other:size(), other:dtype())
  end
  check.number(weight, "tensor:lerp: the weight", -1e30, 1e30)
  other = C.stk_arrays_overlap(target, source) and other:clone() or other
  C.stk_array_lerp(target, other._object.array, weight)
  hold(other)
  return self
end

---The product of two matrices, in float32.
---@param other stoker.Tensor
---@param ... nil
---@return stoker.Tensor
function Tensor:mm(other, ...)
  check.no_more("tensor:mm", 1, ...)
  local own_dims, other_dims = base.array(self, "tensor:mm").dims, base.array(other, "tensor:mm").dims
  if own_dims ~= 2 or other_dims ~= 2 or self:size(2) ~= #other then
    errors.raise("tensor:mm: the sizes must be NxK and KxM, got %s and %s", self:size(), other:size())
  end
  local left, right = self:to("float32"):contiguous(), other:to("float32"):contiguous()
  local product = base.new("float32", { #left, right:size(2) }, "tensor:mm")
  C.stk_array_multiply(product._object.array, left._object.array, right._object.array)
  hold(left, right)
  return product
end

---Whether the sizes and all values are equal, whatever the types.
---@param other stoker.Tensor
---@return boolean
function Tensor:equal(other)
  local equal = C.stk_arrays_equal(base.array(self, "tensor:equal"), base.array(other, "tensor:equal"))
  hold(self, other)
  return equal
end
