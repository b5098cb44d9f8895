-- Splits a list's lines into a path, a frame count and a label. A path may end in a number, and further fields may
-- follow the label, so "clip 1 120 0" has two readings. The first holds unless something speaks against it.

local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local listed_paths = require("stoker.internal.read.text.listed_paths")
local lists = require("stoker.internal.read.text.lists")

local NUMBERS = '%s+"?([-%d.]+)"?%s+"?([-%d.]+)"?%f[%s%z]()'
local MOST_RIVALS = 4
local SHORTEST_CLIP = 8 -- Frames. A smaller number is more likely a label.

---@class stoker.internal.ListLine
---@field line integer
---@field name string
---@field count string
---@field label string
---@field further boolean whether a number follows the label
---@field tabbed boolean whether a tab ends the path
---@field cell string? what precedes the first tab, if that is the path and the count
---@field has_gap boolean whether one tab follows another
---@field rivals { name: string, count: number }[]? the readings with a longer path

---@param text string
---@param from integer where the first reading's count begins
---@return { name: string, count: number }[]?
local function find_rivals(text, from)
  local rivals = {}
  for _ = 1, MOST_RIVALS do
    local gap, _, count = text:find("%f[%s]" .. NUMBERS, from)
    if not gap then
      break
    elseif (tonumber(count) or 0) >= 1 then
      rivals[#rivals + 1] = { name = text:sub(1, gap - 1), count = tonumber(count) }
    end
    from = text:find("%S", gap) --[[@as integer]]
  end
  return rivals[1] and rivals
end

---@param path string
---@param line integer
---@param text string
---@return stoker.internal.ListLine
local function split(path, line, text)
  -- Quotes or a tab show where the path ends.
  local name, count, label, after =
    text:match((text:find('^"') and '^(".-")' or "^([^\t]-%S)%f[%s] *%f[\t]") .. NUMBERS)
  local tabbed, rivals, cell = name ~= nil and text:find("^ *\t", #name + 1) ~= nil, nil, nil
  if not name and not text:find('^"') then
    name, count, label, after = text:match("^(.-%S)" .. NUMBERS)
    rivals = name and find_rivals(text, text:find("%S", #name + 1) --[[@as integer]])
    cell = name and text:sub(1, after - 1):match("^([^\t]*%d) *\t%s*%S+$")
  end
  if not name then
    errors.bad_line(path, line, "expected a path, a frame count and a label, got %s", check.show(text))
  end
  local further = text:find('^%s+"?%d', after) ~= nil
  return {
    line = line,
    name = name,
    count = count,
    label = label,
    further = further,
    rivals = rivals,
    tabbed = tabbed,
    cell = cell,
    has_gap = text:find("\t\t", 1, true) ~= nil,
  }
end

---@param name string
---@param root string
---@return boolean
local function exists(name, root)
  return not listed_paths.is_url(name) and files.exists(listed_paths.usable(name, root))
end

---Whether a later number looks more like the frame count than the line's first does.
---@param number number
---@param line stoker.internal.ListLine
---@return boolean
local function is_likelier(number, line)
  return number >= SHORTEST_CLIP and number > (tonumber(line.count) or 0)
end

---What the lines that leave no doubt say about the list.
---@param lines stoker.internal.ListLine[]
---@param root string
---@return { plain: boolean?, further: boolean?, counts: table<string, string> }
local function gather_evidence(lines, root)
  local evidence = { counts = {} }
  for _, line in ipairs(lines) do
    if not line.rivals then
      evidence.further, evidence.plain = evidence.further or line.further, evidence.plain or not line.further
      evidence.counts[line.name] = line.count
    elseif not evidence.further and exists(line.name, root) then
      evidence.further = true
    end
  end
  return evidence
end

---@param line stoker.internal.ListLine
---@param rival { name: string, count: number }
---@param evidence table
---@param root string
---@return boolean
local function is_credible(line, rival, evidence, root)
  if exists(rival.name, root) or (evidence.counts[line.name] or line.count) ~= line.count then
    return true
  end
  return not evidence.further and (evidence.plain or is_likelier(rival.count, line))
end

---Refuses what a spreadsheet leaves: a row with an empty cell, whose path ends in a number, and a last row of sums.
---@param path string
---@param lines stoker.internal.ListLine[]
---@param root string
local function check_rows(path, lines, root)
  local is_table = false
  for _, line in ipairs(lines) do
    is_table = is_table or line.tabbed
  end
  for i, line in ipairs(lines) do
    local doubtful = line.cell and (is_table or line.has_gap or is_likelier(tonumber(line.label) or 0, line))
    if line.cell and (exists(line.cell, root) or doubtful and not exists(line.name, root)) then
      errors.bad_line(path, line.line, "%s lacks its frame count or its label", check.show(line.cell))
    elseif i == #lines and i > 1 and line.name:lower():find('^"?totals?:?"?$') and not exists(line.name, root) then
      errors.bad_line(path, line.line, "%s is a row of sums, not a video; remove it", check.show(line.name))
    end
  end
end

---@param path string
---@param root string
---@return stoker.internal.ListLine[]
return function(path, root)
  local lines, evidence = {}, nil
  for line, text in lists.lines(path) do
    lines[#lines + 1] = split(path, line, text)
  end
  check_rows(path, lines, root)
  for _, line in ipairs(lines) do
    for _, rival in ipairs(line.rivals or {}) do
      evidence = evidence or gather_evidence(lines, root)
      if is_credible(line, rival, evidence, root) then
        local cause = "the path may be %s or %s; put it in quotes, or put a tab after it"
        errors.bad_line(path, line.line, cause, check.show(line.name), check.show(rival.name))
      end
    end
  end
  return lines
end
