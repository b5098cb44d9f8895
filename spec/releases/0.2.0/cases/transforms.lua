-- A batch for each of scripts/steps.lua, for each transform that mixes a batch, and for steps given as plain data.

local folder = ...
local first_batch = dofile("spec/releases/0.1.0/scripts/first_batch.lua")

local cases = {}

local function add(name, options, settings)
  cases[name] = function()
    options.folder = folder
    settings.dataset, settings.options = folder .. "/scripts/scene.lua", options
    settings.batch_size, settings.seed, settings.threads = 4, 7, 0
    return first_batch(settings)
  end
end

for name, step in pairs(dofile(folder .. "/scripts/steps.lua")) do
  local fields = {}
  for key in step.keys:gmatch("%S+") do
    fields[key] = key ~= "labels" and key ~= "target" and { collate = "pad" } or nil
  end
  add(name, { step = name, keys = step.keys }, { fields = fields })
end

local SMALL, PAIRED = { name = "CenterCrop", size = { 4, 6 } }, { name = "MixUpOrCutMix", num_classes = 3 }

local function with(step, more)
  for key, value in pairs(step) do
    more[key] = value
  end
  return more
end

for name, postprocess in pairs({
  MixUp = { name = "MixUp", num_classes = 3 },
  CutMix = { name = "CutMix", num_classes = 3 },
  MixUpOrCutMix = PAIRED,
  ["MixUp or CutMix, with arguments"] = {
    name = "RandomOrder",
    transforms = {
      { name = "MixUp", alpha = 0.4, num_classes = 4, labels_getter = "target", label_smoothing = 0.1, label_base = 0 },
      { name = "CutMix", alpha = 3, num_classes = 4, labels_getter = "target", label_smoothing = 0.2, label_base = 0 },
    },
  },
  ["MixUpOrCutMix, for each sample"] = with(PAIRED, { mixup_alpha = 0.8, cutmix_alpha = 2, mode = "elem", prob = 0.9 }),
  ["MixUpOrCutMix, for each pair"] = with(PAIRED, { cutmix_minmax = { 0.3, 0.8 }, mode = "pair", switch_prob = 0.9 }),
  ["MixUpOrCutMix, uncorrected"] = with(PAIRED, { mixup_alpha = 0, cutmix_alpha = 1, correct_lam = false }),
}) do
  add(name, { keys = "image target" }, { transform = SMALL, postprocess = postprocess })
end

add("steps as plain data", { keys = "image trimap" }, {
  transform = {
    { name = "RandomResizedCrop", size = 5, scale = { 0.5, 1 } },
    { name = "RandomApply", transforms = { { name = "Grayscale", num_output_channels = 3 } }, p = 0.6 },
    { name = "RandomChoice", transforms = { { name = "Identity" }, { name = "RandomVerticalFlip" } }, p = { 1, 3 } },
    { name = "On", keys = "image", transform = { name = "Normalize", mean = 0.45, std = 0.225 } },
  },
})

return cases
