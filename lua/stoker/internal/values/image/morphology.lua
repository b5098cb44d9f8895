-- Erosion and dilation: each pixel becomes the least or the greatest in a window around it.

local C = require("stoker.internal.base.runtime")
local base = require("stoker.internal.values.image.base")
local check = require("stoker.internal.base.check")
local ffi = require("ffi")
local filters = require("stoker.internal.values.filters")

---@class stoker.Image
local Image = base.methods

---@alias stoker.Window
---| "square" # an even side reaches further right and down
---| "ellipse" # OpenCV's, whose even sides reach further left and up
---| "disk" # the pixels within half the side, which need not be whole

local floor, made, sqrt, unwrap = math.floor, base.made, math.sqrt, base.class.unwrap

local Reaches = ffi.typeof("int[?]")

---@type table<stoker.Window, fun(image: stoker.Image, side: any, greatest: boolean, what: string): stoker.Image>
local WINDOWS = {}

function WINDOWS.square(image, side, greatest, what)
  local before, after = floor((check.side(side, what .. ": the side") - 1) / 2), floor(side / 2)
  local columns = made(C.stk_image_column_extreme(unwrap(image, what), greatest, before, after), what, image)
  return (made(C.stk_image_row_extreme(columns._object, greatest, before, after), what, columns))
end

---@param radius number
---@param rounding number what is added to a row's reach before that is rounded down
---@return ffi.cdata*
local function reaches_of(radius, rounding)
  local reaches = Reaches(floor(radius) + 1)
  for distance = 0, radius do
    reaches[distance] = floor(sqrt(radius ^ 2 - distance ^ 2) + rounding)
  end
  return reaches
end

function WINDOWS.ellipse(image, side, greatest, what)
  local radius = floor(check.integer(side, what .. ": the side of an ellipse", 1, filters.WIDEST_KERNEL) / 2)
  local object = C.stk_image_round_extreme(unwrap(image, what), greatest, reaches_of(radius, 0.5), side - 1 - radius)
  return (made(object, what, image))
end

function WINDOWS.disk(image, side, greatest, what)
  local radius = check.number(side, what .. ": the diameter of a disk", 0, filters.WIDEST_KERNEL) / 2
  local object = C.stk_image_round_extreme(unwrap(image, what), greatest, reaches_of(radius, 0), floor(radius))
  return (made(object, what, image))
end

---@param greatest boolean
---@param what string
---@return fun(self: stoker.Image, side: number, window: stoker.Window?, ...: nil): stoker.Image
local function extreme(greatest, what)
  return function(image, side, window, ...)
    if window ~= nil then -- Such as a count of iterations.
      check.no_more(what, 2, ...)
    end
    return (
      check.choice(window == nil and "square" or window, what .. ": the window", WINDOWS)(image, side, greatest, what)
    )
  end
end

Image.erode, Image.dilate = extreme(false, "erode"), extreme(true, "dilate")
