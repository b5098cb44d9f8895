-- The image handle, what an image says about itself, and helpers for the files that add its other methods.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local handles = require("stoker.internal.base.handles")

---An immutable, lazy picture. Each method returns a new one; pixels are computed when they are needed.
---@class stoker.Image: stoker.Spatial
---@field _object any
local Image = {}

local base = { methods = Image }

local class = handles.class({
  noun = "an image",
  ctype = "stk_image",
  methods = Image,
  weigh = function(object)
    return object.width * object.height * object.channels
  end,
  metatable = {
    __index = Image,
    __tostring = function(image)
      if image._object == nil then
        return "a freed image"
      end
      return ("image %dx%d, %d channels of %s"):format(image:width(), image:height(), image:channels(), image:dtype())
    end,
  },
})
base.class = class

local unwrap, wrap = class.unwrap, class.wrap

---Owns the image that a C function returned. The handles of its inputs go last: naming them after
---the call keeps the collector from freeing them before it.
---@param object any
---@param what string
---@param ... any
---@return stoker.Image
function base.made(object, what, ...) -- luacheck: no unused args
  local image = wrap(object, what, 0)
  -- A step weighs nothing until it is computed, so each pays for those computed before it.
  handles.grew()
  return image
end

---@return integer
function Image:channels()
  return unwrap(self, "image:channels").channels
end

---@return "uint8"|"uint16"|"float32"
function Image:dtype()
  return dtypes.name(unwrap(self, "image:dtype").dtype) --[[@as any]]
end

-- C copies its arguments, so two arrays serve every call.
local channel_values = { ffi.new("float[?]", C.STK_MAX_CHANNELS), ffi.new("float[?]", C.STK_MAX_CHANNELS) }

---A number, or a list with one for each channel, as a C array that is valid until `slot` is next used.
---@param slot 1|2
---@param values any
---@param channels integer
---@param what string
---@return any
function base.per_channel(slot, values, channels, what)
  local array, is_list = channel_values[slot], type(values) == "table"
  if is_list and #values ~= channels and #values ~= 1 then
    errors.raise("%s has %d values, but the image has %d channels", what, #values, channels)
  end
  for channel = 1, channels do
    local value = is_list and values[math.min(channel, #values)] or values
    if type(value) ~= "number" then
      check.fail(values, what, "a number, or a list with one for each channel")
    end
    array[channel - 1] = value
  end
  return array
end

---The same, for values that pixels of type `dtype` must be able to hold.
---@param values any
---@param channels integer
---@param dtype string
---@param what string
---@return any
function base.pixel_values(values, channels, dtype, what)
  local array = base.per_channel(1, values, channels, what)
  for channel = 0, dtype == "float32" and -1 or channels - 1 do
    check.integer(array[channel], what, 0, dtypes.WHITE[dtype])
  end
  return array
end

---An image of one colour.
---@param width integer
---@param height integer
---@param channels integer
---@param dtype string
---@param values any
---@param what string
---@param framed stoker.Image? one that it is made to surround, whose file may be to blame for its size
---@return stoker.Image
function base.filled(width, height, channels, dtype, values, what, framed)
  local array = base.pixel_values(values, channels, dtype, what)
  local pixel = base.made(C.stk_image_pixel(dtypes.codes[dtype], channels, array), what)
  if framed then
    C.stk_image_share_file(pixel._object, framed._object)
  end
  return (base.made(C.stk_image_spread(pixel._object, width, height), what, pixel, framed))
end

---The C object of an image whose values run from black to white.
---@param image stoker.Image
---@param what string
---@return any
function base.unnormalized(image, what)
  local object = unwrap(image, what)
  if object.normalization.applied then
    errors.raise("%s: the image is normalised; do this before Normalize", what)
  end
  return object
end

---The same numbers in another type, rounded and clamped if it is a whole one.
---@param image stoker.Image
---@param dtype string
---@param what string
---@return stoker.Image
function base.cast(image, dtype, what)
  local object, code = unwrap(image, what), dtypes.codes[dtype]
  if object.dtype == code then
    return image
  end
  return (base.made(C.stk_image_linear(object, code, 1, nil, nil), what, image))
end

return base
