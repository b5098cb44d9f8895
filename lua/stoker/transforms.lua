-- Transforms with torchvision's names, defaults and distributions.
--
-- Each constructor checks its arguments and returns a plain function(value, ctx). Arguments come in
-- torchvision's order, and a last table may give any of them by name.

local color = require("stoker.internal.augment.color")
local combine = require("stoker.internal.augment.combine")
local crops = require("stoker.internal.augment.crops")
local geometry = require("stoker.internal.augment.warps")

---@alias stoker.Transform fun(value: any, ctx: table?): any

---@class stoker.transforms
local transforms = {
  Compose = combine.Compose,
  On = combine.On,
  RandomApply = combine.RandomApply,
  RandomChoice = combine.RandomChoice,
  RandomOrder = combine.RandomOrder,

  CenterCrop = crops.CenterCrop,
  FiveCrop = crops.FiveCrop,
  Pad = crops.Pad,
  RandomCrop = crops.RandomCrop,
  RandomResizedCrop = crops.RandomResizedCrop,
  Resize = crops.Resize,
  TenCrop = crops.TenCrop,

  RandomAffine = geometry.RandomAffine,
  RandomHorizontalFlip = geometry.RandomHorizontalFlip,
  RandomRotation = geometry.RandomRotation,
  RandomVerticalFlip = geometry.RandomVerticalFlip,

  ColorJitter = color.ColorJitter,
  GaussianBlur = color.GaussianBlur,
  GaussianNoise = color.GaussianNoise,
  Grayscale = color.Grayscale,
  Normalize = color.Normalize,
  RandomGrayscale = color.RandomGrayscale,
  ToTensor = color.ToTensor,
  UniformNoise = color.UniformNoise,
}

return transforms
