-- Turns the numbers of one sample's field into a picture of the same size.

local canvas = require("stoker.internal.tools.preview.canvas")
local colours = require("stoker.internal.tools.preview.colours")

local painters = {}

local MOST_LEGEND_VALUES = 256

---@class stoker.internal.Planes
---@field channels integer
---@field height integer
---@field width integer
---@field at fun(channel: integer, x: integer, y: integer): number channels count from 1, pixels from 0

---@param values stoker.Tensor H x W or C x H x W
---@return stoker.internal.Planes
function painters.planes(values)
  local height, width = values:size(values:dim() - 1), values:size(values:dim())
  local copy = values:clone("float32")
  local data = copy:data()
  return {
    channels = values:dim() == 3 and values:size(1) or 1,
    height = height,
    width = width,
    owner = copy,
    at = function(channel, x, y)
      return data[((channel - 1) * height + y) * width + x]
    end,
  }
end

---The least and greatest finite result; both 0 if there is none.
---@param planes stoker.internal.Planes
---@param value_at fun(x: integer, y: integer): number
---@return number, number
local function extremes(planes, value_at)
  local low, high = math.huge, -math.huge
  for y = 0, planes.height - 1 do
    for x = 0, planes.width - 1 do
      local value = value_at(x, y)
      if math.abs(value) < math.huge then
        low, high = math.min(low, value), math.max(high, value)
      end
    end
  end
  if low > high then
    return 0, 0
  end
  return low, high
end

---One channel in grey. The scale is 0 to 1 if the values fit it, and otherwise their own range.
---@param planes stoker.internal.Planes
---@param channel integer
---@return stoker.internal.Canvas
---@return string remark
function painters.map(planes, channel)
  local low, high = extremes(planes, function(x, y)
    return planes.at(channel, x, y)
  end)
  local black, white = 0, 1
  if low < 0 or high > 1 then
    black, white = low == high and low - 1 or low, high
  end
  local picture = canvas.paint(planes.width, planes.height, function(x, y)
    local level = 255 * (planes.at(channel, x, y) - black) / (white - black)
    return level, level, level
  end)
  return picture, ("%.4g to %.4g"):format(low, high)
end

---Three channels as a picture, each as `value * scale + shift` from 0 to 1. Values far outside that
---range were normalised in some way unknown to us, and are stretched to fit.
---@param planes stoker.internal.Planes
---@param rgb { channel: integer, scale: number, shift: number }[]
---@return stoker.internal.Canvas
---@return string? remark
function painters.colour(planes, rgb)
  local function level(part, x, y)
    return planes.at(part.channel, x, y) * part.scale + part.shift
  end
  local low, high = math.huge, -math.huge
  for _, part in ipairs(rgb) do
    local least, most = extremes(planes, function(x, y)
      return level(part, x, y)
    end)
    low, high = math.min(low, least), math.max(high, most)
  end
  local stretched = (low < -0.75 or high > 2) and high > low
  local black, gain = stretched and low or 0, 255 / (stretched and high - low or 1)
  local picture = canvas.paint(planes.width, planes.height, function(x, y)
    return (level(rgb[1], x, y) - black) * gain,
      (level(rgb[2], x, y) - black) * gain,
      (level(rgb[3], x, y) - black) * gain
  end)
  return picture, stretched and ("%.4g to %.4g"):format(low, high) or nil
end

---A colour for each value.
---@param planes stoker.internal.Planes
---@param channel integer
---@return stoker.internal.Canvas
---@return number[] values those present, in order
function painters.mask(planes, channel)
  local palette, present = {}, {}
  local picture = canvas.paint(planes.width, planes.height, function(x, y)
    local value = planes.at(channel, x, y)
    local colour = palette[value] or colours.label(value)
    if not palette[value] and value == value and #present < MOST_LEGEND_VALUES then
      palette[value], present[#present + 1] = colour, value
    end
    return colour[1], colour[2], colour[3]
  end)
  table.sort(present)
  return picture, present
end

---Hue gives the direction, red to the right, and saturation the length. Unknown vectors are black.
---@param planes stoker.internal.Planes
---@param across integer the channel of the horizontal component
---@param down integer
---@return stoker.internal.Canvas
---@return string remark
function painters.flow(planes, across, down)
  local function length_at(x, y)
    return math.sqrt(planes.at(across, x, y) ^ 2 + planes.at(down, x, y) ^ 2)
  end
  local _, longest = extremes(planes, length_at)
  local picture = canvas.paint(planes.width, planes.height, function(x, y)
    local length = length_at(x, y)
    if length <= longest then
      local turn = math.atan2(planes.at(down, x, y), planes.at(across, x, y)) / (2 * math.pi)
      return colours.wheel(turn, length / math.max(longest, 1e-9))
    end
    return 0, 0, 0
  end)
  return picture, ("up to %.3g px"):format(longest)
end

return painters
