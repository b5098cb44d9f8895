-- The new settings and methods of stoker.loader.

local stoker = require("stoker")

local folder = ...
local batches, first_batch =
  dofile(folder .. "/scripts/batches.lua"), dofile("spec/releases/0.1.0/scripts/first_batch.lua")

local NUMBERS = folder .. "/scripts/numbers.lua"

local cases = {}

for name, open in pairs(dofile(folder .. "/scripts/orders.lua")) do
  cases["order, " .. name] = function()
    local loader = open()
    local result = { count = loader:batches(), batches = batches(loader) }
    loader:close()
    return result
  end
end

cases["a run after some batches, and a sample"] = function()
  local loader = stoker.loader({ dataset = NUMBERS, batch_size = 8, seed = 7, threads = 2 })
  local result = { loader:sample(5), loader:sample(5, { epoch = 2 }), batches(loader, { epoch = 2, after = 2 }) }
  loader:close()
  return result
end

cases["allow_changed_dataset"] = function()
  local settings = { dataset = NUMBERS, options = { edition = 2 }, batch_size = 4, seed = 7, threads = 0 }
  settings.resume = dofile(folder .. "/stored/states/shuffled.txt")
  local is_accepted_unasked = pcall(stoker.loader, settings)
  settings.allow_changed_dataset = true
  return { is_accepted_unasked, first_batch(settings) }
end

cases["scripts without a file"] = function()
  local step = 3
  local function script()
    return {
      size = function()
        return 2
      end,
      get = function(_, i)
        return { value = i * step }
      end,
    }
  end
  local text = "return { size = function() return 2 end, get = function(_, i) return { value = -i } end }"
  return {
    first_batch({ dataset = script, batch_size = 2, threads = 1 }),
    first_batch({ dataset = { source = text, name = "negatives" }, batch_size = 2, threads = 1, tensors = "stoker" }),
  }
end

cases["buckets, for pictures"] = function()
  local options = { root = folder .. "/stored/shards" }
  local settings =
    { dataset = "shards", options = options, buckets = { { 3, 5 }, { 5, 3 } }, batch_size = 2, threads = 1 }
  local training = first_batch(settings)
  settings.split, options.root = "val", options.root .. "/train-000000.tar"
  return { training, first_batch(settings) }
end

cases["stats"] = function()
  local options = { root = folder .. "/inputs/export", format = "yolo", classes = 2, size = 32, augment = false }
  options.bad_labels = "skip"
  local settings = { dataset = "detection", options = options, threads = 0, batch_size = 2 }
  settings.strict_decode, settings.marks_bytes, settings.fetch_bytes = true, 1e6, 1e6
  local loader = stoker.loader(settings)
  batches(loader)
  local stats, marks = loader:stats(), {}
  loader:close()
  for name, count in pairs(stats.marks) do
    marks[name] = type(count)
  end
  return { stats.images, marks, stats.left_out[1].file, type(stats.left_out[1].cause), type(stats.warnings[1]) }
end

return cases
