-- Labels that reach a batch with a channel for each. Until then they stay a mask, which no transform blends or colours.

local C = require("stoker.internal.base.runtime")
local base = require("stoker.internal.values.image.base")
local check = require("stoker.internal.base.check")
local kinds = require("stoker.internal.values.kinds")
local methods = require("stoker.internal.base.methods")
local spatial_methods = require("stoker.internal.values.spatial_methods")

---@class stoker.OneHot: stoker.Spatial
---@field _labels stoker.Mask
---@field _count integer
local OneHot = {}
OneHot.__index = OneHot

local of_masks = assert(kinds.find("mask"))

---@param labels stoker.Mask
---@param count integer
---@return stoker.OneHot
local function new(labels, count)
  return setmetatable({ _labels = labels, _count = count }, OneHot)
end

---@return string
function OneHot:__tostring()
  return ("%d channels from %s"):format(self._count, tostring(self._labels))
end

---A float32 image whose channel l + 1 is 1 where the label is l, and 0 elsewhere.
---@return stoker.Image
function OneHot:image(...)
  check.no_more("image", 0, ...)
  local shifts = {}
  for channel = 1, self._count do
    shifts[channel] = 1 - channel
  end
  local gaps = base.cast(self._labels:image(), "float32", "one_hot"):grayscale(self._count):linear(1, shifts)
  local flags = base.made(C.stk_image_threshold(gaps._object, C.STK_PIXEL_EQ, 0), "one_hot", gaps)
  return (base.cast(flags, "float32", "one_hot"))
end

methods.guard(OneHot, "a one-hot mask")

spatial_methods.define(OneHot, OneHot, {
  name = "one_hot",
  field = { dtype = "float32" },
  size = function(self)
    return of_masks.size(self._labels)
  end,
  pixels = function(self)
    return (of_masks.pixels(self._labels))
  end,
  move = function(self, step)
    return new(of_masks.move(self._labels, step), self._count)
  end,
  collate = OneHot.image,
})

return new
