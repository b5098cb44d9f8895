-- The mask class: one channel of labels that no step ever blends.

local C = require("stoker.internal.base.runtime")
local base = require("stoker.internal.values.image.base")
local check = require("stoker.internal.base.check")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local filters = require("stoker.internal.values.filters")
local hold = require("stoker.internal.base.handles").hold
local kinds = require("stoker.internal.values.kinds")
local methods = require("stoker.internal.base.methods")
local pixels = require("stoker.internal.values.image.kind")
local spatial_methods = require("stoker.internal.values.spatial_methods")

---@class stoker.Mask: stoker.Spatial
---@field _image stoker.Image
---@field _fill number
local Mask = require("stoker.internal.values.mask.labels")
Mask.__index = Mask

Mask._is = kinds.test(Mask)

---@param image stoker.Image
---@param fill number
---@param what string
---@return stoker.Mask
function Mask._new(image, fill, what)
  if image:channels() ~= 1 then
    errors.raise("%s: a mask has one channel, but the image has %d", what, image:channels())
  end
  return setmetatable({ _image = image, _fill = fill }, Mask)
end

---@param mask stoker.Mask
---@param image stoker.Image
---@return stoker.Mask
local function like(mask, image)
  return setmetatable({ _image = image, _fill = mask._fill }, Mask)
end

---@return string
function Mask:__tostring()
  return self._image._object == nil and "a freed mask" or ("mask %dx%d"):format(self:width(), self:height())
end

---@return "uint8"|"uint16"|"float32"
function Mask:dtype()
  return (self._image:dtype())
end

---The same values as an image of one channel.
---@return stoker.Image
function Mask:image()
  return self._image
end

---value * scale + shift as float32, such as depth in metres from millimetres. The fill changes likewise.
---@param scale number
---@param shift number?
---@return stoker.Mask
function Mask:linear(scale, shift)
  scale, shift = check.number(scale, "linear: the scale"), check.number(shift or 0, "linear: the shift")
  local values = base.cast(self._image, "float32", "linear"):linear(scale, shift)
  return (Mask._new(values, self._fill * scale + shift, "linear"))
end

---@param side number
---@param window stoker.Window?
---@return stoker.Mask
function Mask:erode(side, window, ...)
  return (like(self, self._image:erode(side, window, ...)))
end

---@param side number
---@param window stoker.Window?
---@return stoker.Mask
function Mask:dilate(side, window, ...)
  return (like(self, self._image:dilate(side, window, ...)))
end

---As for images.
---@return stoker.Mask self
function Mask:compute(...)
  self._image:compute(...)
  return self
end

---@param value any
---@param what string
---@return stoker.Mask
function Mask._expect(value, what)
  if not Mask._is(value) then
    check.fail(value, what, "a mask")
  end
  return value
end

---`other` where this mask is 0, and this mask's values elsewhere, in the wider of their types.
---@param other stoker.Mask
---@return stoker.Mask
function Mask:union(other)
  local wider = dtypes.wider(self:dtype(), Mask._expect(other, "union: the argument"):dtype())
  return (like(self, base.cast(other._image, wider, "union"):blend(base.cast(self._image, wider, "union"), self)))
end

---This mask's values where `other` is not 0, and 0 elsewhere.
---@param other stoker.Mask
---@return stoker.Mask
function Mask:intersection(other)
  local zeros = base.filled(self:width(), self:height(), 1, self:dtype(), 0, "intersection")
  return (like(self, zeros:blend(self._image, Mask._expect(other, "intersection: the argument"))))
end

---This mask's values where `other` is 0, and 0 elsewhere.
---@param other stoker.Mask
---@return stoker.Mask
function Mask:difference(other)
  return (like(self, self._image:blend(0, Mask._expect(other, "difference: the argument"))))
end

---@param name string
---@return fun(self: stoker.Mask, other: stoker.Mask|number): stoker.Mask
local function comparison(name)
  return function(mask, other)
    return (mask._image[name](mask._image, other))
  end
end

Mask.eq, Mask.ne, Mask.lt = comparison("eq"), comparison("ne"), comparison("lt")
Mask.le, Mask.gt, Mask.ge = comparison("le"), comparison("gt"), comparison("ge")

---1 where the mask is 0, and 0 elsewhere.
---@return stoker.Mask
function Mask:invert()
  return (self._image:eq(0))
end

---@param mask stoker.Mask
---@return stoker.Image bytes that are 0 just where the labels are
local function flags_of(mask)
  return mask:dtype() == "uint8" and mask._image or mask._image:ne(0)._image
end
Mask._flags = flags_of

---Whether any pixel is not 0. This computes the mask as far as the first that is.
---@return boolean
function Mask:any(...)
  check.no_more("any", 0, ...)
  local flags, found = flags_of(self), ffi.new("bool[1]")
  errors.checked(C.stk_image_any(flags._object, found), "any")
  hold(flags)
  return found[0]
end

---The smallest rectangle around the pixels that are not 0, or nil. This computes the mask.
---@return integer x
---@return integer y
---@return integer width
---@return integer height
function Mask:bounding_box()
  local flags = flags_of(self)
  local box = ffi.new("stk_rect") --[[@as any]]
  errors.checked(C.stk_image_bounding_box(flags._object, box), "bounding_box")
  hold(flags)
  if box.width <= 0 or box.height <= 0 then
    return nil ---@diagnostic disable-line: missing-return-value, return-type-mismatch
  end
  return box.x, box.y, box.width, box.height
end

---Writes a PNG file from which `mask.load` gives the same labels.
---@param path string
function Mask:save(path)
  if not check.path(path, "save: the path"):lower():find("%.png$") then
    check.fail(path, "save: the path", "a name that ends in .png, since JPEG would change the labels")
  end
  local labels = self:dtype() == "float32" and base.cast(self._image, "uint16", "save") or self._image
  if base.cast(labels, self:dtype(), "save"):ne(self._image):any() then
    errors.raise("save: PNG holds whole numbers from 0 to 65535, but the mask has others; use stoker.npy.save")
  end
  labels:save(path)
end

methods.guard(Mask, "a mask")

spatial_methods.define(Mask, Mask, {
  name = "mask",
  has_pixels = true,
  size = function(mask)
    return pixels.size(mask._image)
  end,
  pixels = function(mask)
    return (pixels.pixels(mask._image))
  end,
  move = function(mask, step)
    local filter = step.name == "resize" and filters.named(step.filter, "resize").for_masks or "nearest"
    local fill = type(step.fill) == "table" and rawget(step.fill --[[@as table]], "mask") or mask._fill
    return (like(mask, pixels.move(mask._image, step:_drawn(filter, fill, step.mode))))
  end,
  describe = function(mask, array)
    pixels.describe(mask._image, array)
    array.dims, array.shape[0], array.shape[1] = 2, array.shape[1], array.shape[2]
  end,
  want = function(mask)
    pixels.want(mask._image)
  end,
  write = function(mask, array)
    pixels.write(mask._image, array)
  end,
  classes = function(labels)
    return labels
  end,
})

return Mask
