-- A real S3 server on loopback: the MinIO that the variable MINIO names.

local files = require("spec.support.files")
local object_server = require("spec.support.object_server")

local minio =
  { PROGRAM = os.getenv("MINIO"), KEY = "spec-key", SECRET = "spec/secret+0123456789", REGION = "eu-west-3" }

---Starts it, and isolates the process to it. `server:call(name, arguments)` runs a method of Client in minio.py.
function minio.start()
  local arguments = { minio.PROGRAM, files.temporary_folder(), minio.KEY, minio.SECRET, minio.REGION }
  local server = object_server.launch("minio.py", arguments, "http")
  function server:call(name, given)
    given["do"] = name
    return self:set(given)
  end
  return server
end

return minio
