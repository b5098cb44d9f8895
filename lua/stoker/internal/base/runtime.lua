-- Loads the C runtime. Its declarations come from the library itself, so they always match it.

require("stoker.internal.base.backports")
require("stoker.internal.base.old_arm_compiler")
require("stoker.internal.base.snapshot_limit")

local ffi = require("ffi")

---@type table<string, any>
local C = ffi.load(require("stoker.internal.base.runtime_path"))

-- Declarations outlive this module when a test runner or a host reloads it.
if not pcall(ffi.typeof, "stk_object") then
  ffi.cdef("extern const char stk_declarations[];")
  ffi.cdef(ffi.string(C.stk_declarations))
end

return C
