-- Schedules without a loader, and their batches in the notation of the reference: counting from 0.

local order = require("stoker.internal.loader.order")
local schema = require("stoker.internal.base.schema")

local schedules = {}

---@param size integer
---@param given table? the loader's settings, and `ratios`, each sample's height over its width, and `shard_sizes`
function schedules.new(size, given)
  local settings, ratios = {}, given and given.ratios
  for key, value in pairs(given or {}) do
    settings[key] = value
  end
  settings.ratios, settings.shard_sizes, settings.split = nil, nil, nil
  settings = schema.apply(settings, order.rules, "loader")
  settings.split = given and given.split or "val"
  return order.new(settings, {
    size = size,
    dataset = {
      image_size = ratios and function() end,
      shard_sizes = given and given.shard_sizes and function()
        return given.shard_sizes
      end,
    },
    fingerprint = function()
      return "the same"
    end,
    image_sizes = function(first, last)
      local sizes = {}
      for i = first, last do
        sizes[i - first + 1] = { 1000, 1000 * ratios[i] }
      end
      return require("stoker").tensor.from(sizes, "int32")
    end,
  })
end

---The batches of the next run, or its first `most`.
function schedules.take(schedule, most, epoch)
  local run, batches = schedule:begin(epoch), {}
  for k = 1, math.min(run.count, most or math.huge) do
    batches[k] = run:batch(k)
    run:delivered(k)
  end
  if #batches == run.count then
    schedule:finish()
  end
  return batches
end

function schedules.show(batches)
  local shown = {}
  for k, batch in ipairs(batches) do
    local items = {}
    for i, index in ipairs(batch.indices) do
      items[i] = index - 1
    end
    local size = type(batch.size) == "table" and table.concat(batch.size, "x") or batch.size
    shown[k] = "[" .. table.concat(items, " ") .. "]" .. (size and "@" .. size or "")
  end
  return table.concat(shown, " ")
end

---A copy of `base` with the entries of `changes`.
function schedules.with(base, changes)
  local merged = {}
  for _, source in ipairs({ base, changes }) do
    for key, value in pairs(source) do
      merged[key] = value
    end
  end
  return merged
end

return schedules
