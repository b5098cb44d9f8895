-- The dataset script that stands in for fb.resnet.torch's datasets/cifar10.lua and datasets/cifar100.lua.

local cifar = require("stoker.internal.read.cifar")
local color = require("stoker.internal.augment.color")
local combine = require("stoker.internal.augment.combine")
local crops = require("stoker.internal.augment.crops")
local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local image = require("stoker.internal.values.image")
local torch7 = require("stoker.internal.values.tensor.torch7")
local warps = require("stoker.internal.augment.warps")

local Cifar = {
  accepts = {
    dataset = { one_of = { "cifar10", "cifar100" }, required = true },
    data = { type = "string", default = "" },
    gen = { type = "path", default = "gen" },
    download = { type = "boolean", default = false },
  },
}

local VARIANTS = {
  cifar10 = { classes = 10, mean = { 125.3, 123.0, 113.9 }, std = { 63.0, 62.1, 66.7 } },
  cifar100 = { classes = 100, mean = { 129.3, 124.1, 112.4 }, std = { 68.2, 65.4, 70.4 } },
}

---@param path string the program's .t7 file
---@param split string
---@return stoker.Tensor images
---@return stoker.Tensor labels
local function read_cache(path, split)
  local torch = torch7.load("reading " .. path)
  local succeeded, whole = pcall(torch.load, path)
  local part = succeeded and type(whole) == "table" and whole[split]
  ---@type any, any
  local data, labels = type(part) == "table" and part.data, type(part) == "table" and part.labels
  if not (torch7.is(data) and torch7.is(labels) and data:dim() == 4 and data:size(1) == labels:nElement()) then
    errors.bad_data(path, succeeded and ("it lacks %s.data with a label for each"):format(split) or tostring(whole))
  end
  return torch7.from_torch7(data:byte()), torch7.from_torch7(labels:long():contiguous():view(-1))
end

---@param options table<string, any>
---@param split string
function Cifar:init(options, split)
  self.split, self.variant = split, VARIANTS[options.dataset]
  local cache = files.join(options.gen, options.dataset .. ".t7")
  if files.exists(cache) then
    self.images, self.labels = read_cache(cache, split)
  else
    local root = options.data ~= "" and options.data or options.gen
    self.images, self.labels =
      cifar.load(split, { root = root, variant = self.variant.classes, download = options.download })
  end
end

---@return integer
function Cifar:size()
  return #self.labels
end

---@param i integer
---@return table
function Cifar:get(i)
  return { input = image.from(self.images[i]), target = self.labels[i] }
end

---@param levels number[]
---@return number[]
local function out_of_one(levels)
  return { levels[1] / 255, levels[2] / 255, levels[3] / 255 }
end

---The padding comes after normalising, and so has the mean colour.
---@return stoker.Transform
function Cifar:preprocess()
  local normalize = color.Normalize(out_of_one(self.variant.mean), out_of_one(self.variant.std))
  if self.split == "val" then
    return normalize
  end
  return combine.Compose({ normalize, warps.RandomHorizontalFlip(), crops.RandomCrop(32, 4) })
end

return Cifar
