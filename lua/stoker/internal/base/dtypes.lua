-- The names of element types, and the runtime's codes for them.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local ffi = require("ffi")

---@alias stoker.Dtype "uint8"|"uint16"|"int16"|"int32"|"int64"|"float16"|"bfloat16"|"float32"|"float64"

local dtypes = {}

---@type table<stoker.Dtype, integer>
dtypes.codes = {}
---@type table<integer, stoker.Dtype>
local names = {}

for code = 0, C.STK_DTYPE_COUNT - 1 do
  names[code] = ffi.string(C.stk_dtype_name(code))
  dtypes.codes[names[code]] = code
end

---The value of a white pixel, in each type that an image can have.
---@type table<string, number>
dtypes.WHITE = { uint8 = 255, uint16 = 65535, float32 = 1 }

-- Labels too wide for uint16 are held in float32, which is exact up to here.
dtypes.LARGEST_LABEL = 2 ^ 24

---Of two types that an image can have, the one that holds the values of both.
---@param a string
---@param b string
---@return string
function dtypes.wider(a, b)
  return (a == "float32" or b == "uint8") and a or b
end

---@param name any
---@param what string
---@return integer
function dtypes.code(name, what)
  return check.choice(name, what, dtypes.codes)
end

---@param code integer|ffi.cdata*
---@return stoker.Dtype
function dtypes.name(code)
  return names[tonumber(code)]
end

---@param name stoker.Dtype
---@return integer bytes
function dtypes.size(name)
  return tonumber(C.stk_dtype_size(dtypes.codes[name])) --[[@as integer]]
end

---@param name stoker.Dtype
---@return boolean
function dtypes.is_float(name)
  return dtypes.codes[name] >= C.STK_FLOAT16
end

return dtypes
