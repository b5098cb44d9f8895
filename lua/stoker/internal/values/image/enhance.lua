-- The image methods of Pillow's ImageOps and ImageEnhance that augmentation uses, written over the primitives.

local base = require("stoker.internal.values.image.base")
local check = require("stoker.internal.base.check")
local converted = require("stoker.internal.values.image.color").converted
local dtypes = require("stoker.internal.base.dtypes")
local hold = require("stoker.internal.base.handles").hold
local loading = require("stoker.internal.values.image.loading")

---@class stoker.Image
local Image = base.methods

local floor, min, unwrap = math.floor, math.min, base.class.unwrap

local SMOOTH = { { 1 / 13, 1 / 13, 1 / 13 }, { 1 / 13, 5 / 13, 1 / 13 }, { 1 / 13, 1 / 13, 1 / 13 } }

---The level of white, in an image that still has one.
---@param image stoker.Image
---@param what string
---@return number
local function white_of(image, what)
  base.unnormalized(image, what)
  return dtypes.WHITE[image:dtype()]
end

---For float32, which has too many levels for a table.
---@param image stoker.Image
---@param change fun(levels: stoker.Tensor): stoker.Tensor
---@param what string
---@return stoker.Image
local function through_tensor(image, change, what)
  return (loading.from_tensor(change(image:tensor()), dtypes.codes.float32, what))
end

---@param ... nil
---@return stoker.Image
function Image:invert(...)
  check.no_more("invert", 0, ...)
  local white = white_of(self, "invert")
  return (self:linear(-1, white))
end

---Keeps the highest bits of each level.
---@param bits integer from 0 to 8
---@param ... nil
---@return stoker.Image
function Image:posterize(bits, ...)
  check.no_more("posterize", 1, ...)
  local white, count = white_of(self, "posterize"), 2 ^ check.integer(bits, "posterize: bits", 0, 8)
  if white == 1 then
    return through_tensor(self, function(levels)
      return levels:mul(count):floor():clamp(0, count - 1):div(count)
    end, "posterize")
  end
  local step = (white + 1) / count
  return step == 1 and self or self:lut(function(level)
    return level - level % step
  end)
end

---Inverts the levels that reach `threshold`.
---@param threshold number in the image's own units
---@param ... nil
---@return stoker.Image
function Image:solarize(threshold, ...)
  check.no_more("solarize", 1, ...)
  local white = white_of(self, "solarize")
  check.number(threshold, "solarize: the threshold, in the image's own units,", 0, white == 1 and 1 or white + 1)
  if white == 1 then
    return through_tensor(self, function(levels)
      return levels:add((1 - 2 * levels):mul(levels:ge(threshold)))
    end, "solarize")
  end
  return (self:lut(function(level)
    return level < threshold and level or white - level
  end))
end

---@param counts any a pointer to one channel's histogram of bytes
---@return integer darkest, integer lightest
local function ends_of(counts)
  local darkest, lightest = 0, 255
  while counts[darkest] == 0 do
    darkest = darkest + 1
  end
  while counts[lightest] == 0 do
    lightest = lightest - 1
  end
  return darkest, lightest
end

---Bytes through a table for each channel, which `fill` makes from its histogram.
---@param image stoker.Image
---@param fill fun(levels: number[], counts: any)
---@return stoker.Image
local function by_histogram(image, fill)
  local histogram, tables = image:histogram(), {}
  for channel = 1, image:channels() do
    tables[channel] = {}
    fill(tables[channel], histogram:data() + (channel - 1) * 256)
  end
  hold(histogram)
  return (image:lut(tables))
end

---@type fun(levels: number[], counts: any)
local function stretch(levels, counts)
  local darkest, lightest = ends_of(counts)
  local scale = 255 / (lightest - darkest)
  for level = 0, 255 do
    levels[level + 1] = darkest == lightest and level or floor(level * scale - darkest * scale)
  end
end

---Stretches each channel from black to white. One of a single level stays as it is.
---@param ... nil
---@return stoker.Image
function Image:autocontrast(...)
  check.no_more("autocontrast", 0, ...)
  local white = white_of(self, "autocontrast")
  if self:dtype() == "uint8" then
    return (by_histogram(self, stretch))
  end
  local planes, scales, shifts = self:tensor(), {}, {}
  for channel = 1, self:channels() do
    local darkest, lightest = planes[channel]:min(), planes[channel]:max()
    scales[channel] = darkest < lightest and white / (lightest - darkest) or 1
    shifts[channel] = darkest < lightest and -darkest * scales[channel] or 0
  end
  return (self:linear(scales, shifts):clamp())
end

---Pillow's rule, in which the lightest level's own pixels do not count.
---@type fun(levels: number[], counts: any)
local function flatten(levels, counts)
  local darker = 0
  for level = 0, select(2, ends_of(counts)) - 1 do
    darker = darker + tonumber(counts[level])
  end
  local step = floor(darker / 255)
  darker = floor(step / 2)
  for level = 0, 255 do
    levels[level + 1] = step == 0 and level or min(floor(darker / step), 255)
    darker = darker + tonumber(counts[level])
  end
end

---Flattens each channel's histogram. Other types go through uint8 and back.
---@param ... nil
---@return stoker.Image
function Image:equalize(...)
  check.no_more("equalize", 0, ...)
  white_of(self, "equalize")
  return (converted(by_histogram(self:uint8(), flatten), self:dtype()))
end

---Moves toward a slightly blurred image (factor 0) or away from it. The outermost pixels stay as they are.
---@param factor number
---@param ... nil
---@return stoker.Image
function Image:sharpness(factor, ...)
  check.no_more("sharpness", 1, ...)
  unwrap(self, "sharpness")
  check.number(factor, "sharpness: the factor")
  local width, height = self:width() - 2, self:height() - 2
  if width < 1 or height < 1 then
    return self
  end
  return (self:paste(self:blend(self:convolve(SMOOTH), 1 - factor):crop(1, 1, width, height), 1, 1))
end
