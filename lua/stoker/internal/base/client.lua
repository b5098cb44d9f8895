-- The stk_client on whose behalf this thread reads URLs: see runtime/storage/client.h.

local C = require("stoker.internal.base.runtime")
local owned = require("stoker.internal.base.owned")

local client = {}

---@return any handle an stk_client, which the collector releases
function client.new()
  return owned.take(C.stk_client_new(), "loader")
end

---Calls `body` on behalf of a client, and gives its first result.
---@param handle any
---@param body function
---@param ... any
---@return any
function client.within(handle, body, ...)
  local outer = C.stk_client_enter(C.stk_retain(handle))
  local succeeded, result = pcall(body, ...)
  C.stk_release(C.stk_client_enter(outer))
  if not succeeded then
    error(result, 0)
  end
  return result
end

return client
