-- Trimaps: masks that say 0 for background, 1 for unknown and 2 for the object.

local Alpha = require("stoker.internal.values.alpha.class")
local C = require("stoker.internal.base.runtime")
local Mask = require("stoker.internal.values.mask.class")
local check = require("stoker.internal.base.check")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local filters = require("stoker.internal.values.filters")
local image = require("stoker.internal.values.image")
local levels = require("stoker.internal.values.alpha.levels")
local loading = require("stoker.internal.values.image.loading")
local mask = require("stoker.internal.values.mask")
local schema = require("stoker.internal.base.schema")

---@class stoker.trimap
local trimap = {}

local BACKGROUND, UNKNOWN, OBJECT = 0, 1, 2
local FARTHEST = math.floor(filters.WIDEST_KERNEL / 2)
-- A file's levels go to the nearest third, as compression and resizing stray from 0, 128 and 255.
local LEAST_GREY, LEAST_WHITE = 84.5 / 255, 169.5 / 255

local check_load_options = schema.checker({ exif = { type = "boolean", default = true } }, "trimap.load")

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

---@param alpha any
---@param what string
---@return stoker.Mask opaque
---@return stoker.Mask not_clear
local function extremes_of(alpha, what)
  if not (image.is(alpha) or Alpha._is(alpha)) then
    check.fail(alpha, what .. ": alpha", "an image or an alpha")
  end
  local opacity = Alpha._is(alpha) and alpha:image() or alpha
  -- Resampling in float leaves opaque pixels a rounding error short of 1.
  opacity = opacity:dtype() == "float32" and opacity:uint16() or opacity
  return opacity:ge(dtypes.WHITE[opacity:dtype()]), (opacity:gt(0))
end

---The usual trimap of alpha matting: what is not fully opaque or clear is unknown, as is a band around it.
---@param alpha stoker.Alpha|stoker.Image one channel, white where opaque
---@param erode integer the side of the window that shrinks the object
---@param dilate integer? the side of the one that shrinks the background; the same by default
---@param window stoker.Window? "square" by default
---@return stoker.Mask
function trimap.from_alpha(alpha, erode, dilate, window)
  local opaque, not_clear = extremes_of(alpha, "trimap.from_alpha")
  return trimap.new(opaque:erode(erode, window), not_clear:dilate(dilate or erode, window))
end

---The same with bands of a width in pixels, as a Euclidean distance transform gives them.
---@param alpha stoker.Alpha|stoker.Image
---@param inside number how far the unknown reaches into the opaque part
---@param outside number? and into the clear part; as far by default
---@return stoker.Mask
function trimap.from_distance(alpha, inside, outside, ...)
  local what = "trimap.from_distance"
  check.no_more(what, 3, ...)
  local opaque, not_clear = extremes_of(alpha, what)
  check.number(inside, what .. ": the inner distance", 0, FARTHEST)
  outside = check.number(outside == nil and inside or outside, what .. ": the outer distance", 0, FARTHEST)
  return trimap.new(opaque:erode(2 * inside, "disk"), not_clear:dilate(2 * outside, "disk"))
end

---Tools write 0, 128 and 255 into files of any type, so the highest level says what white is.
---@param grey stoker.Image
---@param path string
---@return number unknown the least level that is no background
---@return number object the least that is the object
local function thresholds_of(grey, path)
  local found, is_float = grey:tensor():summary(), grey:dtype() == "float32"
  local white = is_float and found.max <= 1 and 1 or found.max <= 255 and 255 or 65535
  if white > 1 and found.min >= 0 and found.max <= OBJECT then
    return UNKNOWN, OBJECT -- It holds the labels themselves.
  elseif found.nans > 0 or found.min < 0 or found.max > white or found.max > 0 and found.max < white * LEAST_GREY then
    local cause = "its levels run from %.7g to %.7g, which is neither 0, 1 and 2 nor black, grey and white"
    errors.bad_data(path, cause:format(found.min, found.max) .. "; use mask.load and remap")
  end
  return white * LEAST_GREY, white * LEAST_WHITE
end

---Reads a file that is black, grey and white, or one that holds the labels themselves.
---@param path string
---@param options { exif: boolean? }?
---@return stoker.Mask
function trimap.load(path, options, ...)
  check.no_more("trimap.load", 2, ...)
  local request = { channels = 0, depth = 16, exif = check_load_options(options).exif }
  local picture = loading.from_file(path, C.STK_READ_COLOR, request, "trimap.load")
  local grey = picture:channels() == 1 and picture or levels.grey(picture)
  if not grey then
    errors.bad_data(path, "it is in colour, but a trimap is black, grey and white")
  end
  ---@cast grey -nil
  local unknown, object = thresholds_of(grey:compute(), path)
  local labels = trimap.new(grey:ge(object), grey:ge(unknown))
  local opacity = levels.transparency(picture)
  if opacity then
    local see_through = opacity:lt(dtypes.WHITE[opacity:dtype()])
    if labels:intersection(see_through):any() or not labels:any() then
      errors.bad_data(path, "its shape is in its alpha, but a trimap is black, grey and white")
    end
  end
  return labels
end

---Three float32 channels, for background, unknown and object, of which one is 1 at each pixel.
---@param labels stoker.Mask
---@return stoker.OneHot
function trimap.one_hot(labels, ...)
  check.no_more("trimap.one_hot", 1, ...)
  return (Mask._expect(labels, "trimap.one_hot: the argument"):one_hot(OBJECT + 1))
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
