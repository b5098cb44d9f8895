-- Errors about a size that does not suit a step. They are bad data where a file's own size explains them.

local C = require("stoker.internal.base.runtime")
local errors = require("stoker.internal.base.errors")
local hold = require("stoker.internal.base.handles").hold
local kinds = require("stoker.internal.values.kinds")

local misfit = {}

---@param value any
---@return any object the stk_image that holds its pixels, if it has any
local function pixels_of(value)
  local kind = kinds.of(value)
  return kind and kind.pixels and kind.pixels(value)
end

---Raises that a crop of w x h does not fit.
---@param value any
---@param w integer
---@param h integer
---@param message string
function misfit.too_small(value, w, h, message)
  local object = pixels_of(value)
  if object then
    errors.checked(C.stk_fail_too_small(object, w, h, message))
    hold(value)
  end
  errors.raise("%s", message)
end

---Raises that the second value is not like the first.
---@param first any
---@param second any
---@param message string
function misfit.unlike(first, second, message)
  local a, b = pixels_of(first), pixels_of(second)
  if a and b then
    errors.checked(C.stk_fail_unlike(a, b, message))
    hold(first)
    hold(second)
  end
  errors.raise("%s", message)
end

return misfit
