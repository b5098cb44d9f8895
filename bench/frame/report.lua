-- The tables of docs/performance.md, in Markdown that also reads well on a terminal.

local settings = require("bench.frame.settings")
local shell = require("bench.frame.shell")

local report = {}

---@alias bench.Column [string, string] its heading, and its key in a bench.Summary

---@type { kind: string, heading: string, [integer]: bench.Column }[]
local TABLES = {
  {
    kind = "loaders",
    heading = "Beside other loaders",
    { "work", "title" },
    { "stoker's rate", "ours" },
    { "fastest peer", "other" },
    { "its rate", "theirs" },
    { "ratio", "ratio" },
    { "range", "range" },
    { "stoker's MB", "our_memory" },
    { "peer's MB", "their_memory" },
  },
  {
    kind = "yardsticks",
    heading = "Other comparisons",
    { "work", "title" },
    { "unit", "unit" },
    { "stoker", "ours" },
    { "compared with", "other" },
    { "its figure", "theirs" },
    { "ratio", "ratio" },
    { "range", "range" },
  },
  {
    kind = "alone",
    heading = "stoker alone",
    { "work", "title" },
    { "unit", "unit" },
    { "stoker", "ours" },
    { "range", "our_range" },
  },
}

---@param text string in UTF-8
---@return integer
local function length(text)
  return #text:gsub("[\128-\191]", "")
end

---@param columns bench.Column[]
---@param summaries bench.Summary[]
---@return string
local function markdown(columns, summaries)
  local lines = {}
  for _, column in ipairs(columns) do
    local cells, width = { column[1], "" }, length(column[1])
    for i, summary in ipairs(summaries) do
      cells[i + 2] = (summary[column[2]] or ""):gsub("|", "\\|")
      width = math.max(width, length(cells[i + 2]))
    end
    cells[2] = ("-"):rep(width)
    for i, cell in ipairs(cells) do
      lines[i] = ("%s %s%s |"):format(lines[i] or "|", cell, (" "):rep(width - length(cell)))
    end
  end
  return table.concat(lines, "\n")
end

---A table for each kind of row that is present.
---@param summaries bench.Summary[] either all have a `base` or none has
---@return string
function report.tables(summaries)
  local parts = {}
  for _, layout in ipairs(TABLES) do
    local chosen, columns = {}, { unpack(layout) }
    for _, summary in ipairs(summaries) do
      chosen[#chosen + 1] = summary.kind == layout.kind and summary or nil
    end
    local base = chosen[1] and chosen[1].base_name
    if base then
      columns[#columns + 1] = { base, "base" }
      columns[#columns + 1] = { "ratio to " .. base, "base_ratio" }
      columns[#columns + 1] = { "range", "base_range" }
    end
    parts[#parts + 1] = chosen[1] and ("### %s\n\n%s\n"):format(layout.heading, markdown(columns, chosen))
  end
  return table.concat(parts, "\n")
end

---The machine and the method, to be quoted with the tables.
---@return string
function report.conditions()
  return ("%s, %s CPUs. Threads: %d. Rounds: %d. Data: %s.\n%s\n"):format(
    shell.run({ "cat", "/proc/cpuinfo" }):match("model name%s*: ([^\n]*)") or jit.arch,
    shell.output({ "nproc" }):match("%d+"),
    settings.threads,
    settings.rounds,
    settings.data and "photographs from " .. settings.data or "generated images",
    "Figures are medians. A rate is in samples a second, in later epochs unless its row says otherwise."
  )
end

return report
