-- How an image takes each geometric step, and its other methods that move pixels.

local C = require("stoker.internal.base.runtime")
local base = require("stoker.internal.values.image.base")
local check = require("stoker.internal.base.check")
local ffi = require("ffi")
local filters = require("stoker.internal.values.filters")

---@class stoker.Image
local Image = base.methods

local LONGEST_SIDE, cast, made, unwrap = C.STK_MAX_SIDE, base.cast, base.made, base.class.unwrap

---@type table<string, fun(image: stoker.Image, step: stoker.Step): stoker.Image>
local moves = {}

function moves.crop(image, step)
  local x, y = -step._x, -step._y
  return (made(C.stk_image_crop(unwrap(image, "crop"), x, y, step.width, step.height), "crop", image))
end

function moves.hflip(image)
  return (made(C.stk_image_flip(unwrap(image, "hflip"), true, false), "hflip", image))
end

function moves.vflip(image)
  return (made(C.stk_image_flip(unwrap(image, "vflip"), false, true), "vflip", image))
end

function moves.transpose(image)
  return (made(C.stk_image_transpose(unwrap(image, "transpose")), "transpose", image))
end

---The resampling kernels take uint8 and float32.
---@param image stoker.Image
---@param filter stoker.internal.Filter
---@param what string
---@return stoker.Image
local function resampleable(image, filter, what)
  return image:dtype() == "uint16" and filter.blends and cast(image, "float32", what) or image
end

function moves.resize(image, step)
  local filter, box = filters.named(step.filter, "resize: the filter"), step.box and ffi.new("stk_box", step.box)
  local source = resampleable(image, filter, "resize")
  local resized = C.stk_image_resize(unwrap(source, "resize"), step.width, step.height, filter.code, box)
  return (cast(made(resized, "resize", source), image:dtype(), "resize"))
end

function moves.pad(image, step)
  local object, left, top = unwrap(image, "pad"), assert(step._x), assert(step._y)
  local border = filters.BORDERS[step.mode or "constant"]
  if border ~= C.STK_BORDER_ZERO then
    local right, bottom = step.width - left - object.width, step.height - top - object.height
    return (made(C.stk_image_extend(object, left, top, right, bottom, border), "pad", image))
  end
  local canvas =
    base.filled(step.width, step.height, object.channels, image:dtype(), step.fill or 0, "pad: the fill", image)
  return (canvas:paste(image, left, top))
end

function moves.warp(image, step)
  local name, fill, field = step.name, step.fill or 0, step.field
  local filter, border = filters.named(step.filter, name), filters.BORDERS[step.mode or "constant"]
  local margin = border == C.STK_BORDER_ZERO and filter.warp_margin or 0
  local inverse = ffi.new("double[9]", step:_inverse())
  for at = 0, margin > 0 and 5 or -1 do
    inverse[at] = inverse[at] + margin * inverse[6 + at % 3]
  end
  local source = margin > 0 and image:pad(margin, margin, margin, margin, { fill = fill }) or image
  local values = base.pixel_values(fill, image:channels(), image:dtype(), name .. ": the fill")
  local shifts = field and unwrap(field, name)
  local warped = C.stk_image_warp(source._object, inverse, shifts, step.width, step.height, filter.code, border, values)
  return (made(warped, name, source, field))
end

moves.perspective, moves.displace = moves.warp, moves.warp

---Lays `other` over the image with its corner at (x, y). What overhangs is lost.
---@param other stoker.Image
---@param x integer
---@param y integer
---@return stoker.Image
function Image:paste(other, x, y)
  check.integer(x, "paste: x", -LONGEST_SIDE, LONGEST_SIDE)
  check.integer(y, "paste: y", -LONGEST_SIDE, LONGEST_SIDE)
  return (made(C.stk_image_paste(unwrap(self, "paste"), unwrap(other, "paste"), x, y), "paste", self, other))
end

---The channels with these numbers, in this order.
---@param channels integer[]|integer
---@return stoker.Image
function Image:select(channels)
  unwrap(self, "select")
  local list = type(channels) == "table" and check.no_gaps(channels, "select") or { channels }
  local count, evenly_spaced = self:channels(), true
  for i = 1, math.max(#list, 1) do
    check.integer(list[i], "select: a channel", 1, count)
    evenly_spaced = evenly_spaced and (i < 3 or list[i] - list[i - 1] == list[2] - list[1])
  end
  if evenly_spaced then
    local step = #list > 1 and list[2] - list[1] or 1
    return (made(C.stk_image_channels(self._object, list[1] - 1, #list, step), "select", self))
  end
  local selected = self:select(list[1])
  for i = 2, #list do
    local channel = self:select(list[i])
    selected = made(C.stk_image_join(selected._object, channel._object), "select", selected, channel)
  end
  return selected
end

return moves
