-- Reductions: to a number, or along a dimension, which is kept with size 1 as in Torch7.

local C = require("stoker.internal.base.runtime")
local base = require("stoker.internal.values.tensor.base")
local check = require("stoker.internal.base.check")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local hold = require("stoker.internal.base.handles").hold

---@class stoker.Tensor
local Tensor = base.methods

---@param tensor stoker.Tensor
---@param reduction integer
---@param dim integer?
---@param dtype stoker.Dtype of the result along a dimension
---@param what string
---@return any
local function reduce(tensor, reduction, dim, dtype, what)
  local array = base.array(tensor, what)
  if dim == nil then
    return (C.stk_array_reduce(reduction, array))
  end
  local axis, shape = base.axis(array, dim, what .. ": the dimension"), tensor:size()
  shape[dim] = 1
  local result = base.new(dtype, shape, what)
  C.stk_array_reduce_along(reduction, result._object.array, array, axis)
  hold(tensor)
  return result
end

---@param reduction integer
---@param for_integers stoker.Dtype
---@param what string
---@return fun(self: stoker.Tensor, dim: integer?): any
local function statistic(reduction, for_integers, what)
  return function(self, dim)
    local dtype = dtypes.name(base.array(self, what).dtype)
    return reduce(self, reduction, dim, dtypes.is_float(dtype) and dtype or for_integers, what)
  end
end

---@param reduction integer
---@param position integer
---@param what string
---@return fun(self: stoker.Tensor, dim: integer?): any, stoker.Tensor?
local function extreme(reduction, position, what)
  return function(self, dim)
    local dtype = dtypes.name(base.array(self, what).dtype)
    if self:count() == 0 then
      errors.raise("%s: the tensor has no elements", what)
    elseif dim == nil then
      return reduce(self, reduction, nil, dtype, what)
    end
    return reduce(self, reduction, dim, dtype, what), reduce(self, position, dim, "int64", what)
  end
end

Tensor.sum = statistic(C.STK_REDUCE_SUM, "int64", "tensor:sum")
Tensor.mean = statistic(C.STK_REDUCE_MEAN, "float32", "tensor:mean")
Tensor.std = statistic(C.STK_REDUCE_STD, "float32", "tensor:std")
Tensor.min = extreme(C.STK_REDUCE_MIN, C.STK_REDUCE_ARGMIN, "tensor:min")
Tensor.max = extreme(C.STK_REDUCE_MAX, C.STK_REDUCE_ARGMAX, "tensor:max")

---@return boolean
function Tensor:any()
  base.class.unwrap(self, "tensor:any")
  return self:ne(0):sum() > 0
end

---@return boolean
function Tensor:all()
  base.class.unwrap(self, "tensor:all")
  return self:eq(0):sum() == 0
end

---Of the values that are not NaN. Without any, only the counts and the sum are there.
---@class stoker.Summary
---@field count integer
---@field nans integer
---@field sum number
---@field min number?
---@field max number?
---@field mean number?
---@field std number? 0 for a single value

---Everything in one pass. With `earlier`, the result covers that summary's values too.
---@param earlier stoker.Summary?
---@return stoker.Summary
function Tensor:summary(earlier)
  local totals = ffi.new("stk_summary") --[[@as any]]
  if earlier ~= nil then
    check.type(earlier, "tensor:summary: the earlier summary", "table")
    for _, key in ipairs({ "count", "nans", "sum", "min", "max" }) do
      totals[key] = check.type(earlier[key] or 0, "tensor:summary: " .. key, "number")
    end
    totals.squared_deviations = check.type(earlier.std or 0, "tensor:summary: std", "number") ^ 2
      * math.max(0, (earlier.count or 0) - 1)
  end
  C.stk_array_summarize(base.array(self, "tensor:summary"), totals)
  local count = tonumber(totals.count)
  local summary = { count = count, nans = tonumber(totals.nans), sum = totals.sum }
  if count > 0 then
    summary.min, summary.max, summary.mean = totals.min, totals.max, totals.sum / count
    summary.std = math.sqrt(totals.squared_deviations / math.max(1, count - 1))
  end
  return summary
end
