-- `stoker bench`: the rate of a loader whose consumer does nothing, and where its time goes.

local dataset = require("stoker.internal.tools.command.dataset")
local json_output = require("stoker.internal.tools.command.json_output")
local new_loader = require("stoker.internal.loader.consumer")
local now = require("stoker.internal.base.now")
local progress = require("stoker.internal.base.progress")
local release = require("stoker.internal.base.handles").release_all

local DEFAULT_SECONDS = 10

local STAGES = {
  { "read", "reading files" },
  { "decode", "decoding" },
  { "script", "the script" },
  { "pixels", "pixel work" },
}

---@param loader stoker.Loader
---@param epochs number
---@param most_batches number
---@param most_seconds number
---@return table
local function measure(loader, epochs, most_batches, most_seconds)
  local result, started = { samples = 0, batches = 0, epochs = 0, seconds = 0 }, now()
  local total = math.min(epochs * loader:batches(), most_batches)
  local bar = total < math.huge and progress.new("batches", total)
  local enough = false
  while result.epochs < epochs and not enough do
    local before = result.batches
    result.epochs = result.epochs + 1
    for _, batch, info in loader:run() do
      release(batch)
      result.samples, result.batches = result.samples + #info.indices, result.batches + 1
      result.seconds = now() - started
      result.first_batch_seconds = result.first_batch_seconds or result.seconds
      if bar then
        bar:update(result.batches)
      end
      enough = result.batches >= most_batches or result.seconds >= most_seconds
      if enough then
        break
      end
    end
    enough = enough or result.batches == before
  end
  if bar then
    bar:finish()
  end
  return result
end

---@param format string
---@param ... any
local function say(format, ...)
  print(format:format(...))
end

---@param network stoker.NetworkStats
---@param samples integer
local function print_network(network, samples)
  say("network: %.1f MB in %d requests, %d retries", network.bytes / 1e6, network.requests, network.retries)
  say("%d of %d reads came from the disk cache", network.disk_cache_hits, network.reads)
  if network.disk_cache_error then
    say("the disk cache could not be written: %s", network.disk_cache_error)
  end
  say("waiting for downloads is %.3f ms/sample of reading files\n", 1000 * network.seconds / samples)
end

---@param result table
local function print_report(result)
  local rate, samples = result.samples_per_second, result.samples
  say("%.1f samples/s: %d samples in %d batches, %.2f s", rate, samples, result.batches, result.seconds)
  say("start-up %.3f s, then the first batch in %.3f s\n", result.startup_seconds, result.first_batch_seconds)
  local seconds, work = result.stage_seconds, 0
  for _, stage in ipairs(STAGES) do
    work = work + seconds[stage[1]]
  end
  say("%-18s %10s %6s", "", "ms/sample", "share")
  for _, stage in ipairs(STAGES) do
    local spent = seconds[stage[1]]
    say("%-18s %10.3f %5.0f%%", stage[2], 1000 * spent / samples, 100 * spent / math.max(work, 1e-9))
  end
  say("%-18s %10.3f\n", "consumer waiting", 1000 * seconds.waiting / samples)
  if result.network then
    print_network(result.network, samples)
  end
  print(result.summary)
  if result.bad_samples > 0 then
    say("%d samples were bad; `stoker check` lists them.", result.bad_samples)
  end
end

---@param flags table<string, any>
---@param positionals string[]
---@return integer
local function run(flags, positionals)
  local write_json = flags.json and json_output()
  local started = now()
  local loader = new_loader(dataset.settings(flags, positionals))
  local startup_seconds = now() - started

  local bounded = flags.epochs or flags.batches or flags.seconds or flags.iterations
  local epochs = flags.epochs or (flags.batches or flags.seconds) and not flags.iterations and math.huge or 1
  local result =
    measure(loader, epochs, flags.batches or math.huge, flags.seconds or bounded and math.huge or DEFAULT_SECONDS)
  local stats = loader:stats()
  loader:close()
  if result.samples == 0 then
    error("the loader gave no samples to time", 0)
  end

  result.startup_seconds, result.samples_per_second = startup_seconds, result.samples / result.seconds
  result.stage_seconds, result.summary, result.bad_samples = stats.seconds, stats.summary, #stats.errors
  result.network = stats.network
  if write_json then
    write_json(result)
  else
    print_report(result)
  end
  return 0
end

return {
  summary = "Measure a loader's rate, and say where the time goes",
  usage = "stoker bench DATASET [flags]",
  example = "stoker bench imagefolder --set root=photos --batch-size 64 --threads 8",
  flags = dataset.flags({
    epochs = { type = "integer", min = 1, help = "run this many epochs; without any limit, one epoch of at most 10 s" },
    batches = { type = "integer", min = 1, help = "stop after this many batches" },
    seconds = { type = "number", min = 0, help = "stop after this long" },
    json = { type = "boolean", help = "print the figures as JSON" },
  }, { batch_size = 32 }),
  more_help = dataset.help,
  run = run,
}
