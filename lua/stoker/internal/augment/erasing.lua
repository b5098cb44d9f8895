-- RandomErasing, with torchvision's arguments and timm's modes.

local arguments = require("stoker.internal.augment.arguments")
local check = require("stoker.internal.base.check")
local define = require("stoker.internal.augment.catalogue").define
local draw = require("stoker.internal.augment.draw")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local filled = require("stoker.internal.values.image.base").filled
local transform = require("stoker.internal.augment.transform")

require("stoker.internal.values.image")

local erasing = {}

local NAME, TRIES = "RandomErasing", 10

---@alias stoker.internal.Erasure { x: integer, y: integer, width: integer, height: integer, seed: integer }
---@alias stoker.internal.Paint fun(picture: stoker.Image, patch: stoker.internal.Erasure): stoker.Image

---Standard normal noise. Whole types cannot hold that, so they get about what Normalize would turn into it.
---@param picture stoker.Image whose channels and type it has
---@param width integer
---@param height integer
---@param seed integer
---@return stoker.Image
local function normal_noise(picture, width, height, seed)
  local white = dtypes.WHITE[picture:dtype()]
  local middle, deviation = 0, 1
  if white > 1 then
    middle, deviation = (white + 1) / 2, white / 4
  end
  return (filled(width, height, picture:channels(), picture:dtype(), middle, NAME):noise("gaussian", deviation, seed))
end

---@type table<string, stoker.internal.Paint>
local NOISES = {
  pixel = function(picture, patch)
    return (normal_noise(picture, patch.width, patch.height, patch.seed))
  end,
  rand = function(picture, patch)
    return (normal_noise(picture, 1, 1, patch.seed):resize(patch.width, patch.height, "nearest"))
  end,
}

---@param value any
---@param mode string
---@return stoker.internal.Paint
local function read_paint(value, mode)
  if NOISES[mode] and value ~= 0 then
    errors.raise('%s: value cannot be given with mode = "%s"', NAME, mode)
  elseif NOISES[mode] or value == "random" then
    return NOISES[mode] or NOISES.pixel
  elseif type(value) ~= "number" and type(value) ~= "table" then
    check.fail(value, NAME .. ": value", 'a number, one for each channel, or "random"')
  end
  local color = arguments.per_channel(value, NAME .. ": value")
  return function(picture, patch)
    return (filled(patch.width, patch.height, picture:channels(), picture:dtype(), color, NAME .. ": value"))
  end
end

---@param given table<string, any>
---@return fun(width: integer, height: integer): stoker.internal.Erasure[]
local function read_patches(given)
  local smallest, largest = arguments.range(given.scale, NAME .. ": scale", 0, 1)
  local flattest, tallest = arguments.range(given.ratio, NAME .. ": ratio", 1e-6, 1e6)
  local fewest, most = arguments.whole_range(given.count, NAME .. ": count", 1, 1000)

  local function draw_patch(width, height, count)
    for _ = 1, TRIES do
      local area = width * height * draw.uniform(smallest, largest) / count
      local ratio = math.exp(draw.uniform(math.log(flattest), math.log(tallest)))
      local w, h = draw.round(math.sqrt(area / ratio)), draw.round(math.sqrt(area * ratio))
      if w < width and h < height then
        local x, y = draw.up_to(width - w), draw.up_to(height - h)
        return w * h > 0 and { x = x, y = y, width = w, height = h, seed = draw.seed() } or nil
      end
    end
  end

  return function(width, height)
    local patches, count = {}, fewest + draw.up_to(most - fewest)
    for _ = 1, count do
      patches[#patches + 1] = draw_patch(width, height, count)
    end
    return patches
  end
end

---Paints over a random rectangle of every image. Labels stay, as they do for an object that is hidden.
---@type fun(p: number|table?, ...: any): stoker.Transform
erasing.RandomErasing = define(NAME, {
  arguments.probability(0.5),
  { "scale", default = { 0.02, 0.33 } },
  { "ratio", default = { 0.3, 3.3 } },
  { "value", default = 0 },
  arguments.flag("inplace"),
  { "mode", one_of = { "const", "rand", "pixel" }, default = "const" },
  { "count", default = 1 },
}, function(given)
  local p, paint, draw_patches = given.p, read_paint(given.value, given.mode), read_patches(given)

  local function erase(picture, shared)
    local width, height = picture:width(), picture:height()
    if not shared.patches then
      shared.patches, shared.width, shared.height = draw_patches(width, height), width, height
    elseif width ~= shared.width or height ~= shared.height then
      local message = "%s: sizes differ: %dx%d and %dx%d (T.On restricts a transform)"
      errors.raise(message, NAME, shared.width, shared.height, width, height)
    end
    for _, patch in ipairs(shared.patches) do
      picture = picture:paste(paint(picture, patch), patch.x, patch.y)
    end
    return picture
  end

  return transform.of_values(NAME, function(sample)
    if draw.chance(p) then
      sample:recolor(erase, {})
    end
  end)
end)

return erasing
