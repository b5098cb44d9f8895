-- The monotonic clock.

local C = require("stoker.internal.base.runtime")

---@return number seconds
return function()
  return tonumber(C.stk_now()) / 1e9
end
