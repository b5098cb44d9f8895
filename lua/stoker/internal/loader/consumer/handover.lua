-- The last changes to a batch before the consumer has it.

local errors = require("stoker.internal.base.errors")
local handles = require("stoker.internal.base.handles")
local layouts = require("stoker.internal.values.layout")
local next = require("stoker.internal.base.traversal").next

local handover = {}

---@param value any
---@param own table<any, any>
---@return boolean
local function holds_others(value, own)
  for handle in next, handles.within(value) do
    if not own[handle] and handle._object ~= nil then
      return true
    end
  end
  return false
end

---The value with new handles in place of those that the loader did not make, so that releasing a batch never frees
---what the script's `finish` attached and may still be using. Tables that hold such handles are copied.
---@param value any
---@param own table<any, any> the handles that the loader made
---@param copies table<table, table>
---@return any
function handover.detached(value, own, copies)
  if copies[value] or not holds_others(value, own) then
    return copies[value] or value
  elseif type(value) == "cdata" then
    return (handles.class_of(value).share(value._object, 0))
  end
  local copy = {}
  copies[value] = copy
  for key, item in next, value do
    copy[key] = handover.detached(item, own, copies)
  end
  return setmetatable(copy, debug.getmetatable(value))
end

---@param by_name table<string, any>
---@param names table<string, string>
---@return table<string, any>
local function under_new_names(by_name, names)
  local result = {}
  for name, value in next, by_name do
    result[names[name] or name] = value
  end
  return result
end

---Applies the rules that rename keys, to a batch and to its info.
---@param batch any
---@param info stoker.BatchInfo
---@param rules table<string, stoker.FieldRule>
---@return any batch
function handover.renamed(batch, info, rules)
  local values, keys, paths, taken, names = { batch }, {}, { "" }, {}, {}
  local layout = layouts.read(values, function(name)
    return info.kinds[name]
  end)
  info.renamed = {}
  for at = 2, #layout do
    local place = layout[at]
    local name = place.name --[[@as string]]
    keys[at] = rules[name] and rules[name].rename or place.key
    local new_name = paths[place.parent] .. tostring(keys[at])
    if taken[new_name] and (new_name ~= name or taken[new_name] ~= name) then
      errors.raise('fields: after renaming, "%s" and "%s" are both "%s"', taken[new_name], name, new_name)
    end
    paths[at], taken[new_name], names[name] = new_name .. ".", name, new_name
    info.renamed[new_name] = new_name ~= name and name or nil
  end
  info.kinds, info.sizes = under_new_names(info.kinds, names), under_new_names(info.sizes, names)
  return layouts.build(layout, values, keys)
end

return handover
