-- The operations from which the policies choose. Geometric ones move every spatial value, so labels stay aligned.

local Image = require("stoker.internal.values.image.base").methods
local arguments = require("stoker.internal.augment.arguments")
local clamped = require("stoker.internal.values.image.color").clamped
local converted = require("stoker.internal.values.image.color").converted
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local transform = require("stoker.internal.augment.transform")

require("stoker.internal.values.image")

---How geometric operations draw their pixels.
---@alias stoker.internal.Look { filter: stoker.Filter, fill: number|number[]|nil }

---@alias stoker.internal.Operation fun(sample: stoker.internal.Sample, amount: number, look: stoker.internal.Look)

local operations = {}

---@type table<string, stoker.internal.Operation>
local BY_NAME = {}
operations.BY_NAME = BY_NAME

---@param matrix_for fun(amount: number, width: integer, height: integer): number[]
---@return stoker.internal.Operation
local function moving(matrix_for)
  return function(sample, amount, look)
    if amount ~= 0 then
      local width, height = sample:size()
      sample:move("warp", matrix_for(amount, width, height), width, height, look.filter, look.fill)
    end
  end
end

---@param change fun(picture: stoker.Image, amount: number): stoker.Image
---@return stoker.internal.Operation
local function recoloring(change)
  return function(sample, amount)
    sample:recolor(change, amount)
  end
end

---@param method string of a factor for which 1 changes nothing
---@return stoker.internal.Operation
local function enhancing(method)
  return recoloring(function(picture, factor)
    return (clamped(Image[method](picture, factor)))
  end)
end

function BY_NAME.Identity() end

BY_NAME.ShearX = moving(function(slope)
  return { 1, -slope, 0, 0, 1, 0 }
end)
BY_NAME.ShearY = moving(function(slope)
  return { 1, 0, 0, -slope, 1, 0 }
end)
BY_NAME.TranslateX = moving(function(pixels)
  return { 1, 0, pixels, 0, 1, 0 }
end)
BY_NAME.TranslateY = moving(function(pixels)
  return { 1, 0, 0, 0, 1, pixels }
end)
BY_NAME.Rotate = moving(function(degrees, width, height)
  -- Exact at right angles, where an error of 1e-16 would decide which pixel is nearest.
  local cos = degrees % 180 == 90 and 0 or math.cos(math.rad(degrees))
  local sin, x, y = math.sin(math.rad(degrees)), width / 2, height / 2
  return { cos, sin, x - cos * x - sin * y, -sin, cos, y + sin * x - cos * y }
end)

BY_NAME.Brightness = enhancing("brightness")
BY_NAME.Color = enhancing("saturation")
BY_NAME.Contrast = enhancing("contrast")
BY_NAME.Sharpness = enhancing("sharpness")

BY_NAME.AutoContrast = recoloring(function(picture)
  return (picture:autocontrast())
end)
BY_NAME.Equalize = recoloring(function(picture)
  return (picture:equalize())
end)
BY_NAME.Invert = recoloring(function(picture)
  return (picture:invert())
end)
BY_NAME.Posterize = recoloring(Image.posterize)

-- The next two take levels of a byte, whatever the image's type.
BY_NAME.Solarize = recoloring(function(picture, level)
  return level > 255 and picture or picture:solarize(level * dtypes.WHITE[picture:dtype()] / 255)
end)
BY_NAME.SolarizeAdd = recoloring(function(picture, levels)
  local brightened = picture:uint8():lut(function(level)
    return level < 128 and level + levels or level
  end)
  return (converted(brightened, picture:dtype()))
end)

---Pillow's approximation: three passes each way of a box whose two ends weigh less than the rest.
BY_NAME.GaussianBlur = recoloring(function(picture, sigma)
  local variance = sigma ^ 2 / 3
  local radius = math.floor((math.sqrt(12 * variance + 1) - 1) / 2)
  local side = 2 * radius + 1
  local ends = side * (radius * (radius + 1) - 3 * variance) / (6 * (variance - (radius + 1) ^ 2))
  local row, column = {}, {}
  for i = 1, side + 2 do
    row[i] = ((i == 1 or i == side + 2) and ends or 1) / (side + 2 * ends)
    column[i] = { row[i] }
  end
  for pass = 1, 6 do
    picture = picture:convolve(pass <= 3 and { row } or column, "edge")
  end
  return picture
end)

---@param given table<string, any> with interpolation and fill
---@param name string
---@return stoker.internal.Look
function operations.look(given, name)
  local fill = given.fill ~= nil and arguments.fill(given.fill, name) or nil
  return { filter = given.interpolation, fill = fill }
end

---@type fun(picture: stoker.Image, name: string, fill: number|number[]|nil): stoker.Image
local function refuse_unfit(picture, name, fill)
  local channels = picture:channels()
  if picture._object.normalization.applied then
    errors.raise("%s must come before Normalize", name)
  elseif channels ~= 1 and channels ~= 3 then
    errors.raise("%s: expected 1 or 3 channels, got %d", name, channels)
  elseif type(fill) == "table" and #fill > 1 and #fill ~= channels then
    errors.raise("%s: fill has %d values, but the image has %d channels", name, #fill, channels)
  end
  return picture
end

---A policy's transform. What only some of its operations would refuse, it refuses every time.
---@param name string
---@param look stoker.internal.Look
---@param action fun(sample: stoker.internal.Sample, width: integer, height: integer)
---@return stoker.Transform
function operations.policy(name, look, action)
  return transform.geometric(name, function(sample, width, height)
    sample:recolor(refuse_unfit, name, look.fill)
    action(sample, width, height)
  end)
end

return operations
