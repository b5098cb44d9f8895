-- The loader interface of Torch7 training programs such as TOM-Net, over stoker.loader.

local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local methods = require("stoker.internal.base.methods")
local new_loader = require("stoker.internal.loader.consumer")
local source = require("stoker.internal.hosts.torch7.source")
local to_torch7 = require("stoker.internal.loader.consumer.torch7")
local torch7 = require("stoker.internal.base.torch7")

---@class stoker.DataLoader
---@field seed integer the one in use, also when it was picked
---@field package _settings table<string, any> those of `_loader`
---@field package _loader stoker.Loader? until closed
---@field package _size integer
---@field package _epoch integer
local DataLoader = {}
DataLoader.__index = DataLoader

local FIELDS = {
  mask = { rename = "masks" },
  rho = { rename = "rhos" },
  flow = { rename = "flows" },
  trimap = { rename = "trimaps" },
}

---@param opt table
---@param split string
---@return stoker.internal.Torch7Source
local function find_source(opt, split)
  local module, path, is_for_torch7 = source.find_module(opt)
  if is_for_torch7 then
    local is_made, dataset = pcall(require(module), opt, split)
    if not is_made then
      local is_resnet = type(dataset) == "string" and package.searchpath("datasets/init", package.path)
      error(is_resnet and dataset .. "\n(for fb.resnet.torch, use stoker.dataloader.resnet)" or dataset, 0)
    end
    return source.of_object(dataset, module, opt, { script = "stoker.internal.hosts.torch7.dataset" })
  end
  local is_matting = not path and opt.dataset == "TOMDataset"
  local found = is_matting and source.of_script("matting", opt, { filter = "torch7" })
    or source.of_script(path or opt.dataset, opt)
  if opt.tenCrop and not found.options.tenCrop then
    errors.raise(
      "DataLoader.create: opt.tenCrop would have no effect on %s; for fb.resnet.torch, use stoker.dataloader.resnet",
      check.show(opt.dataset)
    )
  end
  return found
end

---@param opt table
---@param split string
---@param seed integer
---@return stoker.DataLoader
local function open(opt, split, seed)
  local settings = find_source(opt, split) --[[@as table]]
  settings.split, settings.shuffle, settings.fields = split, split ~= "val", FIELDS
  settings.seed, settings.batch_size = seed, math.floor(opt.batchSize)
  local loader = new_loader(settings)
  local self = { seed = seed, _settings = settings, _loader = loader, _size = loader:size(), _epoch = 0 }
  return setmetatable(self, DataLoader)
end

---The number of samples.
---@return integer
function DataLoader:size()
  return self._size
end

---The number of batches, despite its name.
---@return integer
function DataLoader:batch_size()
  return math.ceil(self._size / self._settings.batch_size)
end

---A stoker loader's order is fixed when it is made, so another order takes another loader.
---@param self stoker.DataLoader
---@param shuffle boolean
---@param limit integer?
local function arrange(self, shuffle, limit)
  local settings = self._settings
  if not self._loader or settings.shuffle ~= shuffle or settings.limit ~= limit then
    self:close()
    settings.shuffle, settings.limit = shuffle, limit
    self._loader = new_loader(settings)
  end
end

---Begins the next epoch.
---@param split string? "val" keeps the samples in order; anything else shuffles them
---@param max_number number? if positive, only the first that many samples are used
---@return fun(): integer?, table?
function DataLoader:run(split, max_number)
  max_number = check.number(max_number or 0, "run: the most samples", nil, math.huge)
  arrange(
    self,
    split ~= "val",
    max_number > 0 and max_number < self._size and math.max(1, math.floor(max_number)) or nil
  )
  self._epoch = self._epoch + 1
  local next_batch = self._loader:run({ epoch = self._epoch })

  local function iterator()
    local n, batch = next_batch()
    return n, n and torch7.find() and to_torch7(batch, "float32") or batch
  end
  jit.off(iterator) -- A trace would keep it, and so a dropped loader's threads, alive.
  return iterator
end

---Stops the workers. A later `run` starts them again.
function DataLoader:close()
  if self._loader then
    self._loader:close()
    self._loader = nil
  end
end

methods.guard(DataLoader, "a loader")

---@param opt table the program's settings
---@return stoker.DataLoader train
---@return stoker.DataLoader val
function DataLoader.create(opt)
  local seed = source.check(opt)
  return open(opt, "train", seed), open(opt, "val", seed)
end

return DataLoader
