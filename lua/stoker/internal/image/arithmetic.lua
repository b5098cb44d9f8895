-- Image methods that combine an image with another, with a mask, or with numbers.

local C = require("stoker.internal.runtime")
local Mask = require("stoker.internal.mask")
local base = require("stoker.internal.image.base")
local check = require("stoker.internal.check")
local errors = require("stoker.internal.errors")

---@class stoker.Image
local Image = base.methods

---A number, one for each channel, a mask, or an image of the same type with the same channels or one.
---@alias stoker.PixelOperand stoker.Image|stoker.Mask|number|number[]

local cast, is_image, made, unwrap = base.cast, base.class.is, base.made, base.class.unwrap

---@param image stoker.Image
---@param other any
---@param what string
---@return stoker.Image
local function operand(image, other, what)
  if Mask._is(other) then
    return (cast(other:image(), "float32", what))
  elseif not is_image(other) then
    local channels = type(other) == "table" and image:channels() or 1
    return (base.filled(image:width(), image:height(), channels, "float32", other, what .. ": the operand"))
  elseif other:dtype() ~= image:dtype() then
    errors.raise("%s: the images are %s and %s; convert one first", what, image:dtype(), other:dtype())
  end
  return (cast(other, "float32", what))
end

---@param image stoker.Image
---@param other any
---@param operator integer
---@param what string
---@param weight number?
---@return stoker.Image values as float32
local function combined(image, other, operator, what, weight)
  local a, b = cast(image, "float32", what), operand(image, other, what)
  return (made(C.stk_image_combine(a._object, b._object, operator, weight or 0), what, a, b))
end

---@param operator integer
---@param what string
---@return fun(self: stoker.Image, other: stoker.PixelOperand): stoker.Image
local function arithmetic(operator, what)
  return function(image, other)
    return (cast(combined(image, other, operator, what), image:dtype(), what))
  end
end

Image.add = arithmetic(C.STK_PIXEL_ADD, "add")
Image.subtract = arithmetic(C.STK_PIXEL_SUBTRACT, "subtract")
Image.multiply = arithmetic(C.STK_PIXEL_MULTIPLY, "multiply")
Image.divide = arithmetic(C.STK_PIXEL_DIVIDE, "divide")
Image.min = arithmetic(C.STK_PIXEL_MIN, "min")
Image.max = arithmetic(C.STK_PIXEL_MAX, "max")

---Thresholds compare in float32, and give a mask of 1 and 0 whose fill is 0.
---@param operator integer
---@param what string
---@return fun(self: stoker.Image, other: stoker.PixelOperand): stoker.Mask
local function comparison(operator, what)
  return function(image, other)
    return (Mask._new(cast(combined(image, other, operator, what), "uint8", what), 0, what))
  end
end

Image.less = comparison(C.STK_PIXEL_LESS, "less")
Image.greater = comparison(C.STK_PIXEL_GREATER, "greater")
Image.equal = comparison(C.STK_PIXEL_EQUAL, "equal")

---@param image stoker.Image
---@param other any
---@param mask any a stoker.Mask
---@return stoker.Image
local function blend_by_mask(image, other, mask)
  local flags = mask:dtype() == "uint8" and mask:image() or mask:invert():invert():image()
  if not is_image(other) then
    other = base.filled(image:width(), image:height(), image:channels(), image:dtype(), other, "blend: the operand")
  end
  local object = C.stk_image_where(unwrap(image, "blend"), unwrap(other, "blend"), flags._object)
  return (made(object, "blend", image, other, flags))
end

---@param image stoker.Image
---@param other any
---@param alpha any a stoker.Image
---@return stoker.Image values as float32
local function blend_by_alpha(image, other, alpha)
  local weights, top = alpha:float(), operand(image, other, "blend")
  top = top:channels() == 1 and top:grayscale(image:channels()) or top
  return (cast(image, "float32", "blend"):multiply(weights:linear(-1, 1)):add(top:multiply(weights)))
end

---(1 - weight) * self + weight * other.
---@param other stoker.Image|number|number[]
---@param weight number|stoker.Mask|stoker.Image a mask counts as 1 wherever it is not 0, and an image as 1 where white
---@return stoker.Image
function Image:blend(other, weight)
  unwrap(self, "blend")
  if Mask._is(weight) then
    return (blend_by_mask(self, other, weight))
  end
  local blended = is_image(weight) and blend_by_alpha(self, other, weight)
    or combined(self, other, C.STK_PIXEL_BLEND, "blend", check.number(weight, "blend: the weight"))
  return (cast(blended, self:dtype(), "blend"))
end
