-- Splits a list's lines into a path, a frame count and a label. A path may end in a number, and further fields may
-- follow the label, so "clip 1 120 0" has two readings. The first holds unless something speaks against it.

local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local lists = require("stoker.internal.read.text.lists")

local NUMBERS = "%s+([-%d.]+)%s+([-%d.]+)%f[%s%z]()"
local MOST_RIVALS = 4
local SHORTEST_CLIP = 8 -- Frames. A smaller number is more likely a label.

---@class stoker.internal.ListLine
---@field line integer
---@field name string
---@field count string
---@field label string
---@field further boolean whether a number follows the label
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
  local rivals
  if not name and not text:find('^"') then
    name, count, label, after = text:match("^(.-%S)" .. NUMBERS)
    rivals = name and find_rivals(text, text:find("%S", #name + 1) --[[@as integer]])
  end
  if not name then
    errors.bad_line(path, line, "expected a path, a frame count and a label, got %s", check.show(text))
  end
  local further = text:find("^%s+%d", after) ~= nil
  return { line = line, name = name, count = count, label = label, further = further, rivals = rivals }
end

---@param name string
---@param root string
---@return boolean
local function exists(name, root)
  return files.exists(lists.path(name, root))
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
  local likelier = rival.count >= SHORTEST_CLIP and rival.count > (tonumber(line.count) or 0)
  return not evidence.further and (evidence.plain or likelier)
end

---@param path string
---@param root string
---@return stoker.internal.ListLine[]
return function(path, root)
  local lines, evidence = {}, nil
  for line, text in lists.lines(path) do
    lines[#lines + 1] = split(path, line, text)
  end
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
