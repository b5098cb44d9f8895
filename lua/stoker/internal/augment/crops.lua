-- Transforms that choose one part of a picture.

local arguments = require("stoker.internal.augment.arguments")
local combine = require("stoker.internal.augment.combine")
local define = require("stoker.internal.augment.catalogue").define
local draw = require("stoker.internal.augment.draw")
local errors = require("stoker.internal.base.errors")
local sizes = require("stoker.internal.augment.sizes")
local transform = require("stoker.internal.augment.transform")

local crops = {}

local floor, max, round, sqrt = math.floor, math.max, draw.round, math.sqrt
local SIZE = arguments.SIZE
local TRIES = 10

---A picture that is too small is padded with zeros.
---@type fun(size: stoker.Size|table?): stoker.Transform
crops.CenterCrop = define("CenterCrop", { SIZE }, function(given)
  local sides = arguments.crop_size(given.size, "CenterCrop")
  return transform.geometric("CenterCrop", function(sample, width, height, ctx)
    local w, h = sides(ctx)
    sizes.pad_evenly(sample, max(w - width, 0), max(h - height, 0))
    sample:move("crop", round(max(width - w, 0) / 2), round(max(height - h, 0) / 2), w, h)
  end)
end)

---Any place for a crop of w x h. The row is drawn first.
---@type fun(width: integer, height: integer, w: integer, h: integer): integer, integer, integer, integer
local function anywhere(width, height, w, h)
  local top = draw.up_to(height - h)
  return draw.up_to(width - w), top, w, h
end

---The sample's only mask, or the one with this dotted name.
---@param sample stoker.internal.Sample
---@param key string?
---@param what string
---@param preferred string? the name to take among several
---@return stoker.Mask
local function labels_of(sample, key, what, preferred)
  local layout, found, rival, remark = assert(sample.layout), nil, nil, ""
  for _, at in ipairs(layout.spatial) do
    if layout[at].kind.name == "mask" then
      if (key or preferred) and layout[at].name == (key or preferred) then
        return sample[at]
      end
      found, rival = found or at, found and at
    elseif layout[at].kind.name == "mask_clip" then
      remark = (', and "%s" is a clip of them'):format(layout[at].name)
    end
  end
  if key or not found then
    errors.raise("%s needs a mask%s in the sample%s", what, key and (' named "%s"'):format(key) or "", remark)
  elseif rival then
    local message = '%s: "%s" and "%s" are both masks, so say by mask_key which to look at'
    errors.raise(message, what, layout[found].name, layout[rival].name)
  end
  return sample[found]
end

---mmsegmentation's test of a crop: that no class has `cat_max_ratio` of its labelled pixels. Nil if any crop will do.
---@param given table<string, any>
---@return (fun(sample: stoker.internal.Sample, x: integer, y: integer, w: integer, h: integer): boolean)?
local function mixture_test(given)
  local most, ignored, key = given.cat_max_ratio, given.ignore_index, given.mask_key and tostring(given.mask_key)
  if not most and (key or ignored ~= 255) then
    errors.raise("RandomCrop: %s has no effect without cat_max_ratio", key and "mask_key" or "ignore_index")
  elseif not most or most == 1 then
    return nil
  end
  return function(sample, x, y, w, h)
    local counts, labels = labels_of(sample, key, "RandomCrop: cat_max_ratio"):crop(x, y, w, h):histogram()
    local largest, total = 0, 0
    for _, label in ipairs(labels) do
      if label ~= ignored then
        largest, total = max(largest, counts[label]), total + counts[label]
      end
    end
    return total > 0 and largest / total < most
  end
end

---@type fun(size: stoker.Size|table?, ...: any): stoker.Transform
crops.RandomCrop = define("RandomCrop", {
  SIZE,
  { "padding" },
  arguments.flag("pad_if_needed"),
  arguments.FILL,
  arguments.PADDING_MODE,
  { "cat_max_ratio", type = "number", min = 0, max = 1 },
  { "ignore_index", type = "number", default = 255 },
  { "mask_key", type = "string|integer" },
}, function(given)
  local fill, is_mixed = arguments.fill(given.fill, "RandomCrop"), mixture_test(given)
  local sides, pad = arguments.crop_size(given.size, "RandomCrop"), sizes.padding(given, "RandomCrop")
  return transform.geometric("RandomCrop", function(sample, _, _, ctx)
    pad(sample)
    local width, height = sample:size()
    local w, h = sides(ctx)
    if given.pad_if_needed and (w > width or h > height) then
      local across, down = max(w - width, 0), max(h - height, 0)
      sample:move("pad", across, down, across, down, fill, given.padding_mode)
      width, height = width + 2 * across, height + 2 * down
    end
    sample:check_fits(w, h, width, height)
    local x, y = anywhere(width, height, w, h)
    if is_mixed then
      for _ = 1, TRIES do
        if is_mixed(sample, x, y, w, h) then
          break
        end
        x, y = anywhere(width, height, w, h)
      end
    end
    sample:move("crop", x, y, w, h)
  end)
end)

---A crop centred on a random pixel with a label, which by default is a trimap's unknown.
---@type fun(size: stoker.Size|table?, ...: any): stoker.Transform
crops.CropAround = define("CropAround", {
  SIZE,
  { "mask_key", type = "string|integer" },
  { "label", type = "number", default = 1 },
  { "min_pixels", type = "integer", min = 1, default = 1 },
  { "fallback", one_of = { "shifted", "anywhere" }, default = "shifted" },
}, function(given, name)
  local sides, key, label =
    arguments.crop_size(given.size, name), given.mask_key and tostring(given.mask_key), given.label
  return transform.geometric(name, function(sample, width, height, ctx)
    local w, h = sides(ctx)
    sample:check_fits(w, h, width, height)
    local labels, left, top = labels_of(sample, key, name, "trimap"):compute(), floor(w / 2), floor(h / 2)
    local centres, x, y = labels:crop(left, top, width - w + 1, height - h + 1), nil, nil
    if given.min_pixels == 1 or (centres:histogram()[label] or 0) >= given.min_pixels then
      x, y = centres:random_pixel(label)
    end
    if not x and given.fallback == "shifted" then
      x, y = labels:random_pixel(label)
      x, y = x and math.min(max(x - left, 0), width - w), y and math.min(max(y - top, 0), height - h)
    end
    if not x then
      x, y = anywhere(width, height, w, h)
    end
    sample:move("crop", x, y, w, h)
  end)
end)

---A transform that crops where `choose` says, and resizes that.
---@param name string
---@param given { size: any, interpolation: stoker.Filter }
---@param choose fun(width: integer, height: integer): integer?, integer?, integer?, integer? x, y, width and height
---@param otherwise stoker.internal.Action? for when it gives nothing
---@return stoker.Transform
local function resized_crop(name, given, choose, otherwise)
  local sides, filter = arguments.crop_size(given.size, name), arguments.filter(given)
  return transform.geometric(name, function(sample, width, height, ctx)
    local w, h = sides(ctx)
    local x, y, crop_width, crop_height = choose(width, height)
    if otherwise and not x then
      return otherwise(sample, ctx)
    end
    sample:move("crop", x, y, crop_width, crop_height)
    sample:move("resize", w, h, filter)
  end)
end

---The first of a few random shapes that fits in the picture, if any does.
---@param width integer
---@param height integer
---@param draw_shape fun(area: integer): integer, integer
---@return integer? w, integer? h
local function shape_within(width, height, draw_shape)
  for _ = 1, TRIES do
    local w, h = draw_shape(width * height)
    if w >= 1 and w <= width and h >= 1 and h <= height then
      return w, h
    end
  end
end

---Crops a random part of the area with a random aspect ratio, then resizes it.
---@type fun(size: stoker.Size|table?, ...: any): stoker.Transform
crops.RandomResizedCrop = define("RandomResizedCrop", {
  SIZE,
  { "scale", default = { 0.08, 1 } },
  { "ratio", default = { 3 / 4, 4 / 3 } },
  arguments.interpolation("bilinear"),
  arguments.ANTIALIAS,
}, function(given, name)
  local smallest, largest = arguments.range(given.scale, name .. ": scale", 0)
  local narrowest, widest = arguments.range(given.ratio, name .. ": ratio", 1e-6, 1e6)
  local log_narrowest, log_widest = math.log(narrowest), math.log(widest)

  local function draw_shape(whole)
    local area, ratio = whole * draw.uniform(smallest, largest), math.exp(draw.uniform(log_narrowest, log_widest))
    return round(sqrt(area * ratio)), round(sqrt(area / ratio))
  end

  return resized_crop(name, given, function(width, height)
    local w, h = shape_within(width, height, draw_shape)
    if w and h then
      return anywhere(width, height, w, h)
    end
    w = width / height > widest and max(1, round(height * widest)) or width
    h = width / height < narrowest and max(1, round(width / narrowest)) or height
    return floor((width - w) / 2), floor((height - h) / 2), w, h
  end)
end)

---The random sized crop of cvtransforms and fb.resnet.torch, which draws and falls back unlike torchvision's.
---@param size stoker.Size
---@param filter stoker.Filter
---@param fallback stoker.Transform[] for when no shape fits
---@return stoker.Transform
function crops.RandomSizedCrop(size, filter, fallback)
  local function draw_shape(whole)
    local area, ratio = whole * draw.uniform(0.08, 1), draw.uniform(3 / 4, 4 / 3)
    local w, h = round(sqrt(area * ratio)), round(sqrt(area / ratio))
    if draw.chance(0.5) then
      return h, w
    end
    return w, h
  end

  local function choose(width, height)
    local w, h = shape_within(width, height, draw_shape)
    return w and draw.up_to(width - w), h and draw.up_to(height - h), w, h
  end

  local centre = transform.action(combine.Compose(fallback), "")
  return resized_crop("imagenet.recipe", { size = size, interpolation = filter }, choose, centre)
end

-- Top and left, in quarters of the slack.
-- stylua: ignore
local FIXED_OFFSETS = {
  { 0, 0 }, { 0, 4 }, { 4, 0 }, { 4, 4 }, { 2, 2 },
  { 0, 2 }, { 4, 2 }, { 2, 0 }, { 2, 4 },
  { 1, 1 }, { 1, 3 }, { 3, 1 }, { 3, 3 },
}
local CORNERS_AND_CENTRE = 5

---The crop of temporal segment networks: one of a few shapes at one of a few places, resized.
---@param size stoker.Size|table?
---@param ... any scale_ratios, max_distort, fix_crop, more_fix_crop, interpolation
---@return stoker.Transform
function crops.MultiScaleCrop(size, ...)
  local name = "MultiScaleCrop"
  local given = arguments.read(name, {
    SIZE,
    { "scale_ratios", default = { 1, 0.875, 0.75, 0.66 } },
    { "max_distort", type = "integer", min = 0, default = 1 },
    { "fix_crop", type = "boolean", default = true },
    { "more_fix_crop", type = "boolean", default = true },
    arguments.interpolation("opencv_bilinear"),
  }, size, ...)
  local ratios, shapes = arguments.numbers(given.scale_ratios, name .. ": scale_ratios", 1e-3, 1), {}
  for i = 1, #ratios do
    for j = max(1, i - given.max_distort), math.min(#ratios, i + given.max_distort) do
      shapes[#shapes + 1] = { height = ratios[i], width = ratios[j] }
    end
  end
  local places = given.more_fix_crop and #FIXED_OFFSETS or CORNERS_AND_CENTRE

  return resized_crop(name, given, function(width, height)
    local shape, short = shapes[1 + draw.up_to(#shapes - 1)], math.min(width, height)
    local w, h = max(1, floor(short * shape.width)), max(1, floor(short * shape.height))
    if not given.fix_crop then
      return anywhere(width, height, w, h)
    end
    local quarters = FIXED_OFFSETS[1 + draw.up_to(places - 1)]
    return quarters[2] * floor((width - w) / 4), quarters[1] * floor((height - h) / 4), w, h
  end)
end

return crops
