-- The dataset script that runs a dataset object written for Torch7, with samples as TOM-Net's loader takes them.

local check = require("stoker.internal.base.check")
local random = require("stoker.internal.base.random")
local torch7 = require("stoker.internal.base.torch7")

---@class stoker.internal.Torch7Dataset
local Torch7Dataset = {}

local KEYS = { "input", "mask", "rho", "flow", "trimap" }
local IS_ONE_PLANE = { mask = true, rho = true, trimap = true }

---@param options { module: string, serialized: string, tensors: any[], size: integer, in_trimap: boolean? }
function Torch7Dataset:init(options)
  self.options = options
end

---@return integer
function Torch7Dataset:size()
  return self.options.size
end

---Sets a worker up as Torch7's own loader does.
function Torch7Dataset:preprocess()
  local torch, options = require("torch"), self.options
  torch7.seed()
  random.uniform() -- That seed's number. Seeds keep their meaning only if math.random goes on from the next.
  require(options.module)
  local sent = torch.deserialize(options.serialized)
  for i, place in ipairs(sent.places) do
    rawset(place.holder, place.key, options.tensors[i])
  end
  self.dataset, options.serialized = sent.dataset, nil
  rawset(_G, "dataset", self.dataset)
  rawset(_G, "preprocess", self.dataset.preprocess and self.dataset:preprocess())
end

---What the object gives for a sample.
---@param i integer
---@return table
function Torch7Dataset:given(i)
  random.uniform() -- As in preprocess.
  return (check.type(self.dataset:get(i), self.options.module .. ": what get returns", "table"))
end

---@param value any
---@param key string
---@return any value
function Torch7Dataset.checked(value, key)
  if not (torch7.find().isTensor(value) and value:nElement() > 0) then
    check.fail(value, ("the sample's %s"):format(key), "a torch tensor that is not empty")
  end
  return value
end

---The object applies its preprocessing itself.
---@param i integer
---@return table
function Torch7Dataset:get(i)
  local given, sample = self:given(i), {}
  for _, key in ipairs(KEYS) do
    if key ~= "trimap" or self.options.in_trimap then
      local value = self.checked(given[key], key):float()
      sample[key] = IS_ONE_PLANE[key] and value:dim() == 3 and value:size(1) == 1 and value[1] or value
    end
  end
  return sample
end

return Torch7Dataset
