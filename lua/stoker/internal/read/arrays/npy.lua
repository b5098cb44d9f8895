-- NumPy's .npy files.

local C = require("stoker.internal.base.runtime")
local Tensor = require("stoker.internal.values.tensor.class")
local check = require("stoker.internal.base.check")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local hold = require("stoker.internal.base.handles").hold
local listed = require("stoker.internal.read.arrays.listed")
local opcodes = require("stoker.internal.read.arrays.pickle.opcodes")
local owned = require("stoker.internal.base.owned")
local packed = require("stoker.internal.read.arrays.packed")
local tensor = require("stoker.internal.values.tensor")

---@class stoker.npy
local npy = {}

local MAGIC = "\147NUMPY"
local LENGTH_BYTES = { 2, 4, 4 } -- By major version.
local LONGEST_HEADER = 10000 -- NumPy's own limit.
local ALIGNMENT = 64
local PICKLE_START = "\128"

---The header's text, and how many bytes come before the data.
---@param bytes stoker.Tensor
---@param path string
---@return string
---@return integer
local function read_header(bytes, path)
  local start = packed.head(bytes, 12)
  if start:sub(1, 2) == "PK" then
    errors.bad_data(path, "this is a zip archive, such as .npz; unpack the .npy file from it")
  elseif start:sub(1, 1) == PICKLE_START then
    errors.bad_data(path, "not a .npy file; if ndarray.dump or pickle.dump wrote it, use pickle.load")
  elseif start:sub(1, #MAGIC) ~= MAGIC or #start < 12 then
    errors.bad_data(path, "not a .npy file")
  end
  local length_bytes = LENGTH_BYTES[start:byte(7)]
  if not length_bytes then
    errors.bad_data(path, (".npy version %d is not supported"):format(start:byte(7)))
  end
  local prefix, length = 8 + length_bytes, packed.little_endian(start:sub(9, 8 + length_bytes))
  if prefix + length > #bytes then
    errors.bad_data(path, "truncated: it ends within the header")
  elseif length > LONGEST_HEADER then
    errors.bad_data(path, "the header is too long")
  end
  return packed.head(bytes, prefix + length):sub(prefix + 1), prefix + length
end

---@param header string a Python dictionary
---@param path string
---@return stoker.internal.ArrayLayout
local function parse_header(header, path)
  header = header:gsub('"', "'"):gsub("%s", "")
  local order, code = header:match("'descr':'([<>|=]?)([^']*)'")
  local fortran, sizes = header:match("'fortran_order':(%a+)"), header:match("'shape':%(([%d,L]*)%)")
  if header:find("'descr':[", 1, true) then
    errors.bad_data(path, "arrays of records are not supported; save each field as an array")
  elseif not (code and sizes and (fortran == "True" or fortran == "False")) then
    errors.bad_data(path, "the header is malformed: it needs descr, fortran_order and shape")
  end
  local shape = {}
  for size in sizes:gmatch("%d+") do
    shape[#shape + 1] = tonumber(size)
  end
  local big_endian = order == ">" or (order ~= "<" and ffi.abi("be"))
  return { code = code, big_endian = big_endian, column_major = fortran == "True", shape = shape }
end

---An array of numbers becomes a tensor, and one of text or objects becomes nested lists.
---@param path string
---@return stoker.Tensor|any
function npy.load(path)
  local bytes = tensor.from_file(check.path(path, "npy.load: the file"))
  local header, data_start = read_header(bytes, path)
  local data, layout = packed.after(bytes, data_start), parse_header(header, path)
  if layout.code == "O" and packed.head(data, 1) == PICKLE_START then
    return opcodes.run(data:bytes(), path)
  end
  return (listed.holds_text(layout.code) and listed or packed).decode(data, layout, path)
end

---@param values stoker.Tensor
---@return string
local function header_for(values)
  local code = packed.codes[values:dtype()]
  local order = code == "u1" and "|" or ffi.abi("le") and "<" or ">"
  local sizes = table.concat(values:size():totable(), ", ") .. (values:dim() == 1 and "," or "")
  local text = ("{'descr': '%s%s', 'fortran_order': False, 'shape': (%s), }"):format(order, code, sizes)
  text = text .. (" "):rep(-(#MAGIC + 4 + #text + 1) % ALIGNMENT) .. "\n"
  return MAGIC .. string.char(1, 0, #text % 256, math.floor(#text / 256)) .. text
end

---Writes atomically. NumPy has no bfloat16, so that is widened to float32.
---@param path string
---@param values stoker.Tensor
function npy.save(path, values)
  check.path(path, "npy.save: the file")
  Tensor.unwrap(values, "npy.save")
  values = values:dtype() == "bfloat16" and values:clone("float32") or values:contiguous()
  local header, data, size = header_for(values), values:data(), values:count() * dtypes.size(values:dtype())
  local output = owned.take(C.stk_output_open(path), "npy.save")
  local written = C.stk_output_write(output, header, #header)
    and C.stk_output_write(output, data, size)
    and C.stk_output_commit(output, false)
  owned.release(output)
  hold(values)
  errors.checked(written, "npy.save")
end

return npy
