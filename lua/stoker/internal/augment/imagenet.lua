-- The ImageNet recipe, for any dataset of photographs.

local arguments = require("stoker.internal.augment.arguments")
local check = require("stoker.internal.base.check")
local color = require("stoker.internal.augment.color")
local combine = require("stoker.internal.augment.combine")
local conversions = require("stoker.internal.augment.conversions")
local crops = require("stoker.internal.augment.crops")
local descriptions = require("stoker.internal.augment.descriptions")
local pairs = require("stoker.internal.base.traversal").pairs
local policies = require("stoker.internal.augment.policies")
local resnet = require("stoker.internal.augment.resnet")
local schema = require("stoker.internal.base.schema")
local sizes = require("stoker.internal.augment.sizes")
local splits = require("stoker.internal.base.splits")
local tables = require("stoker.internal.base.tables")
local transform = require("stoker.internal.augment.transform")
local warps = require("stoker.internal.augment.warps")

---@class stoker.imagenet
local imagenet = {}

imagenet.mean = { 0.485, 0.456, 0.406 }
imagenet.std = { 0.229, 0.224, 0.225 }

local RULES = {
  size = { type = "integer", default = 224, min = 1, help = "the side of the square crop" },
  recipe = {
    one_of = { "torchvision", "opencv", "torch7" },
    default = "torchvision",
    help = "whose steps to follow",
  },
  normalize = { type = "boolean", default = true, help = "false leaves the images as uint8" },
}

---These are kept apart from the options, since a script may have its own by the same names.
imagenet.variations = {
  interpolation = { one_of = arguments.interpolation("bilinear").one_of, help = "a filter in place of the recipe's" },
  augment = {
    type = "string|table",
    holds = "transforms",
    help = "for training: a policy such as TrivialAugmentWide or rand-m9-mstd0.5-inc1, or steps as plain data",
  },
}
for _, rule in pairs(tables.merged(RULES, imagenet.variations)) do
  rule.for_preprocess = true
end

local FILTERS = { torchvision = "bilinear", opencv = "opencv_bicubic", torch7 = "torch7_bicubic" }

---The recipe's first step, which under `buckets` must not stretch the picture to the batch's shape.
---@param usual stoker.Transform
---@param is_training boolean
---@param filter stoker.Filter
---@return stoker.Transform
local function following_shape(usual, is_training, filter)
  local function make(height, width)
    if is_training then
      local ratios = { 3 / 4 * width / height, 4 / 3 * width / height }
      return crops.RandomResizedCrop({ height, width }, { ratio = ratios, interpolation = filter })
    end
    return sizes.ResizeToCover({ math.floor(height * 256 / 224), math.floor(width * 256 / 224) }, filter)
  end
  local for_side, for_shape, sides = transform.action(usual, ""), {}, arguments.crop_size(nil, "imagenet.recipe")
  return transform.new(function(sample, ctx)
    if type(ctx and ctx.size) ~= "table" then
      return for_side(sample, ctx)
    end
    local width, height = sides(ctx)
    local key = height * 2 ^ 26 + width
    for_shape[key] = for_shape[key] or transform.action(make(height, width), "")
    for_shape[key](sample, ctx)
  end)
end

-- Each policy goes by its own name, and by that which torchvision's training script gives it.
local POLICIES = {
  augmix = { name = "AugMix" },
  autoaugment = { name = "AutoAugment" },
  cifar10 = { name = "AutoAugment", policy = "cifar10" },
  imagenet = { name = "AutoAugment" },
  ra = { name = "RandAugment" },
  randaugment = { name = "RandAugment" },
  svhn = { name = "AutoAugment", policy = "svhn" },
  tawide = { name = "TrivialAugmentWide" },
  trivialaugment = { name = "TrivialAugmentWide" },
  trivialaugmentwide = { name = "TrivialAugmentWide" },
}

---@param augment string|table
---@param filter stoker.Filter the recipe's
---@return stoker.Transform
local function augmentation(augment, filter)
  if type(augment) == "table" then
    return descriptions.build(augment)
  end
  local step = POLICIES[augment:lower():gsub("[-_]", "")]
  if step then
    return descriptions.build(tables.merged(step, { interpolation = filter }))
  elseif not (augment .. "-"):find("^rand%-") then
    local names = '"AugMix", "AutoAugment", "RandAugment", "TrivialAugmentWide"'
    check.fail(augment, "augment", names .. ', a string such as "rand-m9-mstd0.5-inc1", or steps as plain data')
  end
  local mean_color = {} -- As timm's training script fills.
  for channel, mean in ipairs(imagenet.mean) do
    mean_color[channel] = math.floor(255 * mean + 0.5)
  end
  return policies.RandAugment(augment, { interpolation = filter, fill = mean_color })
end

---Rules for a script's `accepts`: its own, and those of the recipe.
---@param own table<string, stoker.Rule>?
---@return table<string, stoker.Rule>
function imagenet.accepts(own)
  return tables.merged(RULES, check.type(own or {}, "imagenet.accepts: the rules", "table"))
end

---The transform for a split: a random crop and mirror for training, else a centre crop.
---@param split string
---@param options table? those of `accepts`; other keys are the script's own, and are passed over
---@param variations { interpolation: stoker.Filter?, augment: string|table? }?
---@return stoker.Transform
function imagenet.recipe(split, options, variations)
  check.type(split, "imagenet.recipe: the split", "string")
  local given = schema.pick(options, RULES, "imagenet.recipe")
  local varied = schema.apply(variations, imagenet.variations, "imagenet.recipe")
  local filter = varied.interpolation or FILTERS[given.recipe]
  local augment = varied.augment and augmentation(varied.augment, filter)

  local function size(ctx)
    return ctx and ctx.size or given.size
  end
  local function size_before_crop(ctx)
    return math.floor(size(ctx) * 256 / 224)
  end

  local is_training, is_torch7 = splits.is_training(split), given.recipe == "torch7"
  local policy = is_training and augment or nil
  local scale, centre = is_torch7 and resnet.Scale or sizes.Resize, is_torch7 and resnet.CenterCrop or crops.CenterCrop
  local steps
  if is_training then
    local crop = given.recipe == "torchvision" and crops.RandomResizedCrop(size, { interpolation = filter })
      or crops.RandomSizedCrop(size, filter, { scale(size, filter), centre(size) })
    steps = { crop, warps.RandomHorizontalFlip() }
  else
    steps = { scale(size_before_crop, filter), centre(size) }
  end
  steps[1] = following_shape(steps[1], is_training, filter)
  if is_torch7 then -- It works in floats, so nothing is rounded or clamped unless what follows wants bytes.
    table.insert(steps, 1, color.ToTensor())
    steps[#steps + 1] = is_training and combine.Compose({ color.ColorJitter(0.4, 0.4, 0.4), color.Lighting() }) or nil
    steps[#steps + 1] = (policy or not given.normalize) and conversions.ConvertImageDtype("uint8") or nil
  end
  steps[#steps + 1] = policy
  if given.normalize then
    steps[#steps + 1] = color.Normalize(imagenet.mean, imagenet.std)
  end
  return combine.Compose(steps)
end

return imagenet
