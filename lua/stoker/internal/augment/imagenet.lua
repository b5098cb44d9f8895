-- The ImageNet recipe, for any dataset of photographs.

local check = require("stoker.internal.base.check")
local color = require("stoker.internal.augment.color")
local combine = require("stoker.internal.augment.combine")
local crops = require("stoker.internal.augment.crops")
local group = require("stoker.internal.augment.group")
local random = require("stoker.internal.base.random")
local round = require("stoker.internal.augment.round")
local schema = require("stoker.internal.base.schema")
local splits = require("stoker.internal.base.splits")
local tables = require("stoker.internal.base.tables")
local warps = require("stoker.internal.augment.warps")

---@class stoker.imagenet
local imagenet = {}

imagenet.mean = { 0.485, 0.456, 0.406 }
imagenet.std = { 0.229, 0.224, 0.225 }

local RULES = {
  size = { type = "integer", default = 224, min = 1, help = "the side of the square crop" },
  recipe = { one_of = { "torchvision", "opencv" }, default = "torchvision", help = "whose crops and resampling" },
  normalize = { type = "boolean", default = true, help = "false leaves the images as uint8" },
}

local FILTERS = { torchvision = "bilinear", opencv = "opencv_bicubic" }
local CROP_TRIES = 10

---Rules for a script's `accepts`: its own, and those of the recipe.
---@param own table<string, stoker.Rule>?
---@return table<string, stoker.Rule>
function imagenet.accepts(own)
  return tables.merged(RULES, check.type(own or {}, "imagenet.accepts: the rules", "table"))
end

---The random sized crop of cvtransforms and fb.resnet.torch, which draws and falls back unlike torchvision's.
---@param size fun(ctx: table?): integer
---@return stoker.Transform
local function random_sized_crop(size)
  local filter = FILTERS.opencv
  local fall_back = assert(group.step_of(combine.Compose({ crops.Resize(size, filter), crops.CenterCrop(size) })))
  return group.transform(function(values, ctx)
    local width, height = group.size(values, "imagenet.recipe")
    for _ = 1, CROP_TRIES do
      local area, ratio = width * height * random.uniform(0.08, 1), random.uniform(3 / 4, 4 / 3)
      local w, h = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
      if random.chance(0.5) then
        w, h = h, w
      end
      if w >= 1 and w <= width and h >= 1 and h <= height then
        group.move(values, "crop", random.integer(0, width - w), random.integer(0, height - h), w, h)
        group.move(values, "resize", size(ctx), size(ctx), filter)
        return
      end
    end
    fall_back(values, ctx)
  end)
end

---The transform for a split: a random crop and mirror for training, else a centre crop.
---@param split string
---@param options table? `size`, `recipe` and `normalize`; other keys are the script's own, and are passed over
---@return stoker.Transform
function imagenet.recipe(split, options)
  check.type(split, "imagenet.recipe: the split", "string")
  local given = schema.pick(options, RULES, "imagenet.recipe")

  local function size(ctx)
    return ctx and ctx.size or given.size
  end
  local function size_before_crop(ctx)
    return math.floor(size(ctx) * 256 / 224)
  end

  local steps
  if splits.is_training(split) then
    local crop = given.recipe == "opencv" and random_sized_crop(size) or crops.RandomResizedCrop(size)
    steps = { crop, warps.RandomHorizontalFlip() }
  else
    steps = { crops.Resize(size_before_crop, FILTERS[given.recipe]), crops.CenterCrop(size) }
  end
  if given.normalize then
    steps[#steps + 1] = color.Normalize(imagenet.mean, imagenet.std)
  end
  return combine.Compose(steps)
end

return imagenet
