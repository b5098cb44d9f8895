-- The table, in Markdown that also reads well on a terminal.

local median = require("bench.frame.contenders").median
local settings = require("bench.frame.settings")
local shell = require("bench.frame.shell")

local report = {}

local HEADINGS = { "work", "unit", "stoker", "peer", "its figure", "ratio", "target", "met", "peak MB (peer's)" }
local UNITS = { rate = "samples/s", time = "ms/sample", memory = "MB", growth = "MB", seconds = "s" }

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

---Of rates the highest is best, and of every other figure the lowest.
---@param peers bench.Contender[]
---@param figure string
---@return bench.Contender?
---@return number?
local function best_of(peers, figure)
  local best, best_value
  local sign = figure == "rate" and 1 or -1
  for _, peer in ipairs(peers) do
    local value = median(peer, figure)
    if value and (not best or sign * value > sign * best_value) then
      best, best_value = peer, value
    end
  end
  return best, best_value
end

---@param row bench.Row
---@param judged number? the ratio or figure that the target is about
---@return string target
---@return string verdict
local function judge(row, judged)
  local bound = row.at_least or row.at_most
  if not bound then
    return "", ""
  end
  local target = (row.at_least and ">= " or "<= ") .. show(bound) .. (row.peers and "x" or "")
  if not judged then
    return target, ""
  end
  return target, judged >= (row.at_least or -math.huge) and judged <= (row.at_most or math.huge) and "yes" or "NO"
end

---@param row bench.Row
---@return string[]
local function cells(row)
  local figure = row.figure or "rate"
  local ours = median(row.ours, figure)
  local peer, theirs = best_of(row.peers or {}, figure)
  local ratio = ours and theirs and ours / theirs
  local target, verdict = judge(row, ratio or not row.peers and ours or nil)
  local peer_memory = peer and median(peer, "memory")
  return {
    row.title,
    row.unit or UNITS[figure] or figure,
    show(ours),
    peer and peer.name or row.peers and "not installed" or "",
    show(theirs),
    ratio and show(ratio) .. "x" or "",
    target,
    verdict,
    show(median(row.ours, "memory")) .. (peer_memory and " (" .. show(peer_memory) .. ")" or ""),
  }
end

---@param rows bench.Row[]
---@return string
function report.table(rows)
  local grid, rule = { HEADINGS }, {}
  for _, row in ipairs(rows) do
    grid[#grid + 1] = cells(row)
  end
  for column = 1, #HEADINGS do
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
