-- The class names of a set of boxes.

local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local lists = require("stoker.internal.read.text.lists")

---@param given string[]|integer|string the names, their count, or a file with one on each line
---@param what string
---@return string[]
return function(given, what)
  local names = {}
  if type(given) == "string" then
    for _, name in lists.lines(given) do
      names[#names + 1] = name
    end
  else
    for i = 1, type(given) == "table" and #given or given do
      names[i] = type(given) == "number" and tostring(i - 1) or check.type(given[i], what .. ": a class", "string")
    end
  end
  if #names == 0 and type(given) == "string" then
    errors.bad_data(given, "it names no classes")
  elseif #names == 0 then
    errors.raise("%s: there must be at least one class", what)
  end
  return names
end
