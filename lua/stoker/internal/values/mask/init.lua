-- Masks: maps of labels that move with their image and are never blended.

local C = require("stoker.internal.base.runtime")
local Mask = require("stoker.internal.values.mask.class")
local Tensor = require("stoker.internal.values.tensor.class")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local image = require("stoker.internal.values.image")
local loading = require("stoker.internal.values.image.loading")
local schema = require("stoker.internal.base.schema")
local segmentation = require("stoker.internal.values.mask.segmentation")

---@class stoker.mask
local mask = {}

---@class stoker.MaskOptions
---@field fill number? the value of pixels that padding or warping adds; 255 by default
---@field exif boolean? for files; true by default
---@field alpha_channel boolean? for files: true takes the alpha as the mask, and false ignores it
---@field name string? for `decode`, as in image.decode

local FILL = { type = "number", default = 255 }
local EXIF = { type = "boolean", default = true }
local ALPHA = { type = "boolean" }
local FROM_RULES = { fill = FILL }
local LOAD_RULES = { fill = FILL, exif = EXIF, alpha_channel = ALPHA }
local DECODE_RULES = { fill = FILL, exif = EXIF, alpha_channel = ALPHA, name = { type = "path" } }

local LARGEST_LABEL = dtypes.LARGEST_LABEL

mask.is = Mask._is
mask.from_polygons, mask.from_rle = segmentation.from_polygons, segmentation.from_rle
mask.from_packed = segmentation.from_packed

---@param options table checked
---@return integer
local function reading_of(options)
  return options.alpha_channel and C.STK_READ_ALPHA or C.STK_READ_LABELS
end

---The file's own values: a palette's indices, grey levels, or other numbers as float32.
---@param path string
---@param options stoker.MaskOptions?
---@return stoker.Mask
function mask.load(path, options)
  options = schema.apply(options, LOAD_RULES, "mask.load")
  return (Mask._new(loading.from_file(path, reading_of(options), options, "mask.load"), options.fill, "mask.load"))
end

---@param bytes string|stoker.Tensor a file's contents
---@param options stoker.MaskOptions?
---@return stoker.Mask
function mask.decode(bytes, options)
  options = schema.apply(options, DECODE_RULES, "mask.decode")
  local labels = loading.from_bytes(bytes, reading_of(options), options, "mask.decode")
  return (Mask._new(labels, options.fill, "mask.decode"))
end

---@param tensor any
---@return stoker.Image
local function image_of_labels(tensor)
  local dtype = Tensor.unwrap(tensor, "mask.from").array.dtype
  if dtype <= C.STK_UINT16 or dtype >= C.STK_FLOAT16 then
    return (image.from(tensor))
  elseif tensor:count() > 0 and math.max(tensor:max(), -tensor:min()) > LARGEST_LABEL then
    errors.raise("mask.from: labels must be within %d of 0", LARGEST_LABEL)
  end
  return (loading.from_tensor(tensor, C.STK_FLOAT32, "mask.from"))
end

---Signed integers become float32; a field's `dtype` turns them back.
---@param values stoker.Tensor|stoker.Image|stoker.Mask height x width, or one channel
---@param options stoker.MaskOptions?
---@return stoker.Mask
function mask.from(values, options)
  local fill = schema.apply(options, FROM_RULES, "mask.from").fill
  local source = mask.is(values) and (values --[[@as stoker.Mask]]):image()
    or image.is(values) and values
    or image_of_labels(values)
  return (
    Mask._new(source --[[@as stoker.Image]], fill, "mask.from")
  )
end

return mask
