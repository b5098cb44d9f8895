-- Cleaning up after a call that may raise.

---@param clean_up fun(succeeded: boolean)
---@param succeeded boolean
---@param ... any
---@return any ...
local function conclude(clean_up, succeeded, ...)
  clean_up(succeeded)
  if not succeeded then
    error((...), 0)
  end
  return ...
end

---Calls `body` with the arguments, and then `clean_up` whatever happened. The results or the error pass on unchanged.
---@param clean_up fun(succeeded: boolean)
---@param body function
---@param ... any
---@return any ...
return function(clean_up, body, ...)
  return conclude(clean_up, pcall(body, ...))
end
