-- An RGB picture to draw on. Coordinates count from 0, and whatever falls outside is left out.

local font = require("stoker.internal.tools.preview.font")
local image = require("stoker.internal.values.image")
local tensor = require("stoker.internal.values.tensor")

local canvas = {}

---@class stoker.internal.Canvas
---@field width integer
---@field height integer
---@field pixels stoker.Tensor uint8, 3 x height x width
---@field _data any
local Canvas = {}
Canvas.__index = Canvas

local floor, max, min = math.floor, math.max, math.min

---@param pixels stoker.Tensor
---@return stoker.internal.Canvas
local function over(pixels)
  return setmetatable(
    { width = pixels:size(3), height = pixels:size(2), pixels = pixels, _data = pixels:data() },
    Canvas
  )
end

---@param width integer
---@param height integer
---@param colour stoker.internal.Colour?
---@return stoker.internal.Canvas
function canvas.new(width, height, colour)
  local pixels = tensor.zeros("uint8", 3, height, width)
  for channel, level in ipairs(colour or {}) do
    pixels:select(1, channel):fill(level)
  end
  return over(pixels)
end

---@param width integer
---@param height integer
---@param colour_at fun(x: integer, y: integer): number, number, number
---@return stoker.internal.Canvas
function canvas.paint(width, height, colour_at)
  local picture = canvas.new(width, height)
  for y = 0, height - 1 do
    for x = 0, width - 1 do
      picture:set(x, y, colour_at(x, y))
    end
  end
  return picture
end

---A copy at another size. Enlarging shows the pixels as they are.
---@param width integer
---@param height integer
---@param exact boolean? never blend colours
---@return stoker.internal.Canvas
function Canvas:resized(width, height, exact)
  local filter = (exact or width >= self.width) and "nearest" or "bilinear"
  return over(image.from(self.pixels):resize(width, height, filter):tensor():clone())
end

---@param level number
---@return integer
local function byte(level)
  return level > 0 and floor(min(level, 255) + 0.5) or 0
end

---Sets a pixel. Levels are clamped, and NaN is black.
---@param x integer
---@param y integer
---@param red number
---@param green number
---@param blue number
function Canvas:set(x, y, red, green, blue)
  if x >= 0 and x < self.width and y >= 0 and y < self.height then
    local at, plane, data = y * self.width + x, self.width * self.height, self._data
    data[at], data[at + plane], data[at + 2 * plane] = byte(red), byte(green), byte(blue)
  end
end

---The brightness of a pixel that lies inside.
---@param x integer
---@param y integer
---@return number
function Canvas:grey(x, y)
  local at, plane, data = y * self.width + x, self.width * self.height, self._data
  return (data[at] + data[at + plane] + data[at + 2 * plane]) / 3
end

---@param left number
---@param top number
---@param width number
---@param height number
---@param colour stoker.internal.Colour
function Canvas:fill(left, top, width, height, colour)
  for y = max(floor(top), 0), min(floor(top + height), self.height) - 1 do
    for x = max(floor(left), 0), min(floor(left + width), self.width) - 1 do
      self:set(x, y, colour[1], colour[2], colour[3])
    end
  end
end

---Colours the pixels whose centres are within `radius` of a segment: a dot if its ends are one.
---@param from number[] x and y
---@param to number[]
---@param radius number
---@param colour stoker.internal.Colour
function Canvas:stroke(from, to, radius, colour)
  local dx, dy = to[1] - from[1], to[2] - from[2]
  local squared_length = max(dx * dx + dy * dy, 1e-9)
  for y = max(floor(min(from[2], to[2]) - radius), 0), min(max(from[2], to[2]) + radius, self.height - 1) do
    for x = max(floor(min(from[1], to[1]) - radius), 0), min(max(from[1], to[1]) + radius, self.width - 1) do
      local px, py = x + 0.5 - from[1], y + 0.5 - from[2]
      local along = max(0, min((px * dx + py * dy) / squared_length, 1))
      if (px - along * dx) ^ 2 + (py - along * dy) ^ 2 <= radius ^ 2 then
        self:set(x, y, colour[1], colour[2], colour[3])
      end
    end
  end
end

---@param left number
---@param top number
---@param text string
---@param colour stoker.internal.Colour
function Canvas:text(left, top, text, colour)
  for i = 1, #text do
    for y = 0, font.HEIGHT - 1 do
      for x = 0, font.WIDTH - 1 do
        if font.inked(text:byte(i), x, y) then
          self:set(floor(left) + (i - 1) * font.WIDTH + x, floor(top) + y, colour[1], colour[2], colour[3])
        end
      end
    end
  end
end

---Text on a patch of colour, moved inside if it would overhang.
---@param left number
---@param top number
---@param text string
---@param colour stoker.internal.Colour
---@return integer width
function Canvas:tag(left, top, text, colour)
  local width, height = #text * font.WIDTH + 3, font.HEIGHT + 2
  left, top = max(0, min(left, self.width - width)), max(0, min(top, self.height - height))
  local ink = colour[1] + colour[2] + colour[3] > 255 and 0 or 255
  self:fill(left, top, width, height, colour)
  self:text(left + 2, top + 2, text, { ink, ink, ink })
  return width
end

---Copies in a canvas that fits.
---@param other stoker.internal.Canvas
---@param left integer
---@param top integer
function Canvas:paste(other, left, top)
  self.pixels:narrow(2, top + 1, other.height):narrow(3, left + 1, other.width):copy(other.pixels)
end

return canvas
