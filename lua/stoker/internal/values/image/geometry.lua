-- Image methods that move pixels.

local C = require("stoker.internal.base.runtime")
local base = require("stoker.internal.values.image.base")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local filters = require("stoker.internal.values.image.filters")
local next = require("stoker.internal.base.traversal").next
local schema = require("stoker.internal.base.schema")

---@class stoker.Image
local Image = base.methods

local LONGEST_SIDE, cast, made, side, unwrap = C.STK_MAX_SIDE, base.cast, base.made, check.side, base.class.unwrap

local NO_OPTIONS = {}

---Schema rules are slow for a call made in every sample, so they only explain a mistake.
---@param options any
---@param rules table<string, stoker.Rule>
---@param what string
---@return table
local function options_of(options, rules, what)
  if options == nil then
    return NO_OPTIONS
  elseif type(options) ~= "table" then
    return schema.apply(options, rules, what)
  end
  local first = next(options)
  local second = first ~= nil and next(options, first)
  if first ~= nil and not rules[first] or second and (not rules[second] or next(options, second) ~= nil) then
    return schema.apply(options, rules, what)
  end
  return options
end

---@param x integer the left edge, from 0
---@param y integer the top edge, from 0
---@param width integer
---@param height integer
---@return stoker.Image
function Image:crop(x, y, width, height)
  check.integer(x, "crop: x", 0, LONGEST_SIDE)
  check.integer(y, "crop: y", 0, LONGEST_SIDE)
  side(width, "crop: the width")
  side(height, "crop: the height")
  return (made(C.stk_image_crop(unwrap(self, "crop"), x, y, width, height), "crop", self))
end

---@return stoker.Image
function Image:hflip()
  return (made(C.stk_image_flip(unwrap(self, "hflip"), true, false), "hflip", self))
end

---@return stoker.Image
function Image:vflip()
  return (made(C.stk_image_flip(unwrap(self, "vflip"), false, true), "vflip", self))
end

---Exchanges rows and columns.
---@return stoker.Image
function Image:transpose()
  return (made(C.stk_image_transpose(unwrap(self, "transpose")), "transpose", self))
end

---The resampling kernels take uint8 and float32.
---@param image stoker.Image
---@param filter stoker.internal.Filter
---@param what string
---@return stoker.Image
local function resampleable(image, filter, what)
  return image:dtype() == "uint16" and filter.blends and cast(image, "float32", what) or image
end

---@param box any
---@param image stoker.Image
---@return ffi.cdata*
local function source_box(box, image)
  if type(box) ~= "table" or #box ~= 4 then
    check.fail(box, "resize: the box", "{ x, y, width, height }")
  end
  local width, height = image:width(), image:height()
  local area = ffi.new("stk_box", {
    check.number(box[1], "resize: the box's x", -width, width),
    check.number(box[2], "resize: the box's y", -height, height),
    check.number(box[3], "resize: the box's width", 1e-6, 3 * width),
    check.number(box[4], "resize: the box's height", 1e-6, 3 * height),
  })
  return area
end

---@param width integer
---@param height integer
---@param filter stoker.Filter?
---@param box number[]? { x, y, width, height }: the part to resample, in real-valued pixels
---@return stoker.Image
function Image:resize(width, height, filter, box)
  unwrap(self, "resize")
  side(width, "resize: the width")
  side(height, "resize: the height")
  local chosen = filters.named(filter, "resize: the filter")
  local area = box ~= nil and source_box(box, self) or nil
  local source = resampleable(self, chosen, "resize")
  local resized = made(C.stk_image_resize(source._object, width, height, chosen.code, area), "resize", source)
  return (cast(resized, self:dtype(), "resize"))
end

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

local PAD_RULES = { fill = {}, mode = {} }

---@param left integer
---@param top integer
---@param right integer
---@param bottom integer
---@param options { fill: number|number[]?, mode: stoker.Border? }?
---@return stoker.Image
function Image:pad(left, top, right, bottom, options)
  unwrap(self, "pad")
  check.integer(left, "pad: left", 0, LONGEST_SIDE)
  check.integer(top, "pad: top", 0, LONGEST_SIDE)
  check.integer(right, "pad: right", 0, LONGEST_SIDE)
  check.integer(bottom, "pad: bottom", 0, LONGEST_SIDE)
  options = options_of(options, PAD_RULES, "pad")
  local border = check.choice(options.mode or "constant", "pad: the mode", filters.BORDERS)
  if border ~= C.STK_BORDER_ZERO then
    return (made(C.stk_image_extend(unwrap(self, "pad"), left, top, right, bottom, border), "pad", self))
  end
  local width, height = left + self:width() + right, top + self:height() + bottom
  local canvas = base.filled(width, height, self:channels(), self:dtype(), options.fill or 0, "pad: the fill")
  return (canvas:paste(self, left, top))
end

---The map from output points back to source points, with the source moved by `margin`.
---@param matrix any
---@param margin integer
---@return ffi.cdata*
local function inverse_of(matrix, margin)
  check.warp_matrix(matrix)
  local a, b, c, d, e, f = matrix[1], matrix[2], matrix[3], matrix[4], matrix[5], matrix[6]
  local determinant = a * e - b * d
  if math.abs(determinant) < 1e-12 then
    errors.raise("warp: the matrix flattens the image, so it cannot be inverted")
  end
  a, b, d, e = e / determinant, -b / determinant, -d / determinant, a / determinant
  return ffi.new("double[6]", a, b, margin - a * c - b * f, d, e, margin - d * c - e * f)
end

local WARP_RULES = { fill = {}, filter = {} }

---An affine warp, without antialiasing.
---@param matrix number[] { a, b, c, d, e, f }: the point (x, y) lands at (a x + b y + c, d x + e y + f)
---@param width integer
---@param height integer
---@param options { filter: stoker.Filter?, fill: number|number[]? }?
---@return stoker.Image
function Image:warp(matrix, width, height, options)
  unwrap(self, "warp")
  side(width, "warp: the width")
  side(height, "warp: the height")
  options = options_of(options, WARP_RULES, "warp")
  local filter, fill = filters.named(options.filter, "warp: the filter"), options.fill or 0
  local margin = filter.warp_margin
  local inverse = inverse_of(matrix, margin)
  local source = margin > 0 and self:pad(margin, margin, margin, margin, { fill = fill }) or self
  source = resampleable(source, filter, "warp")
  local values = base.pixel_values(fill, self:channels(), self:dtype(), "warp: the fill")
  local warped = made(C.stk_image_warp(source._object, inverse, width, height, filter.code, values), "warp", source)
  return (cast(warped, self:dtype(), "warp"))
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
