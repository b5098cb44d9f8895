-- Lazy images. Loading reads only the file and its header; steps record themselves, and C computes
-- just the pixels that survive them.

local C = require("stoker.internal.base.runtime")
local Tensor = require("stoker.internal.values.tensor.class")
local base = require("stoker.internal.values.image.base")
local check = require("stoker.internal.base.check")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local loading = require("stoker.internal.values.image.loading")
local schema = require("stoker.internal.base.schema")

require("stoker.internal.values.image.arithmetic")
require("stoker.internal.values.image.blur")
require("stoker.internal.values.image.color")
require("stoker.internal.values.image.convolution")
require("stoker.internal.values.image.enhance")
require("stoker.internal.values.image.kind")
require("stoker.internal.values.image.mapping")
require("stoker.internal.values.image.morphology")
require("stoker.internal.values.image.output")
require("stoker.internal.values.image.statistics")
require("stoker.internal.values.image.tones")

---@class stoker.image
local image = {}

---@class stoker.LoadOptions
---@field channels 0|1|3|4? 3 by default; 0 keeps the file's
---@field exif boolean? turn the picture upright; true by default
---@field depth 8|16? 16 keeps 16-bit files as uint16
---@field name string? for `decode`: what errors call the bytes; giving one also lets the loader cache and mark them

local EXIF = { type = "boolean", default = true }
local LOAD_RULES = {
  channels = { one_of = { 0, 1, 3, 4 }, default = 3 },
  depth = { one_of = { 8, 16 }, default = 8 },
  exif = EXIF,
}
local DECODE_RULES = { channels = LOAD_RULES.channels, depth = LOAD_RULES.depth, exif = EXIF, name = { type = "path" } }
local check_load_options = schema.checker(LOAD_RULES, "image.load")
local DEFAULTS = check_load_options()

image.is = base.class.is

---@param path string
---@param options stoker.LoadOptions?
---@return stoker.Image
function image.load(path, options)
  options = check_load_options(options)
  return (loading.from_file(path, C.STK_READ_COLOR, options, "image.load"))
end

---@param bytes string|stoker.Tensor a file's contents
---@param options stoker.LoadOptions?
---@return stoker.Image
function image.decode(bytes, options)
  options = options == nil and DEFAULTS or schema.apply(options, DECODE_RULES, "image.decode")
  return (loading.from_bytes(bytes, C.STK_READ_COLOR, options, "image.decode"))
end

---A file's size, from as little of it as possible.
---@param path string
---@param options { exif: boolean? }?
---@return integer width
---@return integer height
function image.size(path, options)
  local exif = schema.apply(options, { exif = EXIF }, "image.size").exif
  local size = ffi.new("int[2]")
  errors.checked(C.stk_picture_measure(check.path(path, "image.size: the path"), exif, size, size + 1), "image.size")
  return size[0], size[1]
end

---uint8 and uint16 tensors keep their type, and floating ones become float32.
---@param tensor stoker.Tensor channels x height x width, or height x width
---@return stoker.Image
function image.from(tensor)
  local dtype = Tensor.unwrap(tensor, "image.from").array.dtype
  if dtype >= C.STK_FLOAT16 then
    dtype = C.STK_FLOAT32
  elseif dtype > C.STK_UINT16 then
    errors.raise("image.from: expected uint8, uint16 or a floating type, got %s", tensor:dtype())
  end
  return (loading.from_tensor(tensor, dtype, "image.from"))
end

---An image of one colour.
---@param width integer
---@param height integer
---@param color number|number[] a value for each channel
---@param dtype "uint8"|"uint16"|"float32"? "uint8" by default
---@return stoker.Image
function image.new(width, height, color, dtype)
  check.side(width, "image.new: the width")
  check.side(height, "image.new: the height")
  dtype = dtype or "uint8"
  check.choice(dtype, "image.new: the type", dtypes.WHITE)
  local channels =
    check.integer(type(color) == "table" and #color or 1, "image.new: the channels", 1, C.STK_MAX_CHANNELS)
  return (base.filled(width, height, channels, dtype, color, "image.new: the colour"))
end

---The channels of all the images, in order.
---@param images stoker.Image[]
---@return stoker.Image
function image.concat(images)
  check.no_gaps(images, "image.concat")
  local joined = check.type(images, "image.concat: the images", "table")[1]
  local object = base.class.unwrap(joined, "image.concat")
  for i = 2, #images do
    object = C.stk_image_join(object, base.class.unwrap(images[i], "image.concat"))
    joined = base.made(object, "image.concat", joined, images)
  end
  return joined
end

return image
