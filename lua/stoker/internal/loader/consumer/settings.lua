-- The keys that stoker.loader takes.

local cpus = require("stoker.internal.loader.consumer.cpus")
local descriptions = require("stoker.internal.augment.descriptions")
local errors = require("stoker.internal.base.errors")
local network = require("stoker.internal.loader.consumer.network")
local order = require("stoker.internal.loader.order")
local pairs = require("stoker.internal.base.traversal").pairs
local schema = require("stoker.internal.base.schema")
local tables = require("stoker.internal.base.tables")
local torch7 = require("stoker.internal.values.tensor.torch7")

local settings = {}

local LEAST_PREFETCH = 3
local SAMPLES_AHEAD_PER_THREAD = 4
local CHANGEABLE =
  { "distributed", "even_epochs", "even_shards", "even_steps", "pin_memory", "rank", "resume", "shard", "world_size" }

---@type table<string, stoker.Rule>
settings.rules = {
  dataset = { type = "path|function|table", required = true },
  split = { type = "string", default = "train", help = "which part of the dataset" },
  options = { type = "table", help = "the dataset's own options" },
  threads = { type = "integer", min = 0, max = 4096, help = "workers, by default one a CPU; 0 runs on the caller" },
  prefetch = { type = "integer", min = 1, max = 2 ^ 16, help = "batches to make ahead" },
  transform = { type = "table", help = "steps as plain data, in place of the script's preprocess" },
  postprocess = { type = "table", help = "steps that mix a batch, in place of the script's postprocess" },
  fields = { type = "table", help = "how keys are collated, over the script's own rules" },
  dtype = { one_of = { "float32", "float16", "bfloat16", "uint8" }, help = "the type of image batches" },
  tensors = { one_of = { "stoker", "torch7" }, default = "stoker", help = "whose tensors a batch holds" },
  channels_last = { type = "boolean", default = false, help = "store images as height x width x channels" },
  size_divisible = { type = "integer", min = 0, max = 2 ^ 16, help = "pad images to the largest, and to a multiple" },
  on_error = { one_of = { "raise", "skip", "substitute" }, default = "raise", help = "what to do about bad data" },
  max_errors = { type = "integer", min = 0, help = "raise once more samples than this have been bad" },
  timeout = { type = "number", min = 0.001, help = "raise if one sample takes more seconds than this" },
  cache_bytes = { type = "number", min = 0, max = 2 ^ 53, default = 0, help = "RAM for keeping decoded images" },
  marks_bytes = { type = "number", min = 0, max = 2 ^ 53, default = 2 ^ 30, help = "RAM for places in JPEG files" },
  fetch_bytes = { type = "number", min = 0, max = 2 ^ 53, default = 2 ^ 31, help = "RAM for fetching URLs ahead" },
  disk_cache = { type = "table", help = "keep remote data on disk: {path = FOLDER, bytes = BUDGET}" },
  fast_decode = { type = "boolean", default = false, help = "decode large JPEG files at a reduced size" },
  strict_decode = { type = "boolean", default = false, help = "read each picture to its end, and refuse any damage" },
  pin_memory = { type = "boolean", default = false, help = "page-lock batches for CUDA" },
}
for key, rule in pairs(order.rules) do
  settings.rules[key] = rule
end

---A checked copy, with defaults.
---@param given stoker.LoaderSettings
---@return table<string, any>
function settings.resolve(given)
  local resolved = schema.apply(given, settings.rules, "loader")
  if resolved.max_errors and resolved.on_error == "raise" then
    errors.raise('loader: max_errors needs on_error = "skip" or "substitute"')
  end
  if resolved.tensors == "torch7" then
    torch7.load('loader: tensors = "torch7"')
  end
  if resolved.transform then
    descriptions.build(resolved.transform) -- So that a mistake shows before `init` has run.
  end
  if resolved.postprocess then
    descriptions.build_for_batches(resolved.postprocess)
  end
  resolved.disk_cache = resolved.disk_cache and network.check_disk_cache(resolved.disk_cache)
  resolved.threads = resolved.threads or cpus.usable()
  resolved.prefetch = resolved.prefetch
    or math.max(LEAST_PREFETCH, math.ceil(SAMPLES_AHEAD_PER_THREAD * resolved.threads / resolved.batch_size))
  return resolved
end

---A checked copy of resolved settings, in which those that a live loader can change take these values.
---@param resolved table<string, any>
---@param changes table<string, any>
---@return table<string, any>
function settings.changed(resolved, changes)
  local rules, result = {}, tables.merged(resolved)
  for _, name in ipairs(CHANGEABLE) do
    rules[name] = settings.rules[name]
  end
  schema.apply(changes, rules, "rearrange")
  result.resume = nil
  return tables.merged(result, changes)
end

return settings
