-- Transforms that change a picture's size: resizing, padding and cropping.

local arguments = require("stoker.internal.augment.arguments")
local check = require("stoker.internal.base.check")
local draw = require("stoker.internal.augment.draw")
local errors = require("stoker.internal.base.errors")
local group = require("stoker.internal.augment.group")
local round = require("stoker.internal.augment.round")

local crops = {}

---@alias stoker.Size integer|integer[]|fun(ctx: table): integer|integer[]

local floor, max = math.floor, math.max

local SIZE = { "size" }
local INTERPOLATION = { "interpolation", one_of = arguments.FILTERS, default = "bilinear" }
local FILL = { "fill", default = 0 }
local PADDING_MODE = { "padding_mode", one_of = arguments.BORDERS, default = "constant" }

local RESIZED_CROP_TRIES = 10

---@param given table<string, any>
---@param name string
---@return stoker.internal.Step pad
---@return table options for the `pad` method
local function padding_step(given, name)
  local sides = type(given.padding) == "number" and { given.padding } or given.padding
  if type(sides) ~= "table" or (#sides ~= 1 and #sides ~= 2 and #sides ~= 4) then
    check.fail(sides, name .. ": padding", "a number, { x, y } or { left, top, right, bottom }")
  end
  for i = 1, #sides do
    check.integer(sides[i], name .. ": padding", 0)
  end
  local left, top = sides[1], sides[2] or sides[1]
  local right, bottom = sides[3] or left, sides[4] or top
  local options = { fill = arguments.per_channel(given.fill, name .. ": fill"), mode = given.padding_mode }
  local function pad(values)
    if left + top + right + bottom > 0 then
      group.move(values, "pad", left, top, right, bottom, options)
    end
  end
  return pad, options
end

---@param width integer
---@param height integer
---@param short integer what the shorter side becomes
---@param longest integer?
---@return integer width, integer height
local function scaled_size(width, height, short, longest)
  local long = floor(short * max(width, height) / math.min(width, height))
  if longest and long > longest then
    short, long = max(1, floor(longest * short / long)), longest
  end
  if width <= height then
    return short, long
  end
  return long, short
end

---Scales the shorter side to `size`, or the picture to `{ height, width }`.
---@param size stoker.Size|table?
---@param ... any interpolation, max_size
---@return stoker.Transform
function crops.Resize(size, ...)
  local given = arguments.read("Resize", { SIZE, INTERPOLATION, { "max_size", type = "integer", min = 1 } }, size, ...)
  local sides, filter, longest = arguments.size(given.size, "Resize"), given.interpolation, given.max_size
  if longest and type(given.size) == "table" and #given.size == 2 then
    errors.raise("Resize: max_size needs a size of one number, the shorter side")
  end
  return group.transform(function(values, ctx)
    local width, height = group.size(values, "Resize")
    local h, w = sides(ctx)
    if not w then
      w, h = scaled_size(width, height, h, longest)
    end
    if w ~= width or h ~= height then
      group.move(values, "resize", w, h, filter)
    end
  end)
end

---@param padding integer|integer[]|table all sides, `{ x, y }` or `{ left, top, right, bottom }`
---@param ... any fill, padding_mode
---@return stoker.Transform
function crops.Pad(padding, ...)
  local pad = padding_step(arguments.read("Pad", { { "padding" }, FILL, PADDING_MODE }, padding, ...), "Pad")
  return group.transform(function(values)
    group.size(values, "Pad")
    pad(values)
  end)
end

---A picture that is too small is padded with zeros.
---@param size stoker.Size|table?
---@param ... nil
---@return stoker.Transform
function crops.CenterCrop(size, ...)
  local sides = arguments.crop_size(arguments.read("CenterCrop", { SIZE }, size, ...).size, "CenterCrop")
  return group.transform(function(values, ctx)
    local width, height = group.size(values, "CenterCrop")
    local w, h = sides(ctx)
    if w > width or h > height then
      local across, down = max(w - width, 0), max(h - height, 0)
      group.move(values, "pad", floor(across / 2), floor(down / 2), math.ceil(across / 2), math.ceil(down / 2))
      width, height = width + across, height + down
    end
    group.move(values, "crop", round((width - w) / 2), round((height - h) / 2), w, h)
  end)
end

---@param size stoker.Size|table?
---@param ... any padding, pad_if_needed, fill, padding_mode
---@return stoker.Transform
function crops.RandomCrop(size, ...)
  local parameters = { SIZE, { "padding", default = 0 }, { "pad_if_needed", type = "boolean" }, FILL, PADDING_MODE }
  local given = arguments.read("RandomCrop", parameters, size, ...)
  local sides, pad_if_needed = arguments.crop_size(given.size, "RandomCrop"), given.pad_if_needed
  local pad, options = padding_step(given, "RandomCrop")
  return group.transform(function(values, ctx)
    group.size(values, "RandomCrop") -- Before padding, so that an error gives the sizes that the user knows.
    pad(values)
    local width, height = group.size(values, "RandomCrop")
    local w, h = sides(ctx)
    if pad_if_needed and (w > width or h > height) then
      local across, down = max(w - width, 0), max(h - height, 0)
      group.move(values, "pad", across, down, across, down, options)
      width, height = width + 2 * across, height + 2 * down
    end
    arguments.check_fits("RandomCrop", w, h, width, height)
    local top = draw.up_to(height - h)
    group.move(values, "crop", draw.up_to(width - w), top, w, h)
  end)
end

---Crops a random part of the area with a random aspect ratio, then resizes it.
---@param size stoker.Size|table?
---@param ... any scale, ratio, interpolation
---@return stoker.Transform
function crops.RandomResizedCrop(size, ...)
  local name = "RandomResizedCrop"
  local parameters =
    { SIZE, { "scale", default = { 0.08, 1 } }, { "ratio", default = { 3 / 4, 4 / 3 } }, INTERPOLATION }
  local given = arguments.read(name, parameters, size, ...)
  local sides, filter = arguments.crop_size(given.size, name), given.interpolation
  local smallest, largest = arguments.range(given.scale, name .. ": scale", 0)
  local narrowest, widest = arguments.range(given.ratio, name .. ": ratio", 1e-6, 1e6)
  local log_narrowest, log_widest = math.log(narrowest), math.log(widest)

  local function choose(width, height)
    for _ = 1, RESIZED_CROP_TRIES do
      local area = width * height * draw.uniform(smallest, largest)
      local ratio = math.exp(draw.uniform(log_narrowest, log_widest))
      local w, h = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
      if w >= 1 and w <= width and h >= 1 and h <= height then
        local top = draw.up_to(height - h)
        return draw.up_to(width - w), top, w, h
      end
    end
    local w, h = width, height
    if width / height < narrowest then
      h = max(1, round(width / narrowest))
    elseif width / height > widest then
      w = max(1, round(height * widest))
    end
    return floor((width - w) / 2), floor((height - h) / 2), w, h
  end

  return group.transform(function(values, ctx)
    local w, h = sides(ctx)
    group.move(values, "crop", choose(group.size(values, name)))
    group.move(values, "resize", w, h, filter)
  end)
end

---@param value any
---@param w integer
---@param h integer
---@param flip string? the method that gives five more
---@return any[]
local function views(value, w, h, flip)
  local right, bottom = value:width() - w, value:height() - h
  local list = {
    value:crop(0, 0, w, h),
    value:crop(right, 0, w, h),
    value:crop(0, bottom, w, h),
    value:crop(right, bottom, w, h),
    value:crop(round(right / 2), round(bottom / 2), w, h),
  }
  return flip and table.move(views(value[flip](value), w, h), 1, 5, 6, list) or list
end

---@param name string
---@param size any
---@param flip string?
---@return stoker.Transform
local function fixed_crops(name, size, flip)
  local sides = arguments.crop_size(size, name)
  local function step(values, ctx)
    local w, h = sides(ctx)
    arguments.check_fits(name, w, h, group.size(values, name))
    group.map(values, views, w, h, flip)
  end
  -- Not `group.transform`: values become lists, so later transforms must find them anew.
  return function(value, ctx)
    return group.run(step, value, ctx)
  end
end

---Each spatial value becomes a list: top left, top right, bottom left, bottom right, centre.
---@param size stoker.Size|table?
---@param ... nil
---@return stoker.Transform
function crops.FiveCrop(size, ...)
  return fixed_crops("FiveCrop", arguments.read("FiveCrop", { SIZE }, size, ...).size)
end

---Each spatial value becomes a list: its five crops, then the five of its mirror image.
---@param size stoker.Size|table?
---@param ... any vertical_flip
---@return stoker.Transform
function crops.TenCrop(size, ...)
  local given = arguments.read("TenCrop", { SIZE, { "vertical_flip", type = "boolean" } }, size, ...)
  return fixed_crops("TenCrop", given.size, given.vertical_flip and "vflip" or "hflip")
end

return crops
