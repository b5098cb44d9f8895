-- Transforms with torchvision's names, defaults and distributions.
--
-- Each constructor checks its arguments and returns a plain function(value, ctx). Arguments come in
-- torchvision's order, and a last table may give any of them by name.

local color = require("stoker.internal.augment.color")
local combine = require("stoker.internal.augment.combine")
local conversions = require("stoker.internal.augment.conversions")
local crops = require("stoker.internal.augment.crops")
local degrade = require("stoker.internal.augment.degrade")
local erasing = require("stoker.internal.augment.erasing")
local mixing = require("stoker.internal.augment.mixing")
local objects = require("stoker.internal.augment.objects")
local policies = require("stoker.internal.augment.policies")
local scales = require("stoker.internal.augment.scales")
local sizes = require("stoker.internal.augment.sizes")
local tones = require("stoker.internal.augment.tones")
local transform = require("stoker.internal.augment.transform")
local views = require("stoker.internal.augment.views")
local warps = require("stoker.internal.augment.warps")

---@class stoker.transforms
local transforms = {
  Compose = combine.Compose,
  Joint = transform.Joint,
  On = combine.On,
  RandomApply = combine.RandomApply,
  RandomChoice = combine.RandomChoice,
  RandomOrder = combine.RandomOrder,

  CenterCrop = crops.CenterCrop,
  FiveCrop = views.FiveCrop,
  Letterbox = sizes.Letterbox,
  Pad = sizes.Pad,
  RandomCrop = crops.RandomCrop,
  CropAround = crops.CropAround,
  RandomResizedCrop = crops.RandomResizedCrop,
  Resize = sizes.Resize,
  ResizeToCover = sizes.ResizeToCover,
  TenCrop = views.TenCrop,

  RandomResize = scales.RandomResize,
  RandomShortestSize = scales.RandomShortestSize,
  RandomZoomOut = scales.RandomZoomOut,
  ScaleJitter = scales.ScaleJitter,

  ElasticTransform = warps.ElasticTransform,
  RandomAffine = warps.RandomAffine,
  RandomHorizontalFlip = warps.RandomHorizontalFlip,
  RandomPerspective = warps.RandomPerspective,
  RandomRotation = warps.RandomRotation,
  RandomVerticalFlip = warps.RandomVerticalFlip,

  ColorJitter = color.ColorJitter,
  GaussianBlur = color.GaussianBlur,
  GaussianNoise = color.GaussianNoise,
  Grayscale = color.Grayscale,
  JPEG = color.JPEG,
  Lighting = color.Lighting,
  Normalize = color.Normalize,
  RandomChannelPermutation = color.RandomChannelPermutation,
  RandomGrayscale = color.RandomGrayscale,
  RandomPhotometricDistort = color.RandomPhotometricDistort,
  ToTensor = color.ToTensor,
  UniformNoise = color.UniformNoise,

  ClampBoundingBoxes = objects.ClampBoundingBoxes,
  ClampKeyPoints = objects.ClampKeyPoints,
  ConvertBoundingBoxFormat = objects.ConvertBoundingBoxFormat,
  RandomIoUCrop = objects.RandomIoUCrop,
  SanitizeBoundingBoxes = objects.SanitizeBoundingBoxes,
  SanitizeKeyPoints = objects.SanitizeKeyPoints,
  SetClampingMode = objects.SetClampingMode,

  RandomAdjustSharpness = tones.RandomAdjustSharpness,
  RandomAutocontrast = tones.RandomAutocontrast,
  RandomEqualize = tones.RandomEqualize,
  RandomInvert = tones.RandomInvert,
  RandomPosterize = tones.RandomPosterize,
  RandomSolarize = tones.RandomSolarize,

  RandomErasing = erasing.RandomErasing,

  RandomBlur = degrade.RandomBlur,
  RandomGaussianNoise = degrade.RandomGaussianNoise,
  RandomPoissonNoise = degrade.RandomPoissonNoise,

  AugMix = policies.AugMix,
  AutoAugment = policies.AutoAugment,
  RandAugment = policies.RandAugment,
  TrivialAugmentWide = policies.TrivialAugmentWide,

  CutMix = mixing.CutMix,
  MixUp = mixing.MixUp,
  MixUpOrCutMix = mixing.MixUpOrCutMix,

  ConvertImageDtype = conversions.ConvertImageDtype,
  Identity = conversions.Identity,
  Lambda = conversions.Lambda,
  LinearTransformation = conversions.LinearTransformation,
  RGB = conversions.RGB,
  ToDtype = conversions.ToDtype,
  UniformTemporalSubsample = conversions.UniformTemporalSubsample,
}

return transforms
