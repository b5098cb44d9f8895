-- The dataset script that runs a dataset object written for Torch7.

local check = require("stoker.internal.base.check")
local random = require("stoker.internal.base.random")
local tensor = require("stoker.internal.values.tensor")

local Torch7Dataset = {}

local KEYS = { "input", "mask", "rho", "flow", "trimap" }
local IS_ONE_PLANE = { mask = true, rho = true, trimap = true }

-- Each worker has its own.
---@type any, any
local torch, dataset

---Torch7 raises errors and starts collections through the coroutine that last called it here, and the
---loader's coroutines are short-lived.
local function begin_torch_work()
  torch.updatethreadlocals()
  torch.manualSeed(random.integer(0, 2 ^ 32 - 1))
end

---@param options { module: string, serialized: string, size: integer, in_trimap: boolean? }
function Torch7Dataset:init(options)
  self.options = options
end

---@return integer
function Torch7Dataset:size()
  return self.options.size
end

---Sets a worker up as Torch7's own loader does. The dataset applies its preprocessing itself.
function Torch7Dataset:preprocess()
  torch = require("torch")
  begin_torch_work()
  require(self.options.module)
  torch.setnumthreads(1)
  dataset = torch.deserialize(self.options.serialized)
  self.options.serialized = nil
  rawset(_G, "dataset", dataset)
  rawset(_G, "preprocess", dataset.preprocess and dataset:preprocess())
end

---@param value any
---@param key string
---@return stoker.Tensor
local function adopt(value, key)
  if not (torch.isTensor(value) and value:nElement() > 0) then
    check.fail(value, ("the sample's %s"):format(key), "a torch tensor that is not empty")
  end
  local shape = value:size():totable()
  if IS_ONE_PLANE[key] and #shape == 3 and shape[1] == 1 then
    table.remove(shape, 1)
  end
  local floats = value:float():contiguous()
  return tensor.wrap(floats:data(), "float32", shape, { owner = floats })
end

---@param i integer
---@return table
function Torch7Dataset:get(i)
  begin_torch_work()
  local given, sample = check.type(dataset:get(i), self.options.module .. ": what get returns", "table"), {}
  for _, key in ipairs(KEYS) do
    if key ~= "trimap" or self.options.in_trimap then
      sample[key] = adopt(given[key], key)
    end
  end
  return sample
end

return Torch7Dataset
