-- Opens what store.lua wrote.

local stoker = require("stoker")

local folder = ...
local cases = {}

local function indices(loader, options)
  local batches = {}
  for n, batch, info in loader:run(options) do
    batches[#batches + 1] =
      { n = n, epoch = info.epoch, indices = info.indices, size = info.size, draws = batch.draws.own }
  end
  return batches
end

for order in pairs(dofile(folder .. "/scripts/orders.lua")) do
  cases["a state, " .. order] = function()
    local state = dofile(folder .. "/stored/states/" .. order .. ".txt")
    local loader = dofile(folder .. "/scripts/ordered_loader.lua")(folder, order, state)
    local rest = indices(loader)
    local following = order ~= "iterations" and indices(loader) or nil
    loader:close()
    return { rest = rest, following = following }
  end
end

cases["shards, whole"] = function()
  local index, samples = stoker.tar.open(folder .. "/stored/shards", { index_cache = false }), {}
  for i = 1, index.count do
    local extensions = stoker.tar.extensions(index, i)
    samples[i] = {
      extensions = extensions,
      class = stoker.tar.read(index, i, "cls"),
      bytes = stoker.tensor.from_bytes((stoker.tar.read(index, i, { "jpg", "png" })), "uint8"):sum(),
      size = { stoker.tar.image(index, i):width(), stoker.tar.image(index, i):height() },
      place = { stoker.tar.locate(index, i) },
      has_png = stoker.tar.has(index, i, "png"),
    }
  end
  return { keys = index.keys, paths = index.paths, samples = samples }
end

cases["shards, by split and by pattern"] = function()
  local val = stoker.tar.open(folder .. "/stored/shards", { split = "val" })
  local options = { channels = 1, exif = false, depth = 8, name = "a" }
  local pattern = folder .. "/stored/shards/train-{000000..000001}.tar"
  return { val.keys, stoker.tar.image(val, 1, "jpg", options), stoker.tar.open({ pattern }).keys }
end

return cases
