-- The colours of a contact sheet, as { red, green, blue } from 0 to 255.

local colours = {}

---@alias stoker.internal.Colour number[]

colours.PAPER = { 24, 24, 28 }
colours.INK = { 235, 235, 235 }
colours.FAINT = { 160, 160, 168 }
colours.BLACK = { 0, 0, 0 }
colours.WHITE = { 255, 255, 255 }

-- Steps of this fraction of a turn keep any few neighbours far apart.
local GOLDEN_TURN = (3 - math.sqrt(5)) / 2

---@param position number in sixths of a turn
---@param saturation number
---@return number
local function component(position, saturation)
  position = position % 6
  return 255 * (1 - saturation * math.max(0, math.min(position, 4 - position, 1)))
end

---@param turn number the hue; 0 and 1 are red
---@param saturation number from 0, white, to 1
---@return number red, number green, number blue
function colours.wheel(turn, saturation)
  return component(turn * 6 + 5, saturation), component(turn * 6 + 3, saturation), component(turn * 6 + 1, saturation)
end

---A bright colour for a class, a joint or a channel.
---@param n number
---@return stoker.internal.Colour
function colours.distinct(n)
  return { colours.wheel(0.2 + n * GOLDEN_TURN, 0.75) }
end

---The colour of a mask's value: black for 0, and white for 255, which usually means "ignore".
---@param value number
---@return stoker.internal.Colour
function colours.label(value)
  return value == 0 and colours.BLACK or value == 255 and colours.WHITE or colours.distinct(value)
end

return colours
