-- Image methods that pass each value through a table or a curve, and those that work in HSV.

local C = require("stoker.internal.base.runtime")
local Tensor = require("stoker.internal.values.tensor.class")
local as_type = require("stoker.internal.values.image.color").converted
local base = require("stoker.internal.values.image.base")
local check = require("stoker.internal.base.check")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")

---@class stoker.Image
local Image = base.methods

---Entries from black to white: a list, a table with keys from 0, a tensor, or a function that gives them.
---@alias stoker.Table number[]|stoker.Tensor|fun(value: number): number

local WHITE, cast, made, unwrap = dtypes.WHITE, base.cast, base.made, base.class.unwrap
local unnormalized = base.unnormalized

local LARGEST_ENTRY = 1e38
local LONGEST_TABLE = 65536
local MOST_ENTRIES = 2 ^ 24
-- Every uint8 level then falls on an entry.
local SAMPLES_OF_CURVE = 255 * 16 + 1

local Floats = ffi.typeof("float[?]")

---One table as a list or with keys from 0, and its first key.
---@param given any
---@param dtype string of the image
---@return table
---@return integer
local function entries_of(given, dtype)
  if type(given) == "function" then
    local entries, white = {}, WHITE[dtype]
    local last = dtype == "float32" and SAMPLES_OF_CURVE - 1 or white
    for i = 0, last do
      entries[i + 1] = check.number(given(i * white / last), "lut: the function's result")
    end
    return entries, 1
  elseif Tensor.is(given) and given:dim() == 1 and #given <= LONGEST_TABLE then
    return given:totable(), 1
  elseif type(given) ~= "table" or getmetatable(given) then
    check.fail(given, "lut: the table", "a list, a tensor or a function, or a list of those with one for each channel")
  end
  return given, given[0] == nil and 1 or 0
end

---@param given any
---@return boolean
local function has_several_tables(given)
  if Tensor.is(given) then
    return given:dim() == 2 and #given > 0
  end
  return type(given) == "table" and #given > 0 and type(given[1]) ~= "number"
end

---@param tables any
---@param count integer
---@param dtype string of the image
---@return ffi.cdata* entries of each table in turn
---@return integer length of one
local function packed(tables, count, dtype)
  local array, length
  for i = 1, count do
    local entries, first = entries_of(tables[i], dtype)
    local found = table.maxn(entries) - first + 1
    if not length then
      length = check.integer(found, "lut: the number of entries", 0, math.min(LONGEST_TABLE, MOST_ENTRIES / count))
      array = Floats(count * length)
    elseif found ~= length then
      errors.raise("lut: table 1 has %d entries, but table %d has %d", length, i, found)
    end
    for at = 0, length - 1 do
      local entry = entries[first + at]
      if not (type(entry) == "number" and math.abs(entry) <= LARGEST_ENTRY) then
        check.fail(entry, ("lut: entry %d of table %d"):format(first + at, i), "a finite number")
      end
      array[(i - 1) * length + at] = entry
    end
  end
  return array, length
end

---Replaces each value by its entry in a table. A float32 image is interpolated between entries.
---@param tables stoker.Table|stoker.Table[] one for all channels, or one for each
---@param dtype "uint8"|"uint16"|"float32"? of the result, whose units the entries are in; the image's by default
---@return stoker.Image
function Image:lut(tables, dtype, ...)
  local channels = unnormalized(self, "lut").channels
  check.no_more("lut", 2, ...)
  dtype = dtype == nil and self:dtype() or dtype --[[@as string]]
  check.choice(dtype, "lut: the type", WHITE)
  tables = has_several_tables(tables) and check.no_gaps(tables, "lut") or { tables }
  local count = math.max(#tables, 1)
  if count ~= 1 and count ~= channels and channels ~= 1 then
    errors.raise("lut: there are %d tables, but the image has %d channels", count, channels)
  end
  local source = count > channels and self:grayscale(count) or self
  local entries, length = packed(tables, count, self:dtype())
  local object = C.stk_image_look_up(unwrap(source, "lut"), dtypes.codes[dtype], entries, length, count > 1)
  return (cast(made(object, "lut", source), dtype, "lut"))
end

local curve = Floats(256)

---gain * value ^ gamma, on the scale where white is 1.
---@param gamma number below 1 brightens, and above 1 darkens
---@param gain number? 1 by default
---@return stoker.Image
function Image:gamma(gamma, gain, ...)
  local object = unnormalized(self, "gamma")
  check.no_more("gamma", 2, ...)
  check.number(gamma, "gamma: the exponent", 0, 1e6)
  gain = check.number(gain == nil and 1 or gain, "gamma: the gain", 0, 1e6)
  if object.dtype == C.STK_UINT8 then
    for level = 0, 255 do
      curve[level] = 255 * gain * (level / 255) ^ gamma
    end
    return (made(C.stk_image_look_up(object, C.STK_UINT8, curve, 256, false), "gamma", self))
  end
  local source, dtype = self:float(), self:dtype()
  return (cast(made(C.stk_image_power(source._object, gamma, gain * WHITE[dtype]), "gamma", source), dtype, "gamma"))
end

---@param image stoker.Image
---@param to_hsv boolean
---@param what string
---@return stoker.Image values as float32, where white is 1
local function converted(image, to_hsv, what)
  unnormalized(image, what)
  local source = image:float()
  return (made(C.stk_image_convert_hsv(source._object, to_hsv), what, source))
end

---Hue, saturation and value as three channels, each from 0 to white. Red has a hue of 0.
---@return stoker.Image
function Image:to_hsv(...)
  check.no_more("to_hsv", 0, ...)
  return (as_type(converted(self, true, "to_hsv"), self:dtype()))
end

---The inverse of `to_hsv`. Hues wrap around.
---@return stoker.Image
function Image:from_hsv(...)
  check.no_more("from_hsv", 0, ...)
  return (as_type(converted(self, false, "from_hsv"), self:dtype()))
end

---Turns the hue, and multiplies the saturation and value of HSV, neither past 1. It rounds only once.
---@param turns number around the colour wheel, from -1 to 1
---@param saturation number? 1 by default
---@param value number? 1 by default
---@return stoker.Image
function Image:hsv(turns, saturation, value, ...)
  local channels = unnormalized(self, "hsv").channels
  check.no_more("hsv", 3, ...)
  check.number(turns, "hsv: the turn of the hue", -1, 1)
  saturation = check.number(saturation == nil and 1 or saturation, "hsv: the factor of the saturation", 0, 1e6)
  value = check.number(value == nil and 1 or value, "hsv: the factor of the value", 0, 1e6)
  if channels == 1 then
    return (self:linear(value):clamp())
  end
  -- The hue is kept below 1 by whole turns, so that one clamp serves all three channels.
  local changed = converted(self, true, "hsv"):linear({ 1, saturation, value }, { turns - 1, 0, 0 }):clamp(-2, 1)
  return (as_type(converted(changed, false, "hsv"), self:dtype()))
end
