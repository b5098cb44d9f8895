-- `stoker check`: runs every sample, and reports bad files, what the fields hold, and repeatability.

local dataset = require("stoker.internal.tools.command.dataset")
local errors = require("stoker.internal.base.errors")
local fields = require("stoker.internal.tools.fields")
local finally = require("stoker.internal.base.finally")
local findings = require("stoker.internal.tools.command.findings")
local json = require("stoker.internal.base.json")
local json_output = require("stoker.internal.tools.command.json_output")
local labels = require("stoker.internal.tools.labels")
local misuse = require("stoker.internal.tools.command.flags").misuse
local new_loader = require("stoker.internal.loader.consumer")
local pairs = require("stoker.internal.base.traversal").pairs
local progress = require("stoker.internal.base.progress")
local release = require("stoker.internal.base.handles").release_all
local resolve_rules = require("stoker.internal.values.fields").resolve
local survey = require("stoker.internal.tools.command.survey")
local tables = require("stoker.internal.base.tables")
local tensor = require("stoker.internal.values.tensor")
local warnings = require("stoker.internal.tools.command.warnings")
local without_traceback = require("stoker.internal.tools.command.flags").without_traceback

-- The first samples are kept, up to these limits, and compared with later runs.
local MOST_SAMPLES_COMPARED, MOST_BYTES_COMPARED = 256, 64 * 2 ^ 20

-- Whatever the flags say, each sample runs once and by itself, so that no padding enters the figures.
local FIXED = { shuffle = false, on_error = "skip", strict_decode = true }
-- stylua: ignore
local IGNORED = {
  "allow_changed_dataset", "batch_size", "channels_last", "distributed", "drop_last", "even_epochs", "even_shards",
  "even_steps", "group_by_aspect", "iterations", "max_errors", "on_error", "rank", "resume", "sampler", "shard",
  "shuffle", "shuffle_window", "size_divisible", "start_iteration", "strict_decode", "world_size",
}

---@alias stoker.internal.Contents table<string, string> each field's bytes

---@param found stoker.internal.Field[]
---@return stoker.internal.Contents
---@return integer bytes
local function contents_of(found)
  local contents, bytes = {}, 0
  for _, field in ipairs(found) do
    local value = field.sample(1)
    contents[field.name] = tensor.is(value) and tostring(value:size()) .. value:bytes() or json.encode(value)
    bytes = bytes + #contents[field.name]
  end
  return contents, bytes
end

---What a run over the samples has found.
---@class stoker.internal.Visit
---@field class_name fun(label: number): string?
---@field tallies table<string, stoker.internal.Tally>
---@field names table<string, boolean> of all values, as the script calls them
---@field good integer
---@field kept stoker.internal.Contents[] of the first good samples
---@field indices integer[] of those
---@field kept_bytes integer

---@param visit stoker.internal.Visit
---@param batch table of one sample
---@param info stoker.BatchInfo
local function add_sample(visit, batch, info)
  local found = fields.of(batch, info)
  if #visit.kept < MOST_SAMPLES_COMPARED and visit.kept_bytes < MOST_BYTES_COMPARED then
    local contents, bytes = contents_of(found)
    visit.kept_bytes = visit.kept_bytes + bytes
    table.insert(visit.kept, contents)
    table.insert(visit.indices, info.indices[1])
  end
  for _, field in ipairs(found) do
    survey.add(visit.tallies, field, info, visit.class_name)
    visit.names[field.own_name] = true
  end
  for name in pairs(info.kinds) do -- Which has those that `finish` took away.
    visit.names[info.renamed and info.renamed[name] or name] = true
  end
  visit.good = visit.good + 1
  release(batch)
end

---@param loader stoker.Loader
---@param visit stoker.internal.Visit
---@param flags table<string, any>
local function visit_all(loader, visit, flags)
  if flags.sample then
    local batch, info = loader:_batch_of(flags.sample, { epoch = flags.epoch })
    return batch and info and add_sample(visit, batch, info)
  end
  loader:_stay_in_run()
  local bar = progress.new("checking", loader:batches())
  for n, batch, info in loader:run() do
    add_sample(visit, batch, info)
    bar:update(n)
  end
  bar:finish()
end

---The first place where epoch 1 now differs from what was kept of it.
---@param loader stoker.Loader
---@param kept stoker.internal.Contents[]
---@param when string
---@return table?
local function first_difference(loader, kept, when)
  local count = 0
  for _, batch, info in loader:run({ epoch = 1 }) do
    count = count + 1
    local contents = contents_of(fields.of(batch, info))
    for _, name in ipairs(tables.sorted_keys(kept[count])) do
      if contents[name] ~= kept[count][name] then
        return { index = info.indices[1], field = name, when = when }
      end
    end
    release(batch)
    if count == #kept then
      return nil
    end
  end
end

---A second run shows state kept between samples; a second loader shows an `init` that varies.
---@param loader stoker.Loader
---@param settings table
---@param kept stoker.internal.Contents[]
---@return table?
local function find_difference(loader, settings, kept)
  local difference = first_difference(loader, kept, "in a second run")
  if not difference then
    local again = new_loader(settings)
    difference = first_difference(again, kept, "in a second loader")
    again:close()
  end
  return difference
end

---@param settings table
---@param flags table<string, any>
---@param report table
local function examine(settings, flags, report)
  local loader = new_loader(settings)
  local visit = { tallies = {}, names = {}, good = 0, kept = {}, indices = {}, kept_bytes = 0 }
  visit.class_name, report.samples = labels.class_names(loader, settings), flags.sample and 1 or loader:size()
  finally(function()
    local stats = loader:stats()
    report.good, report.errors, report.left_out = visit.good, stats.errors, stats.left_out
    report.warnings, report.images = stats.warnings, stats.images
    for name, tally in pairs(visit.tallies) do
      report.fields[name] = survey.describe(tally)
    end
  end, visit_all, loader, visit, flags)
  if visit.good > 0 and not flags.sample then
    report.difference = find_difference(loader, settings, visit.kept)
    report.repeatable, report.compared = not report.difference, #visit.kept
    warnings.of_unused_rules(resolve_rules(loader:dataset().fields, settings.fields), visit.names, report.warnings)
    warnings.of_idle_postprocess(loader:dataset(), report.warnings)
    warnings.of_early_maps(loader, visit.indices, report.warnings)
  end
  loader:close()
end

---@param flags table<string, any>
---@param positionals string[]
---@return integer
local function run(flags, positionals)
  local write_json = flags.json and json_output()
  local settings = dataset.settings(flags, positionals)
  for _, name in ipairs(IGNORED) do
    settings[name] = FIXED[name]
  end
  if flags.sample then -- Its draws depend on its place in the order.
    settings.threads, settings.batch_size = 0, flags.batch_size
    settings.shuffle, settings.shuffle_window, settings.sampler = flags.shuffle, flags.shuffle_window, flags.sampler
  elseif flags.epoch then
    misuse("--epoch needs --sample")
  end

  local report = { dataset = settings.dataset, split = settings.split, sample = flags.sample, good = 0 }
  report.errors, report.left_out, report.warnings, report.fields = {}, {}, {}, json.object({})
  local finished, raised = pcall(examine, settings, flags, report)
  if not finished and (not report.samples and not flags.json or errors.is_interrupt(raised)) then
    error(raised, 0)
  end
  report.fatal = not finished and without_traceback(tostring(raised)) or nil
  report.faults = findings.faults(report)
  report.ok = #report.faults == 0
  if write_json then
    write_json(report)
  else
    print(findings.text(report))
  end
  return report.ok and 0 or 1
end

local FLAGS = dataset.flags({
  json = { type = "boolean", help = "print the report as JSON" },
  sample = { type = "integer", min = 1, help = "run only this sample, on the caller" },
  epoch = { type = "integer", min = 1, help = "with --sample: the epoch whose draws it takes" },
})
for _, name in ipairs(IGNORED) do
  FLAGS[name].hidden = true
end

return {
  summary = "Run every sample; list bad files, and describe each field",
  usage = "stoker check DATASET [flags]",
  example = "stoker check imagefolder --set root=photos --split val",
  flags = FLAGS,
  more_help = dataset.help,
  run = run,
}
