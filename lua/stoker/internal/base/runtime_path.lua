-- Where the C runtime is: on package.cpath, or else in the build of the checkout that this file is in.

local LIBRARY_FOLDER = debug.getinfo(1, "S").source:match("^@(.*)internal/base/runtime_path%.lua$") or ""

return package.searchpath("stoker.runtime", package.cpath)
  or package.searchpath("stoker.runtime", LIBRARY_FOLDER .. "../../build/lib/?.so")
  or error("stoker: the C runtime is not built or not on package.cpath; run `make` or `luarocks make`", 0)
