-- The table, in Markdown that also reads well on a terminal.

local settings = require("bench.frame.settings")
local shell = require("bench.frame.shell")

local report = {}

local RATE, CPU = "samples/s", "us/sample"
local UNITS =
  { rate = RATE, first_rate = RATE, cpu = CPU, first_cpu = CPU, memory = "MB", growth = "MB", seconds = "s" }

---Three significant digits, or all of a whole part that has more.
---@param value number?
---@return string
local function show(value)
  if not value then
    return ""
  elseif value < 100 then
    return ("%.3g"):format(value)
  end
  return (("%.0f"):format(value):reverse():gsub("%d%d%d", "%0,"):reverse():gsub("^,", ""))
end

---@param values number[] sorted
---@return number?
local function middle_of(values)
  local middle = (#values + 1) / 2
  return values[1] and (values[math.floor(middle)] + values[math.ceil(middle)]) / 2
end

---@param contender bench.Contender?
---@param figure string
---@return number?
local function median(contender, figure)
  local values = {}
  for _, figures in ipairs(contender and contender.results or {}) do
    values[#values + 1] = figures[figure]
  end
  table.sort(values)
  return middle_of(values)
end

---The median and the range of our figure over theirs. Each ratio is taken within one round, when
---the machine's speed was most nearly the same for both.
---@param ours bench.Contender
---@param theirs bench.Contender?
---@param figure string
---@return string
local function ratio(ours, theirs, figure)
  local ratios = {}
  for round, figures in ipairs(theirs and theirs.results or {}) do
    local our, their = ours.results[round][figure], figures[figure]
    if our and their and their > 0 then
      ratios[#ratios + 1] = our / their
    end
  end
  table.sort(ratios)
  local range = #ratios > 1 and (" (%s-%s)"):format(show(ratios[1]), show(ratios[#ratios])) or ""
  return ratios[1] and show(middle_of(ratios)) .. "x" .. range or ""
end

---Of rates the highest is best, and of every other figure the lowest.
---@param peers bench.Contender[]
---@param figure string
---@return bench.Contender?
local function best_of(peers, figure)
  local best, best_value
  local sign = UNITS[figure] == RATE and 1 or -1
  for _, peer in ipairs(peers) do
    local value = median(peer, figure)
    if value and (not best or sign * value > sign * best_value) then
      best, best_value = peer, value
    end
  end
  return best
end

---@param row bench.Row
---@return string[]
local function cells(row)
  local figure = row.figure or "rate"
  local peer = best_of(row.peers or {}, figure)
  local peer_memory = median(peer, "memory")
  local line = {
    row.title,
    row.unit or UNITS[figure] or figure,
    show(median(row.ours, figure)),
    peer and peer.name or row.peers and "not installed" or "",
    show(median(peer, figure)),
    ratio(row.ours, peer, figure),
    show(median(row.ours, "memory")) .. (peer_memory and " (" .. show(peer_memory) .. ")" or ""),
  }
  if row.base then
    line[#line + 1] = row.base.absent and "cannot run" or show(median(row.base, figure))
    line[#line + 1] = ratio(row.ours, row.base, figure)
  end
  return line
end

---@param rows bench.Row[] either all have a `base` or none has
---@return string
function report.table(rows)
  local headings = { "work", "unit", "stoker", "best peer", "its figure", "ratio (range)", "peak MB (peer's)" }
  local base = rows[1] and rows[1].base
  if base then
    headings[#headings + 1] = base.name
    headings[#headings + 1] = ("ratio to %s (range)"):format(base.name)
  end
  local grid, rule = { headings }, {}
  for _, row in ipairs(rows) do
    grid[#grid + 1] = cells(row)
  end
  for column = 1, #headings do
    local width = 0
    for _, line in ipairs(grid) do
      width = math.max(width, #line[column])
    end
    rule[column] = ("-"):rep(width)
  end
  table.insert(grid, 2, rule)
  local lines = {}
  for i, line in ipairs(grid) do
    local padded = {}
    for column, cell in ipairs(line) do
      padded[column] = cell .. (" "):rep(#rule[column] - #cell)
    end
    lines[i] = "| " .. table.concat(padded, " | ") .. " |"
  end
  return table.concat(lines, "\n")
end

---The machine and the method, to be quoted with the table.
---@return string
function report.conditions()
  return ("%s, %s CPUs. %d threads, medians of %d rounds, on %s."):format(
    shell.run({ "cat", "/proc/cpuinfo" }):match("model name%s*: ([^\n]*)") or jit.arch,
    shell.output({ "nproc" }):match("%d+"),
    settings.threads,
    settings.rounds,
    settings.data and "photographs from " .. settings.data or "generated images"
  )
end

return report
