-- Python's pickles of plain data and NumPy arrays.

local Machine = require("stoker.internal.read.arrays.pickle.machine")
local check = require("stoker.internal.base.check")
local files = require("stoker.internal.read.files")
local opcodes = require("stoker.internal.read.arrays.pickle.opcodes")

---@class stoker.pickle
local pickle = {}

local GZIP_MAGIC = "\31\139"

---Python's None, since a Lua table cannot hold nil.
pickle.none = Machine.NONE

---Collections become tables, text and bytes become strings, and numeric arrays become tensors.
---@param path string plain or gzipped, whatever its name
---@return any
function pickle.load(path)
  local bytes = files.read(check.path(path, "pickle.load: the file"))
  return opcodes.run(bytes:sub(1, 2) == GZIP_MAGIC and files.gunzip(path) or bytes, path)
end

return pickle
