-- The one walk of a sample. A layout lists the places in a sample's nested tables, each table before its contents.
--
-- Samples nearly always have the keys of a recent one, so a layout is learned once and afterwards only compared.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local count_keys = require("stoker.internal.base.traversal").count
local errors = require("stoker.internal.base.errors")
local kind_of = require("stoker.internal.values.kinds").of
local tables = require("stoker.internal.base.tables")

local layouts = {}

local rawget, type = rawget, type

local MOST_REMEMBERED = 4

---@class stoker.internal.Place
---@field parent integer the place of its table; the sample itself is place 1, and has 0
---@field key any
---@field name string? dotted; nil for the sample itself
---@field kind stoker.internal.Kind?
---@field is_table boolean whether it holds a table that is not a kind of value
---@field size integer? how many keys that table has, unless it is taken whole

---It never changes once it is learned.
---@class stoker.internal.Layout
---@field [integer] stoker.internal.Place
---@field spatial integer[] the places of spatial values
---@field drawn integer[] those of values that were drawn from spatial ones

---Says which tables within a sample are not to be entered.
---@alias stoker.internal.IsWhole fun(name: string, value: table): any

---@param layout stoker.internal.Layout
---@param place any its parent, key and name
---@param value any
---@param is_whole stoker.internal.IsWhole
---@param depth integer
local function add(layout, place, value, is_whole, depth)
  local at, kind = #layout + 1, kind_of(value)
  layout[at], place.kind, place.is_table = place, kind, type(value) == "table" and not kind
  if kind and (kind.move or kind.flip) then
    table.insert(kind.move and layout.spatial or layout.drawn, at)
  elseif place.is_table and not (place.name and is_whole(place.name, value)) then
    if depth > C.stk_limit_get(C.STK_MAX_NESTING) then
      local advice = "no table of a sample may contain itself, and stoker.limits sets the depth"
      errors.raise("%s is nested too deeply, or contains itself; %s", check.show(place.name), advice)
    end
    local keys, prefix = tables.sorted_keys(value), place.name and place.name .. "." or ""
    place.size = #keys
    for _, key in ipairs(keys) do
      add(layout, { parent = at, key = key, name = prefix .. tostring(key) }, rawget(value, key), is_whole, depth + 1)
    end
  end
end

---Whether the value at a place is of the sort that the layout has there. It is put in `values`.
---@param layout stoker.internal.Layout
---@param at integer
---@param values table
---@param is_whole stoker.internal.IsWhole
---@return boolean
local function fits(layout, at, values, is_whole)
  local place = layout[at]
  if at > 1 then
    values[at] = rawget(values[place.parent], place.key)
  end
  local value = values[at]
  if type(value) == "nil" or kind_of(value) ~= place.kind then
    return false
  elseif place.kind or type(value) ~= "table" then
    return not place.is_table
  elseif at > 1 and is_whole(place.name, value) then
    return place.is_table and not place.size
  end
  return (at == 1 and values.key_count or count_keys(value)) == place.size
end

---@param layout stoker.internal.Layout
---@param values any[]
---@param is_whole stoker.internal.IsWhole
---@return boolean
local function fill(layout, values, is_whole)
  -- Two places stand apart, since LuaJIT cannot compile a loop that never repeats.
  local matches = fits(layout, 1, values, is_whole) and (not layout[2] or fits(layout, 2, values, is_whole))
  for at = 3, #layout do
    matches = matches and fits(layout, at, values, is_whole)
  end
  return matches
end

---Given a sample as `values[1]`, puts the value at each of its other places in `values`.
---@param values table it may have the sample's `key_count`
---@param is_whole stoker.internal.IsWhole
---@param recent stoker.internal.Layout[]? the caller's own memory, newest first
---@return stoker.internal.Layout
function layouts.read(values, is_whole, recent)
  recent = recent or {}
  if recent[1] and fill(recent[1], values, is_whole) then
    return recent[1]
  end
  for i = 2, #recent do
    if fill(recent[i], values, is_whole) then
      return recent[i]
    end
  end
  local layout = { spatial = {}, drawn = {} }
  add(layout, { parent = 0 }, values[1], is_whole, 1)
  for at = 2, #layout do
    values[at] = rawget(values[layout[at].parent], layout[at].key)
  end
  recent[MOST_REMEMBERED] = nil
  table.insert(recent, 1, layout)
  return layout
end

---A sample with these values, in new tables with the old ones' metatables.
---@param layout stoker.internal.Layout
---@param values any[] taken over
---@param keys table<integer, any>? other keys for some places
---@return any
function layouts.build(layout, values, keys)
  for at, place in ipairs(layout) do
    if place.size then
      values[at] = setmetatable({}, getmetatable(values[at]) ~= nil and debug.getmetatable(values[at]) or nil)
    end
    if at > 1 then
      rawset(values[place.parent], keys and keys[at] or place.key, values[at])
    end
  end
  return values[1]
end

return layouts
