-- The verdict of `stoker check`, and its report in words.

local next = require("stoker.internal.base.traversal").next
local tables = require("stoker.internal.base.tables")

local findings = {}

local MOST_CLASSES_LISTED, EXTREMES_LISTED = 30, 5

---A sentence for each reason to fail. NaN is no fault in a flow, where it marks unknown vectors.
---@param report table
---@return string[]
function findings.faults(report)
  local faults = {}
  local function add(format, ...)
    faults[#faults + 1] = format:format(...)
  end
  if #report.errors > 0 then
    add("%d bad sample%s", #report.errors, #report.errors == 1 and "" or "s")
  end
  if report.fatal then
    add("stopped by an error: %s", report.fatal)
  elseif report.samples == 0 then
    add("the dataset is empty")
  end
  for _, name in ipairs(tables.sorted_keys(report.fields)) do
    local field = report.fields[name]
    if field.first_not_finite and not field.has_unknowns then
      add('"%s" has %s, first in sample %d', name, field.nans > 0 and "NaNs" or "infinities", field.first_not_finite)
    end
    if field.unnamed_label then
      add('"%s" has the label %.0f, which is beyond the last of the classes', name, field.unnamed_label)
    end
    if field.samples < report.good then
      add('"%s" is in only %d of %d samples', name, field.samples, report.good)
    end
  end
  local difference = report.difference
  if difference then
    local advice = "keep no state between samples, and draw only from stoker.random or math.random"
    add('not repeatable: "%s" of sample %d differs %s; %s', difference.field, difference.index, difference.when, advice)
  end
  return faults
end

---@param value number?
---@return string
local function figure(value)
  return value and (value % 1 == 0 and "%.15g" or "%.5g"):format(value) or "-"
end

---@param field table
---@return string
local function shape_text(field)
  local extents = {}
  for d, extent in ipairs(field.shape or {}) do
    local varies = type(extent) ~= "number"
    extents[d] = varies and ("(%d-%d)"):format(field.smallest_shape[d], field.largest_shape[d]) or extent
  end
  return #extents > 0 and table.concat(extents, "x") or "-"
end

---@param lines string[]
---@param rows string[][]
local function add_table(lines, rows)
  local widths = {}
  for _, row in ipairs(rows) do
    for column, cell in ipairs(row) do
      widths[column] = math.max(widths[column] or 0, #cell)
    end
  end
  for _, row in ipairs(rows) do
    local line = ""
    for column, cell in ipairs(row) do
      line = line .. "  " .. cell .. (" "):rep(widths[column] - #cell)
    end
    lines[#lines + 1] = line:gsub("%s+$", "")
  end
end

---@param fields table<string, table>
---@return string[][]
local function field_rows(fields)
  local rows = { { "field", "shape", "type", "min", "max", "mean", "std", "NaNs" } }
  for _, name in ipairs(tables.sorted_keys(fields)) do
    local field = fields[name]
    local nans = tostring(field.nans or "-")
    rows[#rows + 1] = {
      name,
      shape_text(field),
      field.dtype,
      figure(field.min),
      figure(field.max),
      figure(field.mean),
      figure(field.std),
      nans,
    }
    for i, channel in ipairs(field.channels or {}) do
      rows[#rows + 1] = { "  channel " .. i, "", "", "", "", figure(channel.mean), figure(channel.std) }
    end
  end
  return rows
end

---All the classes, or of many the rarest and the commonest.
---@param counts table[]
---@return string[][]
local function count_rows(counts)
  local listed, rows = table.move(counts, 1, #counts, 1, {}), {}
  local many = #listed > MOST_CLASSES_LISTED
  if many then
    table.sort(listed, function(a, b)
      return a.count < b.count or a.count == b.count and a.label < b.label
    end)
  end
  for i, class in ipairs(listed) do
    if not many or i <= EXTREMES_LISTED or i > #listed - EXTREMES_LISTED then
      rows[#rows + 1] = { ("%.0f"):format(class.label), class.name or "", ("%.0f"):format(class.count) }
    elseif i == EXTREMES_LISTED + 1 then
      rows[#rows + 1] = { "...", ("%d more in --json"):format(#listed - 2 * EXTREMES_LISTED) }
    end
  end
  return rows
end

---@param report table
---@return string
local function verdict(report)
  local left_out = #report.left_out
  if not report.ok then
    return "Faults:\n  " .. table.concat(report.faults, "\n  ")
  elseif left_out > 0 then
    return ("%d sample%s left out for bad labels; the rest have no faults."):format(
      left_out,
      left_out == 1 and " was" or "s were"
    )
  end
  return "No faults."
end

---@param report table
---@return string
function findings.text(report)
  local count = ("%d good samples of %d"):format(report.good, report.samples)
  local lines =
    { ("%s (%s): %s"):format(report.dataset, report.split, report.sample and "sample " .. report.sample or count) }
  if next(report.fields) then
    lines[#lines + 1] = ""
    add_table(lines, field_rows(report.fields))
  end
  for _, name in ipairs(tables.sorted_keys(report.fields)) do
    local field = report.fields[name]
    if field.stacked and field.mismatched then
      lines[#lines + 1] = ('\n"%s" varies in shape, so larger batches need a resize, or "pad" in fields.'):format(name)
    end
    if field.counts then
      lines[#lines + 1] = ("\n%s of each value in %s:"):format(field.kind == "mask" and "Pixels" or "Count", name)
      add_table(lines, count_rows(field.counts))
    end
  end
  if #report.errors > 0 then
    lines[#lines + 1] = "\nBad samples:"
  end
  for _, bad in ipairs(report.errors) do
    lines[#lines + 1] = ("  sample %d: %s%s"):format(bad.index, bad.file and bad.file .. ": " or "", bad.cause)
  end
  if #report.left_out > 0 then
    lines[#lines + 1] = ("\nLeft out for their labels (%d):"):format(#report.left_out)
  end
  for _, bad in ipairs(report.left_out) do
    lines[#lines + 1] = ("  %s: %s"):format(bad.file, bad.cause)
  end
  lines[#lines + 1] = ""
  if report.images and report.images.turned > 0 then
    local sentence = "%d of the %d pictures read were turned by their EXIF orientation."
    lines[#lines + 1] = sentence:format(report.images.turned, report.images.opened)
  end
  for _, warning in ipairs(report.warnings) do
    lines[#lines + 1] = "Warning: " .. warning .. "."
  end
  if report.repeatable then
    lines[#lines + 1] = ("The first %d samples are repeatable."):format(report.compared)
  end
  lines[#lines + 1] = verdict(report)
  return table.concat(lines, "\n")
end

return findings
