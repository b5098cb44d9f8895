-- Turns on page-locked batches, or says once why it cannot.

local C = require("stoker.internal.base.runtime")
local ffi = require("ffi")
local launcher = require("stoker.internal.loader.order.launcher")

local pinning = {}

---@return boolean available
function pinning.start()
  if C.stk_pinned_open(launcher.local_rank()) then
    return true
  elseif C.stk_pinned_first_refusal() then
    io.stderr:write("stoker: pin_memory is ignored: ", ffi.string(C.stk_last_error().cause), "\n")
  end
  return false
end

return pinning
