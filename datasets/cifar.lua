-- CIFAR-10 and CIFAR-100, with the augmentation of wide residual networks.

local stoker = require("stoker")
local T = stoker.transforms

local Cifar = {
  accepts = stoker.cifar.accepts({
    augment = { type = "boolean", for_preprocess = true, help = "mirror, pad and crop; by default, in training" },
  }),
  fields = { target = { dtype = "int64" } },
}

local MEAN, STD = { 125.3 / 255, 123.0 / 255, 113.9 / 255 }, { 63.0 / 255, 62.1 / 255, 66.7 / 255 }

---@param options table
---@param split string
function Cifar:init(options, split)
  self.images, self.labels, self.classes = stoker.cifar.load(split, options)
  self.augmenting = options.augment or (options.augment == nil and stoker.is_training(split))
end

---@return integer
function Cifar:size()
  return #self.labels
end

---@return stoker.Tensor
function Cifar:fingerprint()
  return self.images
end

---@param i integer
---@return integer width, integer height
function Cifar:image_size(i)
  return self.images[i]:size(3), self.images[i]:size(2)
end

---@param i integer
---@return table
function Cifar:get(i)
  return { input = stoker.image.from(self.images[i]), target = self.labels[i] }
end

---@return stoker.Transform
function Cifar:preprocess()
  if not self.augmenting then
    return T.Normalize(MEAN, STD)
  end
  return T.Compose({
    T.RandomHorizontalFlip(),
    T.Pad(4, { padding_mode = "symmetric" }),
    T.RandomCrop(32),
    T.Normalize(MEAN, STD),
  })
end

return Cifar
