-- Transforms that change a picture's size without choosing a part of it: resizing and padding.

local arguments = require("stoker.internal.augment.arguments")
local check = require("stoker.internal.base.check")
local define = require("stoker.internal.augment.catalogue").define
local errors = require("stoker.internal.base.errors")
local misfit = require("stoker.internal.values.misfit")
local transform = require("stoker.internal.augment.transform")

local sizes = {}

---@alias stoker.Size integer|integer[]|fun(ctx: table): integer|integer[]

local floor, max = math.floor, math.max
local SIZE, FILL = arguments.SIZE, arguments.FILL

---@param width integer
---@param height integer
---@param short integer? what the shorter side becomes; without it, the longer becomes `longest`
---@param longest integer?
---@return integer width, integer height
function sizes.scaled(width, height, short, longest)
  local is_free = short == nil
  short = short or math.min(width, height)
  local long = floor(short * max(width, height) / math.min(width, height))
  if longest and (is_free or long > longest) then
    short, long = max(1, floor(longest * short / long)), longest
  end
  if width <= height then
    return short, long
  end
  return long, short
end

---Scales the shorter side to `size`, or the picture to `{ height, width }`, or else the longer side to `max_size`.
---@type fun(size: stoker.Size|table?, ...: any): stoker.Transform
sizes.Resize = define("Resize", {
  SIZE,
  arguments.interpolation("bilinear"),
  { "max_size", type = "integer", min = 1 },
  arguments.ANTIALIAS,
}, function(given)
  local sides, filter, longest = arguments.size(given.size, "Resize"), arguments.filter(given), given.max_size
  if longest and type(given.size) == "table" and #given.size == 2 then
    errors.raise("Resize: max_size needs a size of one number, the shorter side")
  end
  return transform.geometric("Resize", function(sample, width, height, ctx)
    local h, w
    if given.size or not longest or ctx and ctx.size then
      h, w = sides(ctx)
    end
    if not w then
      w, h = sizes.scaled(width, height, h, longest)
    elseif longest and not given.size then
      errors.raise("Resize: max_size needs a size of one number, but ctx.size is a height and a width")
    end
    if w ~= width or h ~= height then
      sample:move("resize", w, h, filter)
    end
  end)
end)

---@param given table<string, any> with padding, fill and padding_mode
---@param name string
---@return fun(sample: stoker.internal.Sample)
function sizes.padding(given, name)
  local sides = given.padding == nil and { 0 } or type(given.padding) == "number" and { given.padding } or given.padding
  if type(sides) ~= "table" or (#sides ~= 1 and #sides ~= 2 and #sides ~= 4) then
    check.fail(sides, name .. ": padding", "a number, { x, y } or { left, top, right, bottom }")
  end
  for i = 1, #arguments.no_names(sides, name .. ": padding") do
    check.integer(sides[i], name .. ": padding")
  end
  local left, top = sides[1], sides[2] or sides[1]
  local right, bottom = sides[3] or left, sides[4] or top
  local fill, mode = arguments.fill(given.fill, name), given.padding_mode
  local cut_left, cut_top = max(-left, 0), max(-top, 0)
  local cut_across, cut_down = cut_left + max(-right, 0), cut_top + max(-bottom, 0)
  left, top, right, bottom = max(left, 0), max(top, 0), max(right, 0), max(bottom, 0)
  return function(sample)
    if cut_across + cut_down > 0 then
      local width, height = sample:size()
      if cut_across >= width or cut_down >= height then
        local message = ("%s: the negative padding leaves nothing of %dx%d"):format(name, width, height)
        misfit.too_small(sample:_first_picture(), cut_across + 1, cut_down + 1, message)
      end
      sample:move("crop", cut_left, cut_top, width - cut_across, height - cut_down)
    end
    if left + top + right + bottom > 0 then
      sample:move("pad", left, top, right, bottom, fill, mode)
    end
  end
end

---`padding` is for all sides, or is `{ x, y }` or `{ left, top, right, bottom }`. A negative one crops.
---@type fun(padding: integer|table, ...: any): stoker.Transform
sizes.Pad = define("Pad", { { "padding", required = true }, FILL, arguments.PADDING_MODE }, function(given)
  return transform.geometric("Pad", sizes.padding(given, "Pad"))
end)

---Pads by so many columns and rows, with the odd pixel on the right and at the bottom.
---@param sample stoker.internal.Sample
---@param across integer
---@param down integer
---@param fill number|number[]?
function sizes.pad_evenly(sample, across, down, fill)
  if across + down > 0 then
    sample:move("pad", floor(across / 2), floor(down / 2), math.ceil(across / 2), math.ceil(down / 2), fill)
  end
end

---The largest size of the picture's shape that fits in w x h. Multiplying first keeps each side exact.
---@param width integer
---@param height integer
---@param w integer
---@param h integer
---@return integer width, integer height
function sizes.fitted(width, height, w, h)
  if w * height < h * width then
    return w, max(floor(w * height / width), 1)
  end
  return max(floor(h * width / height), 1), h
end

---Fits the picture in the middle of `size`, keeping its shape.
---@type fun(size: stoker.Size|table?, ...: any): stoker.Transform
sizes.Letterbox = define("Letterbox", { SIZE, FILL, arguments.interpolation("opencv_bilinear") }, function(given)
  local sides, fill = arguments.crop_size(given.size, "Letterbox"), arguments.fill(given.fill, "Letterbox")
  return transform.geometric("Letterbox", function(sample, width, height, ctx)
    local w, h = sides(ctx)
    local fitted_width, fitted_height = sizes.fitted(width, height, w, h)
    sample:move("resize", fitted_width, fitted_height, given.interpolation)
    sizes.pad_evenly(sample, w - fitted_width, h - fitted_height, fill)
  end)
end)

---Scales the picture, keeping its shape, to the smallest size out of which `size` can be cropped.
---@type fun(size: stoker.Size|table?, ...: any): stoker.Transform
sizes.ResizeToCover = define("ResizeToCover", { SIZE, arguments.interpolation("bilinear") }, function(given, name)
  local sides = arguments.crop_size(given.size, name)
  return transform.geometric(name, function(sample, width, height, ctx)
    local w, h = sides(ctx)
    w, h = max(w, floor(h * width / height + 0.5)), max(h, floor(w * height / width + 0.5))
    if w ~= width or h ~= height then
      sample:move("resize", w, h, given.interpolation)
    end
  end)
end)

return sizes
