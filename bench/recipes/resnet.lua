local contenders = require("bench.frame.contenders")
local data = require("bench.frame.data")
local settings = require("bench.frame.settings")

local BATCH_SIZE, TITLE = 32, "fb.resnet.torch's recipe"

local root = data.epoch_folder("resnet", 256, function(folder, count)
  data.link_classes(folder .. "/train", data.photos(), count)
  data.link_classes(folder .. "/val", data.photos(), BATCH_SIZE)
end)

data.warm(root)

if not settings.resnet_program then
  local options = { root = root, recipe = "torch7", index_cache = false }
  local ours = contenders.stoker({ dataset = "imagefolder", options = options, batch_size = BATCH_SIZE })
  return { { title = TITLE, ours = ours, peers = {} } }
end

---@param name string
---@param module string
---@param program string?
---@return bench.Contender
local function switched_to(name, module, program)
  local opt = { dataset = "imagenet", data = root, gen = root, manualSeed = 1 }
  opt.nThreads, opt.batchSize = settings.threads, BATCH_SIZE
  return contenders.lua(name, "bench/peers/resnet_torch7.lua", { module = module, program = program, opt = opt })
end

local original = switched_to("its Torch7 loader", "dataloader", settings.resnet_program)
local bundled = switched_to("stoker", "stoker.dataloader.resnet")
local hosted = switched_to("stoker", "stoker.dataloader.resnet", settings.resnet_program)

return {
  { title = TITLE .. ", first epoch", ours = bundled, peers = { original }, figure = "first_rate" },
  { title = TITLE, ours = bundled, peers = { original } },
  { title = TITLE .. ", run from that program's modules", ours = hosted, peers = { original } },
}
