-- Wrote what a user might have stored with this release, once, when it was recorded.

local files = require("spec.support.files")
local releases = require("spec.releases.support.releases")
local stoker = require("stoker")

local folder = ...
local stored = folder .. "/stored/"

local function store_shards()
  local photos = files.temporary_folder()
  for i = 1, 36 do
    local picture = stoker.synthetic.texture(4 + i % 5, 8 - i % 4, i)
    files.write(("%s/train/%s/%02d.png"):format(photos, i % 3 == 0 and "cat" or "dog", i), picture:encode("png"))
  end
  files.shell_in(".", ("bin/stoker pack %s --output %sshards --shard-megabytes 0.018"):format(photos, stored))
end

local function store_index()
  local scratch = files.temporary_folder()
  -- A shard that has only just changed is not indexed for the cache.
  files.shell_in(".", ("cp %sshards/*.tar %s && sleep 2.2"):format(stored, scratch))
  stoker.tar.open(scratch, { index_cache = scratch .. "/cache" })
  files.shell_in(".", ("cp %s/cache/tar-*.v2 %star.v2"):format(scratch, stored))
end

local function store_disk_cache()
  local cache, name = files.temporary_folder(), nil
  dofile(folder .. "/scripts/served.lua")(cache, function(endpoint, url)
    name = dofile(folder .. "/scripts/moving.lua").segment_name(endpoint, url)
  end)
  files.write(stored .. "objects.v1/ledger", files.read(cache .. "/objects.v1/ledger"))
  files.write(stored .. "objects.v1/picture.segment", files.read(cache .. "/objects.v1/" .. name))
end

local function store_states()
  local orders = dofile(folder .. "/scripts/orders.lua")
  local function state_after_a_batch(name, resume)
    local loader = orders[name](resume)
    loader:run({ epoch = 2 })()
    local state = loader:state()
    loader:close()
    return state
  end
  for name in pairs(orders) do
    -- Those follow a change in the number of ranks.
    local earlier = name:find("_regrouped") and state_after_a_batch((name:gsub("regrouped", "of_ranks"))) or nil
    files.write(stored .. "states/" .. name .. ".txt", releases.as_lua(state_after_a_batch(name, earlier)))
  end
end

files.remove(stored)
store_shards()
store_index()
store_disk_cache()
store_states()
