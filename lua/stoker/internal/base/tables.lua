-- Helpers for plain tables.

local traversal = require("stoker.internal.base.traversal")

local tables = {}

local pairs = traversal.pairs

---@param a any
---@param b any
---@return boolean
local function precedes(a, b)
  if type(a) ~= type(b) then
    return type(a) < type(b)
  elseif type(a) == "number" then
    return a < b
  end
  return tostring(a) < tostring(b)
end

---A table's keys in an order that is the same in every run: numbers, then strings.
---@param map table
---@return any[]
function tables.sorted_keys(map)
  local keys, count = {}, traversal.count(map)
  while rawget(map, #keys + 1) ~= nil do
    keys[#keys + 1] = #keys + 1
  end
  if #keys < count then -- A list needs no sorting.
    keys = {}
    for key in pairs(map) do
      keys[#keys + 1] = key
    end
    table.sort(keys, precedes)
  end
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

---As `merged`, with the metatable of `base`.
---@param base table
---@param changes table?
---@return table
function tables.changed(base, changes)
  return setmetatable(tables.merged(base, changes), debug.getmetatable(base))
end

return tables
