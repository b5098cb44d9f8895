-- Opens what store.lua wrote.

local files = require("spec.support.files")
local stoker = require("stoker")

local folder = ...
local batches, moving = dofile(folder .. "/scripts/batches.lua"), dofile(folder .. "/scripts/moving.lua")
local stored, tar = folder .. "/stored/", stoker.tar

local cases = {}

for name, open in pairs(dofile(folder .. "/scripts/orders.lua")) do
  cases["a state, " .. name] = function()
    local loader = open(dofile(stored .. "states/" .. name .. ".txt"))
    local result = { rest = batches(loader), following = batches(loader)[1] }
    loader:close()
    return result
  end
end

local function contents(index)
  local samples = {}
  for i = 1, index.count do
    local _, offset, size = tar.locate(index, i)
    samples[i] = { key = index.keys[i], extensions = tar.extensions(index, i), offset = offset, size = size }
  end
  return { samples = samples, shards = tar.shard_sizes(index) }
end

---A copy of the shards whose bytes are all zero, so that only a manifest or a cache can say what they held.
local function blank_shards()
  local copy = files.temporary_folder()
  for _, name in ipairs(stoker.files.list(stored .. "shards")) do
    local bytes = files.read(stored .. "shards/" .. name)
    files.write(copy .. "/" .. name, name:find("%.tar$") and ("\0"):rep(#bytes) or bytes)
  end
  return copy
end

cases["shards, by their manifest"] = function()
  local index, samples = tar.open(stored .. "shards", { index_cache = false, progress = false }), {}
  for i = 1, index.count, 5 do
    samples[#samples + 1] = { (tar.read(index, i, "cls")), tar.image(index, i), tar.image_size(index, i) }
  end
  return samples
end

cases["a manifest, version 1"] = function()
  return contents(tar.open(blank_shards(), { index_cache = false }))
end

cases["an index of shards, version 2"] = function()
  local shards, cache = blank_shards(), files.temporary_folder()
  moving.index(stored .. "tar.v2", shards, cache)
  return contents(tar.open(shards, { index_cache = cache, manifest = false }))
end

cases["a disk cache, version 1, with libcurl"] = function()
  local cache = files.temporary_folder()
  local result, network = dofile(folder .. "/scripts/served.lua")(cache, function(endpoint, url)
    local objects, name = cache .. "/objects.v1/", moving.segment_name(endpoint, url)
    files.write(objects .. "ledger", files.read(stored .. "objects.v1/ledger"))
    files.write(objects .. name, files.read(stored .. "objects.v1/picture.segment"))
  end)
  assert(network.reads > 0 and network.disk_cache_hits == network.reads, "the stored copy was not used")
  result.also = {}
  for name, value in pairs(network) do
    result.also[name] = type(value)
  end
  return result
end

return cases
