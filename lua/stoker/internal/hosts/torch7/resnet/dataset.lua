-- The dataset script that runs a dataset object written for fb.resnet.torch.

local Torch7Dataset = require("stoker.internal.hosts.torch7.dataset")
local check = require("stoker.internal.base.check")
local tables = require("stoker.internal.base.tables")

local ResNetDataset = tables.merged(Torch7Dataset)

---@param i integer
---@return table
function ResNetDataset:get(i)
  local given, preprocess = self:given(i), rawget(_G, "preprocess")
  local input = given.input
  if preprocess then
    input = preprocess(input)
  end
  return { input = self.checked(input, "input"), target = check.integer(given.target, "the sample's target") }
end

return ResNetDataset
