-- The dataset script that stands in for fb.resnet.torch's datasets/imagenet.lua.

local color = require("stoker.internal.augment.color")
local combine = require("stoker.internal.augment.combine")
local folders = require("stoker.internal.read.folders")
local image = require("stoker.internal.values.image")
local imagenet = require("stoker.internal.augment.imagenet")
local resnet = require("stoker.internal.augment.resnet")

local ImageNet = {
  accepts = {
    data = { type = "path", required = true },
    tenCrop = { type = "boolean", default = false },
  },
}

local DECODING = { exif = false } -- As Torch7 decodes.

---@param options table<string, any>
---@param split string
function ImageNet:init(options, split)
  self.split, self.has_ten_crops = split, options.tenCrop and split == "val"
  self.paths, self.labels = folders.scan_classes(options.data, { split = split, allow_empty = true })
end

---@return integer
function ImageNet:size()
  return #self.paths
end

---@param i integer
---@return table
function ImageNet:get(i)
  return { input = image.load(self.paths[i], DECODING), target = self.labels[i] }
end

---@param i integer
---@return string
function ImageNet:will_read(i)
  return self.paths[i]
end

---@return stoker.Transform
function ImageNet:preprocess()
  if not self.has_ten_crops then
    return imagenet.recipe(self.split, { recipe = "torch7" })
  end
  return combine.Compose({
    color.ToTensor(),
    resnet.Scale(256, "torch7_bicubic"),
    color.Normalize(imagenet.mean, imagenet.std),
    resnet.TenCrop(224),
  })
end

return ImageNet
