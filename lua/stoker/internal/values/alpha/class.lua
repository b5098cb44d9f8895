-- The alpha class: one channel of opacity, which is interpolated as an image is, and which colour never touches.

local C = require("stoker.internal.base.runtime")
local base = require("stoker.internal.values.image.base")
local check = require("stoker.internal.base.check")
local color = require("stoker.internal.values.image.color")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local kinds = require("stoker.internal.values.kinds")
local methods = require("stoker.internal.base.methods")
local pixels = require("stoker.internal.values.image.kind")
local spatial_methods = require("stoker.internal.values.spatial_methods")

---@class stoker.Alpha: stoker.Spatial
---@field _image stoker.Image from black to white
local Alpha = {}
Alpha.__index = Alpha

Alpha._is = kinds.test(Alpha)

---@param levels stoker.Image of one channel
---@return stoker.Alpha
local function new(levels)
  return setmetatable({ _image = color.clamped(levels) }, Alpha)
end
Alpha._new = new

---@return string
function Alpha:__tostring()
  return self._image._object == nil and "a freed alpha" or ("alpha %dx%d"):format(self:width(), self:height())
end

---The same as an image of one channel, in the type that it was made from, and white where opaque.
---@return stoker.Image
function Alpha:image(...)
  check.no_more("image", 0, ...)
  return self._image
end

---As for images.
---@return stoker.Alpha self
function Alpha:compute(...)
  self._image:compute(...)
  return self
end

---@return stoker.Alpha
function Alpha:invert(...)
  return (new(self._image:invert(...)))
end

---@param levels stoker.Image
---@param dtype string
---@return stoker.Image the values that they have in that type, as float32
local function values_as(levels, dtype)
  return (base.cast(color.converted(levels, dtype), "float32", "union"))
end

---The opacity of two layers together, 1 - (1 - a)(1 - b), in the wider of their types.
---@param other stoker.Alpha
---@return stoker.Alpha
function Alpha:union(other, ...)
  check.no_more("union", 1, ...)
  if not Alpha._is(other) then
    check.fail(other, "union: the argument", "an alpha")
  end
  local wider = dtypes.wider(self._image:dtype(), other._image:dtype())
  local a, b = values_as(self._image, wider), values_as(other._image, wider)
  local both = C.stk_image_combine(a._object, b._object, C.STK_PIXEL_SCREEN, 1 / dtypes.WHITE[wider])
  return (new(base.cast(base.made(both, "union", a, b), wider, "union")))
end

---As `image:map`, with opacities from 0 to 1 and one result, which is limited to that range.
---@param change fun(opacity: number, ...: number): number|boolean
---@param ... stoker.Image|stoker.Mask|stoker.Alpha others of its size
---@return stoker.Alpha
function Alpha:map(change, ...)
  local others = { ... }
  others[table.maxn(others) + 1] = {} -- The place of an image's options, which an alpha does not take.
  local changed = self._image:float():map(change, unpack(others, 1, table.maxn(others)))
  if changed:channels() > 1 then
    errors.raise("map: %d results are too many for an alpha", changed:channels())
  end
  return (new(base.cast(changed:linear(dtypes.WHITE[self._image:dtype()]), self._image:dtype(), "map")))
end

---@param name string of an image's method
---@return fun(self: stoker.Alpha, ...: any): stoker.Alpha
local function as_image(name)
  return function(self, ...)
    return (new(self._image[name](self._image, ...)))
  end
end

Alpha.blur, Alpha.erode, Alpha.dilate = as_image("blur"), as_image("erode"), as_image("dilate")

---@param name string
---@return fun(self: stoker.Alpha, opacity: number, ...: nil): stoker.Mask
local function comparison(name)
  return function(self, opacity, ...)
    check.no_more(name, 1, ...)
    check.number(opacity, name .. ": the opacity", 0, 1)
    return (self._image[name](self._image, opacity * dtypes.WHITE[self._image:dtype()]))
  end
end

Alpha.eq, Alpha.ne, Alpha.lt = comparison("eq"), comparison("ne"), comparison("lt")
Alpha.le, Alpha.gt, Alpha.ge = comparison("le"), comparison("gt"), comparison("ge")

---Writes a grey PNG file, with 16 bits unless the alpha was made from bytes.
---@param path string
function Alpha:save(path, ...)
  check.no_more("save", 1, ...)
  if not check.path(path, "save: the path"):lower():find("%.png$") then
    check.fail(path, "save: the path", "a name that ends in .png, since JPEG would change the opacities")
  end
  (self._image:dtype() == "uint8" and self._image or self._image:uint16()):save(path)
end

---@return stoker.Tensor
function Alpha:tensor(...)
  check.no_more("tensor", 0, ...)
  return (spatial_methods.tensor(self))
end

methods.guard(Alpha, "an alpha")

spatial_methods.define(Alpha, Alpha, {
  name = "alpha",
  field = { dtype = "float32" },
  size = function(self)
    return pixels.size(self._image)
  end,
  pixels = function(self)
    return (pixels.pixels(self._image))
  end,
  move = function(self, step)
    local moved = pixels.move(self._image, step.fill and step:_drawn(step.filter, nil, step.mode) or step)
    -- Only a filter can overshoot.
    return step._x and setmetatable({ _image = moved }, Alpha) or new(moved)
  end,
  collate = function(self)
    return (self._image:float())
  end,
})

return Alpha
