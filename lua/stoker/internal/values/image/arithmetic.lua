-- Image methods that combine an image with another, with a mask, or with numbers.

local Alpha = require("stoker.internal.values.alpha.class")
local C = require("stoker.internal.base.runtime")
local Mask = require("stoker.internal.values.mask.class")
local base = require("stoker.internal.values.image.base")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")

---@class stoker.Image
local Image = base.methods

---A number, one for each channel, a mask, an alpha, or an image of the same type with the same channels or one.
---@alias stoker.PixelOperand stoker.Image|stoker.Mask|stoker.Alpha|number|number[]

local cast, is_image, made, unwrap = base.cast, base.class.is, base.made, base.class.unwrap

---@param image stoker.Image
---@param other any
---@param what string
---@return stoker.Image
local function operand(image, other, what)
  if Mask._is(other) then
    return (cast(other:image(), "float32", what))
  elseif Alpha._is(other) then
    return (other:image():float())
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
Image.sub = arithmetic(C.STK_PIXEL_SUB, "sub")
Image.mul = arithmetic(C.STK_PIXEL_MUL, "mul")
Image.div = arithmetic(C.STK_PIXEL_DIV, "div")
Image.cmin = arithmetic(C.STK_PIXEL_CMIN, "cmin")
Image.cmax = arithmetic(C.STK_PIXEL_CMAX, "cmax")

---Thresholds compare in float32, and give a mask of 1 and 0 whose fill is 0.
---@param operator integer
---@param what string
---@return fun(self: stoker.Image, other: stoker.PixelOperand): stoker.Mask
local function comparison(operator, what)
  return function(image, other)
    local flags = type(other) == "number"
        and made(C.stk_image_threshold(unwrap(image, what), operator, other), what, image)
      or cast(combined(image, other, operator, what), "uint8", what)
    return (Mask._new(flags, 0, what))
  end
end

Image.eq = comparison(C.STK_PIXEL_EQ, "eq")
Image.ne = comparison(C.STK_PIXEL_NE, "ne")
Image.lt = comparison(C.STK_PIXEL_LT, "lt")
Image.le = comparison(C.STK_PIXEL_LE, "le")
Image.gt = comparison(C.STK_PIXEL_GT, "gt")
Image.ge = comparison(C.STK_PIXEL_GE, "ge")

---@param image stoker.Image
---@param other stoker.Image
---@return stoker.Image other repeated in each of the image's channels, if it has only one
local function with_channels_of(image, other)
  return other:channels() == 1 and image:channels() > 1 and other:grayscale(image:channels()) or other
end

---@param image stoker.Image
---@param other any
---@param mask any a stoker.Mask
---@return stoker.Image
local function blend_by_mask(image, other, mask)
  local flags = Mask._flags(mask)
  if Mask._is(other) or Alpha._is(other) then
    other = cast(operand(image, other, "blend"), image:dtype(), "blend")
  elseif not is_image(other) then
    other = base.filled(image:width(), image:height(), image:channels(), image:dtype(), other, "blend: the operand")
  end
  other = with_channels_of(image, other)
  local object = C.stk_image_where(unwrap(image, "blend"), unwrap(other, "blend"), flags._object)
  return (made(object, "blend", image, other, flags))
end

---@param image stoker.Image
---@param other any
---@param alpha any a stoker.Image
---@return stoker.Image of the image's type, or its values as float32
local function blend_by_alpha(image, other, alpha)
  if not (is_image(other) and other:dtype() == image:dtype()) then
    image, other = cast(image, "float32", "blend"), operand(image, other, "blend")
  end
  local weights, top = alpha:float(), with_channels_of(image, other)
  return (made(C.stk_image_blend(image._object, top._object, weights._object), "blend", image, top, weights))
end

---(1 - weight) * self + weight * other.
---@param other stoker.Image|number|number[]
---@param weight number|stoker.Alpha|stoker.Mask|stoker.Image a mask is 1 wherever it is not 0, and an image where white
---@return stoker.Image
function Image:blend(other, weight)
  unwrap(self, "blend")
  if Mask._is(weight) then
    return (blend_by_mask(self, other, weight))
  end
  weight = Alpha._is(weight) and (weight --[[@as stoker.Alpha]]):image() or weight
  local blended = is_image(weight) and blend_by_alpha(self, other, weight)
    or combined(self, other, C.STK_PIXEL_BLEND, "blend", check.number(weight, "blend: the weight"))
  return (cast(blended, self:dtype(), "blend"))
end
