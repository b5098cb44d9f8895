-- Brace patterns, as the shell and WebDataset have them: "{train,val}-{000..127}.tar".

local errors = require("stoker.internal.base.errors")

local braces = {}

local MOST_NAMES = 2 ^ 20
local LONGEST_PATTERN = 4096

---@param count number
local function check_count(count)
  if count > MOST_NAMES then
    errors.raise("a brace pattern may stand for at most %d names", MOST_NAMES)
  end
end

---@param body string what is between the braces
---@return string[]? numbers nil if it is not a range
local function range(body)
  local first, last = body:match("^(%d+)%.%.(%d+)$")
  if not first or math.max(#first, #last) > 15 then
    return nil
  end
  local from, to = tonumber(first), tonumber(last)
  check_count(math.abs(to - from) + 1)
  local padded = first:find("^0%d") or last:find("^0%d")
  local format, numbers = ("%%0%d.0f"):format(padded and math.max(#first, #last) or 1), {}
  for number = from, to, from <= to and 1 or -1 do
    numbers[#numbers + 1] = format:format(number)
  end
  return numbers
end

---@param body string
---@return string[]? alternatives nil if there is no comma outside inner braces
local function alternatives(body)
  local parts, depth, start = {}, 0, 1
  for position, mark in body:gmatch("()([{},])") do
    if mark ~= "," then
      depth = depth + (mark == "{" and 1 or -1)
    elseif depth == 0 then
      parts[#parts + 1], start = body:sub(start, position - 1), position + 1
    end
  end
  parts[#parts + 1] = body:sub(start)
  return #parts > 1 and parts or nil
end

---@param pattern string
---@param from integer what comes before this is plain text
---@param names string[]
local function expand_into(pattern, from, names)
  local open, close = pattern:find("%b{}", from)
  if not open then
    check_count(#names + 1)
    names[#names + 1] = pattern
    return
  end
  local body = pattern:sub(open + 1, close - 1)
  local choices = range(body) or alternatives(body)
  if not choices then
    return expand_into(pattern, open + 1, names)
  end
  for _, choice in ipairs(choices) do
    expand_into(pattern:sub(1, open - 1) .. choice .. pattern:sub(close + 1), open, names)
  end
end

---Braces that hold neither a range nor a comma stand for themselves.
---@param pattern string
---@return string[]
function braces.expand(pattern)
  if #pattern > LONGEST_PATTERN then
    errors.raise("a brace pattern may be at most %d bytes long; give a list of paths instead", LONGEST_PATTERN)
  end
  local names = {}
  expand_into(pattern, 1, names)
  return names
end

return braces
