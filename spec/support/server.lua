-- An HTTP server on loopback, for download specs.

local ffi = require("ffi")
local files = require("spec.support.files")

ffi.cdef("int setenv(const char *name, const char *value, int overwrite);")

local server = {}

function server.md5(path)
  return (files.shell("md5sum <" .. files.quote(path)):sub(1, 32))
end

---Calls `use` with the address at which `folder` is served. Returns false, and does not, without Python and curl.
function server.serving(folder, use)
  if select(2, files.shell("command -v python3 && command -v curl")) ~= 0 then
    return false
  end
  ffi.C.setenv("no_proxy", "127.0.0.1", 1)
  local pipe = assert(io.popen("exec python3 spec/support/server.py " .. files.quote(folder) .. " 2>/dev/null"))
  local pid, port = assert(pipe:read("*l"), "the server did not start"):match("^(%d+) (%d+)$")
  local done, problem = pcall(use, "http://127.0.0.1:" .. port)
  files.shell("kill " .. pid)
  pipe:close()
  if not done then
    error(problem, 0)
  end
  return true
end

return server
