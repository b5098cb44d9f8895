-- Each setting of stoker.loader, its methods, and the Torch7 interface.

local stoker = require("stoker")

local folder = ...
local first_batch = dofile(folder .. "/scripts/first_batch.lua")

local NUMBERS = folder .. "/scripts/numbers.lua"

local cases = {}

local function whole_run(loader, options)
  local run = { size = loader:size(), batches = loader:batches(), iterations = loader:iterations() }
  for n, batch, info in loader:run(options) do
    run[#run + 1] = { n = n, batch = batch, about = info }
  end
  loader:close()
  return run
end

for order in pairs(dofile(folder .. "/scripts/orders.lua")) do
  cases["order, " .. order] = function()
    return whole_run(dofile(folder .. "/scripts/ordered_loader.lua")(folder, order))
  end
end

cases["defaults"] = function()
  return whole_run(stoker.loader({ dataset = NUMBERS, limit = 5 }), { epoch = 3 })
end

for _, on_error in ipairs({ "raise", "skip", "substitute" }) do
  cases["on_error, " .. on_error] = function()
    local settings =
      { dataset = NUMBERS, options = { bad = 2 }, split = "val", limit = 6, batch_size = 3, timeout = 600 }
    settings.on_error, settings.max_errors = on_error, on_error ~= "raise" and 1 or nil
    local loader = stoker.loader(settings)
    local ran, run = pcall(whole_run, loader)
    loader:close()
    return ran and run
  end
end

cases["stats"] = function()
  local loader = stoker.loader({ dataset = NUMBERS, batch_size = 8, threads = 1, cache_bytes = 1e6 })
  for _, batch in loader:run() do
    stoker.release(batch)
  end
  local stats, types = loader:stats(), {}
  loader:close()
  for name, seconds in pairs(stats.seconds) do
    types[name] = type(seconds)
  end
  stats.seconds, stats.summary = types, type(stats.summary)
  return stats
end

for name, settings in pairs({
  ["float16, channels last"] = { dtype = "float16", channels_last = true, pin_memory = false },
  ["bfloat16"] = { dtype = "bfloat16", prefetch = 2 },
  ["float32, padded"] = {
    dtype = "float32",
    size_divisible = 4,
    fields = { mask = { collate = "pad", pad_value = 9 } },
  },
  ["uint8, by rules"] = {
    dtype = "uint8",
    fields = {
      mask = { dtype = "int32", collate = "stack", preview = "mask" },
      clip = { collate = "concat" },
      boxes = { collate = "list" },
    },
  },
}) do
  cases["collation, " .. name] = function()
    settings.dataset, settings.options = folder .. "/scripts/spatial.lua", { folder = folder }
    settings.batch_size, settings.threads = 2, 0
    return first_batch(settings)
  end
end

cases["fast_decode"] = function()
  local options = { root = folder .. "/inputs/photos", size = 6 }
  return first_batch({ dataset = "imagefolder", split = "val", options = options, fast_decode = true, batch_size = 2 })
end

cases["the Torch7 interface"] = function()
  local train, val = require("stoker.dataloader").create({
    dataset = "TOMDataset",
    batchSize = 2,
    nThreads = 1,
    manualSeed = 7,
    in_trimap = true,
    data_dir = folder .. "/inputs/glass",
    scale_w = 14,
    scale_h = 12,
    crop_w = 10,
    crop_h = 8,
  })
  local _, batch = train:run("train", 4)()
  local counts = { train:size(), train:batch_size(), train.seed, val:size() }
  train:close()
  val:close()
  return { batch = batch, info = { kinds = {} }, levels = { input = 1 / 255, rhos = 1 / 255 }, also = counts }
end

return cases
