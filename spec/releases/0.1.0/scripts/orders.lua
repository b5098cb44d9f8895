-- Loader settings that decide the order of scripts/numbers.lua, by name.

local stoker = require("stoker")

local weights = {}
for i = 1, 23 do
  weights[i] = i % 4
end

return {
  shuffled = {},
  unshuffled = { shuffle = false, limit = 18, drop_last = true },
  strided = { rank = 1, world_size = 2, distributed = false },
  regrouped = { world_size = 1 },
  contiguous = { rank = 1, world_size = 2, shard = "contiguous" },
  uneven = { rank = 1, world_size = 2, even_shards = false },
  iterations = { iterations = 12, start_iteration = 2 },
  aspect = { group_by_aspect = true },
  aspect_ratios = { group_by_aspect = { 0.6, 1.2 } },
  multiscale = { multiscale = { sizes = { 32, 64, 96 }, step = 2, first = 64 } },
  balanced = { sampler = "class_balanced" },
  balanced_once = { sampler = stoker.samplers.class_balanced(weights, { count = 17, replacement = false }) },
  weighted = { sampler = stoker.samplers.weighted(weights) },
  weighted_once = { sampler = stoker.samplers.weighted(weights, { count = 15, replacement = false }) },
  own_sampler = {
    sampler = function(epoch)
      return { 9, epoch, 3, 3, 20, 21, 22, 23, 1, 8, 7 }
    end,
  },
}
