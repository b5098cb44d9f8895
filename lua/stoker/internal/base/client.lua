-- The stk_client on whose behalf this thread reads URLs: see runtime/storage/client.h.

local C = require("stoker.internal.base.runtime")
local finally = require("stoker.internal.base.finally")
local owned = require("stoker.internal.base.owned")

local client = {}

---@return any handle an stk_client, which the collector releases
function client.new()
  return owned.take(C.stk_client_new(), "loader")
end

---Calls `body` on behalf of a client, and gives its results.
---@param handle any
---@param body function
---@param ... any
---@return any ...
function client.within(handle, body, ...)
  local outer = C.stk_client_enter(C.stk_retain(handle))
  return finally(function()
    C.stk_release(C.stk_client_enter(outer))
  end, body, ...)
end

return client
