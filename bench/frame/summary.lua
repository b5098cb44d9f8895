-- From the rounds of a row to its figures, as the tables and the chart show them.

local RATE, CPU = "samples/s", "µs/sample"
local UNITS =
  { rate = RATE, first_rate = RATE, cpu = CPU, first_cpu = CPU, memory = "MB", growth = "MB", seconds = "s" }

---@class bench.Summary each figure is text, or nil if the row has no such figure
---@field kind "loaders"|"yardsticks"|"alone" what stoker is compared with
---@field title string
---@field headline boolean?
---@field unit string
---@field ours string?
---@field our_range string?
---@field our_memory string?
---@field other string? the name of the best peer, or of the yardstick
---@field theirs string?
---@field their_memory string?
---@field ratio string?
---@field range string? of the ratio
---@field base_name string?
---@field base string?
---@field base_ratio string?
---@field base_range string?

---Three significant digits, or all of a whole part that has more.
---@param value number?
---@return string?
local function show(value)
  if not value then
    return nil
  elseif value < 100 then
    return ("%.3g"):format(value)
  end
  return (("%.0f"):format(value):reverse():gsub("%d%d%d", "%0,"):reverse():gsub("^,", ""))
end

---@param values number[]
---@return number?
local function median(values)
  table.sort(values)
  local middle = (#values + 1) / 2
  return values[1] and (values[math.floor(middle)] + values[math.ceil(middle)]) / 2
end

---@param values number[]
---@return string? median
---@return string? range
local function spread(values)
  local middle = show(median(values))
  return middle, #values > 1 and ("%s to %s"):format(show(values[1]), show(values[#values])) or nil
end

---@param contender bench.Contender?
---@param figure string
---@return number[]
local function rounds_of(contender, figure)
  local values = {}
  for _, figures in ipairs(contender and contender.results or {}) do
    values[#values + 1] = figures[figure]
  end
  return values
end

---Our figure over theirs. Each ratio is taken within one round, when the machine's speed was most nearly the same
---for both.
---@param ours bench.Contender
---@param theirs bench.Contender?
---@param figure string
---@return number[]
local function ratios_of(ours, theirs, figure)
  local ratios = {}
  for round, figures in ipairs(theirs and theirs.results or {}) do
    local our, their = ours.results[round][figure], figures[figure]
    if our and their and their > 0 then
      ratios[#ratios + 1] = our / their
    end
  end
  return ratios
end

---Of rates the highest is best, and of every other figure the lowest.
---@param contenders bench.Contender[]
---@param figure string
---@return bench.Contender?
local function best_of(contenders, figure)
  local best, best_value
  local sign = UNITS[figure] == RATE and 1 or -1
  for _, contender in ipairs(contenders) do
    local value = median(rounds_of(contender, figure))
    if value and (not best or sign * value > sign * best_value) then
      best, best_value = contender, value
    end
  end
  return best
end

---@param row bench.Row
---@return bench.Summary
return function(row)
  local figure = row.figure or "rate"
  local other = best_of(row.peers or { row.yardstick }, figure)
  ---@type bench.Summary
  local summary = {
    kind = row.peers and UNITS[figure] == RATE and "loaders"
      or (row.peers or row.yardstick) and "yardsticks"
      or "alone",
    title = row.title,
    headline = row.headline,
    unit = row.unit or UNITS[figure] or figure,
    our_memory = spread(rounds_of(row.ours, "memory")),
    other = other and other.name or "not installed",
    theirs = spread(rounds_of(other, figure)),
    their_memory = spread(rounds_of(other, "memory")),
  }
  summary.ours, summary.our_range = spread(rounds_of(row.ours, figure))
  summary.ratio, summary.range = spread(ratios_of(row.ours, other, figure))
  if row.base then
    summary.base_name = row.base.name
    summary.base = row.base.absent and "cannot run" or spread(rounds_of(row.base, figure))
    summary.base_ratio, summary.base_range = spread(ratios_of(row.ours, row.base, figure))
  end
  return summary
end
