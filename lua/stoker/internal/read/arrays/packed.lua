-- Arrays as files store them, described by NumPy's type codes. The npy, IDX and pickle readers share this.

local C = require("stoker.internal.base.runtime")
local errors = require("stoker.internal.base.errors")
local pairs = require("stoker.internal.base.traversal").pairs
local tensor = require("stoker.internal.values.tensor")

local packed = {}

---@type table<stoker.Dtype, string>
packed.codes = {
  uint8 = "u1",
  uint16 = "u2",
  int16 = "i2",
  int32 = "i4",
  int64 = "i8",
  float16 = "f2",
  float32 = "f4",
  float64 = "f8",
}

---@class stoker.internal.Reading
---@field dtype stoker.Dtype of the same width
---@field mend? fun(values: stoker.Tensor, file: string): stoker.Tensor where that type has the other sign

---@type table<string, stoker.internal.Reading>
local READINGS = {
  b1 = { dtype = "uint8" },
  i1 = {
    dtype = "uint8",
    mend = function(values)
      return values:ge(128):clone("int16"):mul(-256):add(values)
    end,
  },
  u4 = {
    dtype = "int32",
    mend = function(values)
      return values:lt(0):clone("int64"):mul(2 ^ 32):add(values)
    end,
  },
  u8 = {
    dtype = "int64",
    mend = function(values, file)
      if values:lt(0):any() then
        errors.bad_data(file, "a uint64 value is too large for int64")
      end
      return values
    end,
  },
}
for dtype, code in pairs(packed.codes) do
  READINGS[code] = { dtype = dtype }
end

local ADVICE = {
  c = "; save the real and imaginary parts of complex numbers apart",
  f = "; save it as float64",
  m = "; save durations as int64",
  M = "; save dates as int64",
}

---@class stoker.internal.ArrayLayout
---@field code string such as "f4"
---@field big_endian boolean
---@field column_major boolean?
---@field shape any[]
---@field axes integer[]? how the dimensions are permuted once they have that shape

---@param shape any[]
---@param file string
---@return number
function packed.element_count(shape, file)
  if #shape > C.STK_MAX_DIMS then
    errors.bad_data(file, ("the array has %d dimensions, and a tensor at most %d"):format(#shape, C.STK_MAX_DIMS))
  end
  local count, reach = 1, 1
  for _, size in ipairs(shape) do
    if type(size) ~= "number" or not (size >= 0 and size % 1 == 0) then
      errors.bad_data(file, "the array's shape is not a list of sizes")
    end
    count, reach = count * size, reach * math.max(size, 1)
  end
  if reach > 2 ^ 53 then
    errors.bad_data(file, "the array's shape is impossibly large")
  end
  return count
end

---@param values stoker.Tensor flat, in the file's order
---@param layout stoker.internal.ArrayLayout
---@return stoker.Tensor array contiguous
function packed.arrange(values, layout)
  local shape, axes = layout.shape, layout.axes
  if layout.column_major then
    shape, axes = {}, {}
    for i = 1, #layout.shape do
      axes[i] = #layout.shape + 1 - i
      shape[i] = layout.shape[axes[i]]
    end
  end
  return axes and values:view(shape):permute(axes):contiguous() or values:view(shape)
end

---The contiguous tensor that `bytes`, all of them, hold.
---@param bytes stoker.Tensor
---@param layout stoker.internal.ArrayLayout
---@param file string for errors
---@return stoker.Tensor
function packed.decode(bytes, layout, file)
  local reading, shape = READINGS[layout.code], layout.shape
  if not reading then
    local advice = ADVICE[layout.code:sub(1, 1)] or ""
    errors.bad_data(file, ("the element type %q is not supported%s"):format(layout.code:sub(1, 40), advice))
  end
  local needed = packed.element_count(shape, file) * tonumber(layout.code:sub(2))
  if needed ~= #bytes then
    local fault = needed > #bytes and "truncated" or "too long"
    local cause = "%s: a shape of (%s) needs %.0f bytes of data, but there are %d"
    errors.bad_data(file, cause:format(fault, table.concat(shape, ", "), needed, #bytes))
  end
  local values = tensor.from_bytes(bytes, reading.dtype, layout.big_endian and "big" or "little")
  return packed.arrange(reading.mend and reading.mend(values, file) or values, layout)
end

---Up to `count` bytes from the start of `bytes`.
---@param bytes stoker.Tensor
---@param count integer
---@return string
function packed.head(bytes, count)
  return bytes:narrow(1, 1, math.min(count, #bytes)):bytes()
end

---What follows the first `count` bytes.
---@param bytes stoker.Tensor
---@param count integer
---@return stoker.Tensor
function packed.after(bytes, count)
  return bytes:narrow(1, count + 1, #bytes - count)
end

---@param bytes string
---@return integer
function packed.little_endian(bytes)
  local value = 0
  for i = #bytes, 1, -1 do
    value = value * 256 + bytes:byte(i)
  end
  return value
end

return packed
