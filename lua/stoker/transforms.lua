-- Transforms with torchvision's names, defaults and distributions.
--
-- Each constructor checks its arguments and returns a plain function(value, ctx). Arguments come in
-- torchvision's order, and a last table may give any of them by name.

local colour = require("stoker.internal.transforms.colour")
local combine = require("stoker.internal.transforms.combine")
local crops = require("stoker.internal.transforms.crops")
local geometry = require("stoker.internal.transforms.geometry")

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

  ColorJitter = colour.ColorJitter,
  GaussianBlur = colour.GaussianBlur,
  GaussianNoise = colour.GaussianNoise,
  Grayscale = colour.Grayscale,
  Normalize = colour.Normalize,
  RandomGrayscale = colour.RandomGrayscale,
  ToTensor = colour.ToTensor,
  UniformNoise = colour.UniformNoise,
}

return transforms
