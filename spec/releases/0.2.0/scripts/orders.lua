-- Loaders whose orders and saved states are held, by name. Each is made by a function of the state to resume.

local stoker = require("stoker")

local FOLDER, OLD = "spec/releases/0.2.0/", "spec/releases/0.1.0/inputs/"
local BUCKETS = { { 4, 8 }, { 6, 6 }, { height = 8, width = 4 } }

local function zipped()
  return {
    init = function(self)
      self.index = stoker.zip.open(FOLDER .. "inputs/samples.zip")
    end,
    size = function(self)
      return self.index.count
    end,
    fingerprint = function(self)
      return stoker.zip.fingerprint(self.index)
    end,
    get = function(self, i)
      return { caption = (stoker.zip.read(self.index, i, "txt")) }
    end,
  }
end

local SHARDS = { root = FOLDER .. "stored/shards", size = 2, normalize = false }

local orders = {}

-- A state knows its dataset by a fingerprint, which each of the last ones takes in another way.
for name, settings in pairs({
  shuffled = {},
  window = { shuffle_window = 2 },
  window_of_ranks = { shuffle_window = 2, rank = 1, world_size = 2 },
  window_regrouped = { shuffle_window = 2, rank = 2, world_size = 3 },
  window_by_aspect = { shuffle_window = 3, group_by_aspect = true },
  buckets = { buckets = BUCKETS },
  buckets_in_order = { buckets = BUCKETS, shuffle = false },
  buckets_of_ranks = { buckets = BUCKETS, rank = 1, world_size = 2 },
  buckets_regrouped = { buckets = BUCKETS },
  buckets_in_windows = { buckets = BUCKETS, shuffle_window = 2, rank = 0, world_size = 2 },
  whole_batches = { shard = "batches", rank = 1, world_size = 2 },
  even_steps = { even_shards = false, even_steps = true, limit = 25, rank = 1, world_size = 2 },
  even_epochs = { even_epochs = true, group_by_aspect = true, rank = 1, world_size = 2 },
  shards = { dataset = "shards", options = SHARDS, shuffle_window = 2, buckets = BUCKETS },
  zip = { dataset = zipped },
  imagefolder = { dataset = "imagefolder", options = { root = OLD .. "photos", size = 2, allow_empty = true } },
  mnist = { dataset = "mnist", options = { root = OLD .. "mnist" }, batch_size = 1 },
  lists = { dataset = "spec/releases/0.1.0/scripts/numbers.lua" },
}) do
  orders[name] = function(resume)
    settings.dataset, settings.resume = settings.dataset or FOLDER .. "scripts/numbers.lua", resume
    settings.batch_size, settings.seed, settings.threads = settings.batch_size or 4, 7, 0
    return stoker.loader(settings)
  end
end

return orders
