-- How well shuffle_window mixes shards that are sorted by class: the mean number of classes in a step.

local stoker = require("stoker")

local CLASS_SIZE, BATCH_SIZE = 1280, 256

local function sorted_shards()
  local Script = {}
  function Script.size()
    return 1024 * 1250
  end
  function Script.shard_sizes()
    local sizes = {}
    for shard = 1, 1024 do
      sizes[shard] = 1250
    end
    return sizes
  end
  function Script.get(_, i)
    return { index = i }
  end
  return Script
end

---@param window integer?
---@param world_size integer
---@return number
local function classes_in_a_step(window, world_size)
  local seen, total = {}, 0
  for rank = 0, world_size - 1 do
    local loader = stoker.loader({
      dataset = sorted_shards,
      batch_size = BATCH_SIZE,
      shuffle_window = window,
      rank = rank,
      world_size = world_size,
      threads = 1,
    })
    for step, _, info in loader:run() do
      seen[step] = seen[step] or {}
      for _, index in ipairs(info.indices) do
        local class = math.ceil(index / CLASS_SIZE)
        total, seen[step][class] = total + (seen[step][class] and 0 or 1), true
      end
    end
    loader:close()
  end
  return total / #seen
end

print("| `shuffle_window` | on 1 rank | on 8 ranks together |\n|---|---|---|")
for _, window in ipairs({ 1, 4, 16, 64, 128, false }) do
  local alone, together = classes_in_a_step(window or nil, 1), classes_in_a_step(window or nil, 8)
  print(("| %s | %.0f | %.0f |"):format(window or "a full shuffle", alone, together))
end
