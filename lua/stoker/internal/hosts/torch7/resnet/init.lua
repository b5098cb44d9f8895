-- The loader interface of fb.resnet.torch, over stoker.loader.

local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local methods = require("stoker.internal.base.methods")
local new_loader = require("stoker.internal.loader.consumer")
local source = require("stoker.internal.hosts.torch7.source")
local tables = require("stoker.internal.base.tables")
local torch7 = require("stoker.internal.values.tensor.torch7")

---@class stoker.internal.ResNetLoader
---@field seed integer the one in use, also when it was picked
---@field batchSize integer in samples, each of which may give several crops
---@field nCrops integer
---@field package _loader stoker.Loader
---@field package _dataset string
local DataLoader = {}
DataLoader.__index = DataLoader

local HERE = "stoker.internal.hosts.torch7.resnet."
local BUNDLED = { imagenet = HERE .. "imagenet", cifar10 = HERE .. "cifar", cifar100 = HERE .. "cifar" }
local INPUT_TYPES = { ["torch.CudaHalfTensor"] = "float16", ["torch.CudaDoubleTensor"] = "float64" }
local CROPS = 10

---@param opt table
---@param split string
---@return stoker.internal.Torch7Source
local function find_source(opt, split)
  local module, path, is_for_torch7 = source.find_module(opt)
  if not is_for_torch7 then
    return source.of_script(path or BUNDLED[opt.dataset] or opt.dataset, opt)
  end
  local dataset = require("datasets/init").create(opt, split)
  return source.of_object(dataset, module, opt, { script = HERE .. "dataset", shares_tensors = true })
end

---@param opt table
---@param split string
---@param seed integer
---@return stoker.internal.ResNetLoader
local function open(opt, split, seed)
  local crops = split == "val" and opt.tenCrop and CROPS or 1
  local self = { seed = seed, nCrops = crops, batchSize = math.floor(opt.batchSize / crops), _dataset = opt.dataset }
  self._loader = new_loader(tables.merged(find_source(opt, split), {
    split = split,
    seed = seed,
    batch_size = self.batchSize,
    tensors = "torch7",
    fields = { input = { dtype = INPUT_TYPES[opt.tensorType] or "float32" }, target = { dtype = "int32" } },
  }))
  return setmetatable(self, DataLoader)
end

---The number of batches.
---@return integer
function DataLoader:size()
  return math.ceil(self._loader:size() / self.batchSize)
end

---@param self stoker.internal.ResNetLoader
---@param input any N x 10 x C x H x W
---@return any input 10N x C x H x W
local function crops_as_samples(self, input)
  local sizes = input:size():totable()
  if #sizes ~= 5 or sizes[2] ~= self.nCrops then
    local message = "tenCrop: each input of %s must be 10xCxHxW, but is %s"
    errors.raise(message, check.show(self._dataset), table.concat(sizes, "x", 2))
  end
  return input:view(-1, unpack(sizes, 3))
end

---Begins the next epoch.
---@return fun(): integer?, table?
function DataLoader:run()
  local next_batch = self._loader:run()
  local function iterator()
    local n, batch = next_batch()
    if n and self.nCrops > 1 then
      batch.input = crops_as_samples(self, batch.input)
    end
    return n, batch
  end
  jit.off(iterator) -- A trace would keep it, and so a dropped loader's threads, alive.
  return iterator
end

---Stops the workers for good.
function DataLoader:close()
  self._loader:close()
end

methods.guard(DataLoader, "a loader")

---@param opt table the program's settings
---@return stoker.internal.ResNetLoader train
---@return stoker.internal.ResNetLoader val
function DataLoader.create(opt)
  local seed = source.check(opt)
  if opt.tenCrop then
    check.number(opt.batchSize, "DataLoader.create: with tenCrop, opt.batchSize", CROPS)
  end
  torch7.load("stoker.dataloader.resnet")
  return open(opt, "train", seed), open(opt, "val", seed)
end

return DataLoader
