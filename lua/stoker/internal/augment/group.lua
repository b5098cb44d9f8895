-- The spatial values of a sample, found once so that a run of transforms can change them together.
--
-- A group is a flat list { owner, key, owner, key, ... } of places in a copy of the sample, in an
-- order that does not depend on `pairs`. Most samples have one spatial value, so the loops here
-- treat the first apart: LuaJIT cannot compile a loop that never repeats.

local boxes = require("stoker.internal.values.coordinates.boxes")
local check = require("stoker.internal.base.check")
local clip = require("stoker.internal.values.clip")
local errors = require("stoker.internal.base.errors")
local flow = require("stoker.internal.values.flow")
local image = require("stoker.internal.values.image")
local keypoints = require("stoker.internal.values.coordinates.keypoints")
local mask = require("stoker.internal.values.mask")
local new_table = require("table.new")
local pairs = require("stoker.internal.base.traversal").pairs

local group = {}

---@class stoker.internal.Group
---@field [integer] any
---@field root table the copy

---@alias stoker.internal.Step fun(values: stoker.internal.Group, ctx: table?)

local DEEPEST_NESTING = 32

---The step behind each transform that has one.
---@type table<function, stoker.internal.Step>
local steps = setmetatable({}, { __mode = "k" })

---@param value any
---@return boolean
local function is_spatial(value)
  if type(value) ~= "cdata" and type(value) ~= "table" then
    return false
  end
  return image.is(value) or mask.is(value) or flow.is(value) or boxes.is(value) or keypoints.is(value) or clip.is(value)
end

---@param value any
---@return boolean
local function is_plain_table(value)
  return type(value) == "table" and getmetatable(value) == nil
end

---@param a any
---@param b any
---@return boolean
local function precedes(a, b)
  if type(a) ~= type(b) then
    return type(a) < type(b)
  end
  return (type(a) == "string" or type(a) == "number") and a < b
end

---Adds a place, keeping those of one owner in the order of their keys.
---@param places any[]
---@param owner table
---@param key any
local function insert(places, owner, key)
  local at = #places
  places[at + 1] = owner
  while at > 0 and places[at - 1] == owner and precedes(key, places[at]) do
    places[at + 2] = places[at]
    at = at - 2
  end
  places[at + 2] = key
end

---Copies nested tables, and notes where the copy holds spatial values.
---@param source table
---@param values any[]
---@param depth integer
---@return table
local function gather(source, values, depth)
  local copy, nested = new_table(0, 4), nil
  for key, value in pairs(source) do
    copy[key] = value
    if is_spatial(value) then
      insert(values, copy, key)
    elseif is_plain_table(value) then
      nested = nested or {}
      insert(nested, copy, key)
    end
  end
  if nested then
    if depth == DEEPEST_NESTING then
      errors.raise("a transform was given tables nested over %d deep; does one contain itself?", DEEPEST_NESTING)
    end
    for i = 2, #nested, 2 do
      copy[nested[i]] = gather(copy[nested[i]], values, depth + 1)
    end
  end
  return copy
end

---Runs a step on a value or a table of them, and leaves the original as it was.
---@param step stoker.internal.Step
---@param value any
---@param ctx table?
---@return any
function group.run(step, value, ctx)
  if is_plain_table(value) then
    local values = new_table(2, 1)
    values.root = gather(value, values, 1)
    if values[1] then
      step(values, ctx)
    end
    return values.root
  elseif is_spatial(value) then
    local root = { value }
    step({ root, 1, root = root }, ctx)
    return root[1]
  elseif value == nil then
    check.fail(value, "a transform's argument", "a value or a table of values")
  end
  return value
end

---The transform for a step that replaces each spatial value by another.
---@param step stoker.internal.Step
---@return stoker.Transform
function group.transform(step)
  local function transform(value, ctx)
    return (group.run(step, value, ctx))
  end
  steps[transform] = step
  return transform
end

---@param transform any
---@return stoker.internal.Step?
function group.step_of(transform)
  return steps[transform]
end

---The dotted name of a place.
---@param within table
---@param owner table
---@param key any
---@return string?
local function name_of(within, owner, key)
  if within == owner then
    return tostring(key)
  end
  for parent, value in pairs(within) do
    local name = is_plain_table(value) and name_of(value, owner, key)
    if name then
      return tostring(parent) .. "." .. name
    end
  end
end

---@param values stoker.internal.Group
---@param at integer
---@return string
local function show(values, at)
  local owner, key = values[at], values[at + 1]
  return ('"%s" is %dx%d'):format(name_of(values.root, owner, key), owner[key]:width(), owner[key]:height())
end

---The size that all the values must share.
---@param values stoker.internal.Group
---@param what string
---@return integer width
---@return integer height
function group.size(values, what)
  local first = values[1][values[2]]
  local width, height = first:width(), first:height()
  for at = 3, #values, 2 do
    local value = values[at][values[at + 1]]
    if value:width() ~= width or value:height() ~= height then
      errors.raise("%s: sizes differ: %s, but %s (T.On restricts a transform)", what, show(values, 1), show(values, at))
    end
  end
  return width, height
end

---Replaces every value by `change(value, a, ...)`.
---@param values stoker.internal.Group
---@param change function
function group.map(values, change, a, b, c, d, e, f)
  local owner, key = values[1], values[2]
  owner[key] = change(owner[key], a, b, c, d, e, f)
  for at = 3, #values, 2 do
    owner, key = values[at], values[at + 1]
    owner[key] = change(owner[key], a, b, c, d, e, f)
  end
end

---@param value any
---@param method string
---@return any
local function call(value, method, a, b, c, d, e)
  return (value[method](value, a, b, c, d, e))
end

---Replaces every value by the result of one of its geometric methods.
---@param values stoker.internal.Group
---@param method string
function group.move(values, method, a, b, c, d, e)
  group.map(values, call, method, a, b, c, d, e)
end

---@param value any
---@param change function
---@return any
local function change_images(value, change, a, b, c, d)
  if image.is(value) then
    return (change(value, a, b, c, d))
  end
  return clip.is(value) and value:map(change, a, b, c, d) or value
end

---Replaces every image, and every frame of a clip, by `change(image, a, ...)`.
---@param values stoker.internal.Group
---@param change fun(picture: stoker.Image, ...): stoker.Image
function group.recolor(values, change, a, b, c, d)
  group.map(values, change_images, change, a, b, c, d)
end

return group
