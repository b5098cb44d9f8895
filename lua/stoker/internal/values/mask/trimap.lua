-- Trimaps: masks that say 0 for background, 1 for unknown and 2 for the object.

local Mask = require("stoker.internal.values.mask.class")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local image = require("stoker.internal.values.image")
local mask = require("stoker.internal.values.mask")

---@class stoker.trimap
local trimap = {}

local BACKGROUND, UNKNOWN, OBJECT = 0, 1, 2

---@param certain stoker.Mask not 0 where the object surely is
---@param possible stoker.Mask not 0 where it may be
---@return stoker.Mask
function trimap.new(certain, possible)
  Mask._expect(certain, "trimap.new: the first argument")
  Mask._expect(possible, "trimap.new: the second argument")
  local labels =
    image.new(certain:width(), certain:height(), BACKGROUND):blend(UNKNOWN, possible):blend(OBJECT, certain)
  return mask.from(labels, { fill = BACKGROUND })
end

---The usual trimap of alpha matting: what is not fully opaque or clear is unknown, as is a band around it.
---@param alpha stoker.Image one channel, white where opaque
---@param erode integer the side of the square that shrinks the object
---@param dilate integer? the side of the one that shrinks the background; the same by default
---@return stoker.Mask
function trimap.from_alpha(alpha, erode, dilate)
  if not image.is(alpha) then
    check.fail(alpha, "trimap.from_alpha: alpha", "an image")
  end
  -- Resampling in float leaves opaque pixels a rounding error short of 1.
  local levels = alpha:dtype() == "float32" and alpha:uint16():float() or alpha:float()
  return trimap.new(levels:ge(1):erode(erode), levels:gt(0):dilate(dilate or erode))
end

---A trimap in which all of the object's bounding box is unknown, apart from what `certain` marks in it.
---@param object stoker.Mask
---@param certain stoker.Mask
---@return stoker.Mask
function trimap.from_box(object, certain)
  local x, y, width, height = Mask._expect(object, "trimap.from_box: the object"):bounding_box()
  Mask._expect(certain, "trimap.from_box: the second argument")
  if certain:width() ~= object:width() or certain:height() ~= object:height() then
    errors.raise("trimap.from_box: sizes differ: %s and %s", tostring(object), tostring(certain))
  end
  local labels = image.new(object:width(), object:height(), BACKGROUND)
  if x then
    labels = labels:paste(image.new(width, height, UNKNOWN):blend(OBJECT, certain:crop(x, y, width, height)), x, y)
  end
  return mask.from(labels, { fill = BACKGROUND })
end

return trimap
