-- IDX files, the format of MNIST and its relatives.

local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local packed = require("stoker.internal.read.arrays.packed")
local tensor = require("stoker.internal.values.tensor")

---@class stoker.idx
local idx = {}

local CODES = { [0x08] = "u1", [0x09] = "i1", [0x0B] = "i2", [0x0C] = "i4", [0x0D] = "f4", [0x0E] = "f8" }
local GZIP_MAGIC = "\31\139"

---Reads a file that is plain or gzipped, whatever its name.
---@param path string
---@return stoker.Tensor
function idx.load(path)
  local bytes = tensor.from_file(check.path(path, "idx.load: the file"))
  if packed.head(bytes, 2) == GZIP_MAGIC then
    bytes = tensor.from_bytes(files.gunzip(path))
  end
  local zeros, type_byte, dims = packed.head(bytes, 2), packed.head(bytes, 4):byte(3, 4)
  if zeros ~= "\0\0" or not dims then
    errors.bad_data(path, "not an IDX file")
  elseif not CODES[type_byte] then
    errors.bad_data(path, ("unknown IDX type 0x%02X"):format(type_byte))
  elseif #bytes < 4 + 4 * dims then
    errors.bad_data(path, "truncated: it ends within the header")
  end
  local header, shape = packed.head(bytes, 4 + 4 * dims), {}
  for i = 1, dims do
    shape[i] = packed.little_endian(header:sub(4 * i + 1, 4 * i + 4):reverse())
  end
  local layout = { code = CODES[type_byte], big_endian = true, column_major = false, shape = shape }
  return packed.decode(packed.after(bytes, #header), layout, path)
end

return idx
