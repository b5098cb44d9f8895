-- Loads the C runtime. Its declarations come from the library itself, so they always match it.

local ffi = require("ffi")

local LIBRARY_FOLDER = debug.getinfo(1, "S").source:match("^@(.*)internal/runtime%.lua$") or ""

local path = package.searchpath("stoker.runtime", package.cpath)
  or package.searchpath("stoker.runtime", LIBRARY_FOLDER .. "../../build/lib/?.so")
if not path then
  error("stoker: the C runtime is not built or not on package.cpath; run `make` or `luarocks make`", 0)
end

---@type table<string, any>
local C = ffi.load(path)

-- Declarations outlive this module when a test runner or a host reloads it.
if not pcall(ffi.typeof, "stk_object") then
  ffi.cdef("extern const char stk_declarations[];")
  ffi.cdef(ffi.string(C.stk_declarations))
end

return C
