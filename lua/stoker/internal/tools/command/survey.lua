-- Gathers what `stoker check` says of each field: shape, type, range, moments and class counts.

local json = require("stoker.internal.base.json")
local labels = require("stoker.internal.tools.labels")
local release = require("stoker.internal.base.handles").release_all
local tables = require("stoker.internal.base.tables")
local tensor = require("stoker.internal.values.tensor")

local survey = {}

local MOST_CHANNELS = 6
local MOST_CLASSES = 2 ^ 16

---@class stoker.internal.Tally
---@field field stoker.internal.Field as first seen
---@field class_name fun(label: number): string?
---@field samples integer
---@field dtype string
---@field least integer[] extents
---@field most integer[]
---@field shapes table<string, string> the first that was seen with each `ctx.size`
---@field mismatched boolean? whether samples that could share a batch differ in shape
---@field summary stoker.Summary?
---@field channels stoker.Summary[]
---@field counts table<number, integer>? until a value shows that these are not classes
---@field distinct integer
---@field first_unsound integer? the first sample with a NaN or an infinity

---@param tally stoker.internal.Tally
---@param label number
local function count_label(tally, label)
  local counts = tally.counts
  if not counts or label % 1 ~= 0 or tally.distinct == MOST_CLASSES then
    tally.counts = nil
  elseif counts[label] then
    counts[label] = counts[label] + 1
  else
    counts[label], tally.distinct = 1, tally.distinct + 1
  end
end

---Counts a number, the classes of a multi-hot vector, or the labels that its kind finds in a value.
---@param tally stoker.internal.Tally
---@param value stoker.Tensor
local function count_labels(tally, value)
  local classes, present = tally.field.definition.classes, labels.of_multi_hot(tally.field, value, tally.class_name)
  if present then
    for _, label in ipairs(present) do
      count_label(tally, label)
    end
    return
  end
  local found = classes and classes(value) or value:dim() == 0 and value
  tally.counts = found and tally.counts or nil
  if found and tally.counts then
    local numbers = found:clone("float64")
    local data = numbers:data()
    for i = 0, numbers:count() - 1 do
      count_label(tally, data[i])
    end
    release(numbers)
  end
end

---@param tally stoker.internal.Tally
---@param value stoker.Tensor
---@param info stoker.BatchInfo of that sample alone
local function add_tensor(tally, value, info)
  local index, extents = info.indices[1], value:size():totable()
  local size = type(info.size) == "table" and table.concat(info.size, "x") or tostring(info.size)
  tally.shapes[size] = tally.shapes[size] or table.concat(extents, "x")
  tally.mismatched = tally.mismatched or tally.shapes[size] ~= table.concat(extents, "x") or nil
  for d, extent in ipairs(extents) do
    tally.least[d], tally.most[d] = math.min(tally.least[d] or extent, extent), math.max(tally.most[d] or 0, extent)
  end
  local summary = value:summary(tally.summary)
  tally.summary = summary
  if summary.nans > 0 or summary.max == math.huge or summary.min == -math.huge then
    tally.first_unsound = tally.first_unsound or index
  end
  if tally.field.definition.channel_dim == 0 and value:dim() == 3 and value:size(1) <= MOST_CHANNELS then
    for channel = 1, value:size(1) do
      local plane = value[channel]
      tally.channels[channel] = plane:summary(tally.channels[channel])
      release(plane)
    end
  end
  count_labels(tally, value)
end

---@param tallies table<string, stoker.internal.Tally>
---@param field stoker.internal.Field
---@param info stoker.BatchInfo of a batch of one sample
---@param class_name fun(label: number): string?
function survey.add(tallies, field, info, class_name)
  local value = field.sample(1)
  if value == nil then
    return
  end
  local dtype = tensor.is(field.value) and field.value:dtype() or tensor.is(value) and value:dtype() or type(value)
  local tally = tallies[field.name]
    or {
      field = field,
      class_name = class_name,
      samples = 0,
      dtype = dtype,
      least = {},
      most = {},
      shapes = {},
      channels = {},
      counts = {},
      distinct = 0,
    }
  tallies[field.name], tally.samples = tally, tally.samples + 1
  value = type(value) == "number" and tensor.from(value, "float64") or value
  if tensor.is(value) then
    add_tensor(tally, value, info)
    release(value)
  end
end

---Identifiers and other numbers that never repeat are not worth listing.
---@param tally stoker.internal.Tally
---@return table[]?
local function class_counts(tally)
  local counts, is_label = tally.counts, labels.is_label(tally.field)
  if not (counts and tally.summary) or not is_label and tally.distinct == tally.summary.count then
    return nil
  end
  local named, class_name, list =
    is_label or tally.field.definition.classes and not tally.field.definition.has_pixels, tally.class_name, {}
  local label = class_name(0) and 0 or 1
  while named and class_name(label) do
    counts[label], label = counts[label] or 0, label + 1
  end
  for i, value in ipairs(tables.sorted_keys(counts)) do
    list[i] = { label = value, name = named and class_name(value) or nil, count = counts[value] }
  end
  return list
end

---@param tally stoker.internal.Tally
---@return table plain data, in which an extent that varies is `json.null`
function survey.describe(tally)
  local report =
    { kind = tally.field.kind, dtype = tally.dtype, samples = tally.samples, stacked = tally.field.stacked }
  local summary = tally.summary
  if not summary then
    return report
  end
  report.shape, report.mismatched = {}, tally.mismatched
  for d, least in ipairs(tally.least) do
    report.shape[d] = least == tally.most[d] and least or json.null
    if least ~= tally.most[d] then
      report.smallest_shape, report.largest_shape = tally.least, tally.most
    end
  end
  report.min, report.max, report.mean, report.std = summary.min, summary.max, summary.mean, summary.std
  report.nans, report.first_not_finite = summary.nans, tally.first_unsound
  report.has_unknowns = tally.field.definition.has_unknowns
  if #tally.channels > 1 then
    report.channels = {}
    for i, channel in ipairs(tally.channels) do
      report.channels[i] = json.object({ mean = channel.mean, std = channel.std })
    end
  end
  report.counts = class_counts(tally)
  local greatest = report.counts and report.counts[#report.counts]
  local has_names = tally.class_name(0) or tally.class_name(1)
  if greatest and has_names and not greatest.name and labels.is_label(tally.field) then
    report.unnamed_label = greatest.label
  end
  return report
end

return survey
