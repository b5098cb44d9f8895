-- Helpers for plain tables.

local pairs = require("stoker.internal.base.traversal").pairs

local tables = {}

---A table's keys in an order that is the same in every run: numbers, then strings.
---@param map table
---@return any[]
function tables.sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys, function(a, b)
    if type(a) ~= type(b) then
      return type(a) < type(b)
    elseif type(a) == "number" then
      return a < b
    end
    return tostring(a) < tostring(b)
  end)
  return keys
end

---A shallow copy of `base`, with the entries of `changes` over its own.
---@param base table
---@param changes table?
---@return table
function tables.merged(base, changes)
  local result = {}
  for key, value in pairs(base) do
    result[key] = value
  end
  if changes then
    for key, value in pairs(changes) do
      result[key] = value
    end
  end
  return result
end

return tables
