-- MNIST and Fashion-MNIST: grey images from 0 to 1, without augmentation.

local stoker = require("stoker")

local Mnist = { accepts = stoker.mnist.accepts(), fields = { target = { dtype = "int64" } } }

---@param options table
---@param split string
function Mnist:init(options, split)
  self.images, self.labels, self.classes = stoker.mnist.load(split, options)
end

---@return integer
function Mnist:size()
  return #self.labels
end

---@return stoker.Tensor
function Mnist:fingerprint()
  return self.images
end

---@param i integer
---@return integer width, integer height
function Mnist:image_size(i)
  return self.images[i]:size(2), self.images[i]:size(1)
end

---@param i integer
---@return table
function Mnist:get(i)
  return { input = stoker.image.from(self.images[i]):float(), target = self.labels[i] }
end

return Mnist
