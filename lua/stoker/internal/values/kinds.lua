-- The protocol for values. Each kind is defined once, and transforms, the geometric methods, collation, preview and
-- `check` know a value only through its kind.

local errors = require("stoker.internal.base.errors")
local handles = require("stoker.internal.base.handles")

local kinds = {}

local getmetatable, type = getmetatable, type

---A kind is spatial if it has `size` and `move`. It reaches a batch as what `collate` gives, or by `write`.
---@class stoker.internal.Kind
---@field name string? for `info.kinds` and messages
---@field size? fun(value: any): integer, integer of the picture that the value lies on
---@field move? fun(value: any, step: stoker.Step): any
---@field recolor? fun(value: any, change: function, ...): any with `change(image, ...)` in place of each of its images
---@field redraw? fun(value: any, moved: fun(source: any): any): any of a value that was drawn from spatial ones
---@field collate? fun(value: any): any a simpler value
---@field describe? fun(value: any, array: any): any? sets an stk_array's type and shape, and gives any normalisation
---@field want? fun(value: any) announces the value, before any of its sample is written
---@field write? fun(value: any, array: any)
---@field field stoker.FieldRule? the rule that `fields` starts from
---@field channel_dim integer? from 0, for pictures: the values that the loader's `dtype` and `channels_last` concern
---@field has_pixels boolean? whether its last two dimensions are the picture's, which `size_divisible` rounds up
---@field has_unknowns boolean? whether NaN is a proper value
---@field classes? fun(collated: stoker.Tensor): stoker.Tensor? the class labels in it
---@field id string? the same in every Lua state
---@field metatable table?

-- A Lua state loads only the kinds that it meets.
kinds.BUILT_IN = {
  boxes = "stoker.internal.values.coordinates.boxes",
  clip = "stoker.internal.values.clip",
  flow = "stoker.internal.values.flow",
  image = "stoker.internal.values.image",
  keypoints = "stoker.internal.values.coordinates.keypoints",
  mask = "stoker.internal.values.mask",
  tensor = "stoker.internal.values.tensor",
}

---@type table<string, stoker.internal.Kind>, table<string, integer>
local by_id, namesakes = {}, {}

---Makes the tables with this metatable, or the handles of this class, a kind.
---@param class table
---@param kind stoker.internal.Kind
function kinds.define(class, kind)
  local name = kind.name or errors.caller_position()
  namesakes[name] = (namesakes[name] or 0) + 1
  kind.id, kind.metatable = namesakes[name] > 1 and name .. "#" .. namesakes[name] or name, class
  by_id[kind.id], class._kind = kind, kind
end

---A script that runs again gives its kinds the ids that they had before.
function kinds.begin_script()
  namesakes = {}
end

---@param id string a kind's name will do, if no other has it
---@return stoker.internal.Kind?
function kinds.find(id)
  if kinds.BUILT_IN[id] then
    require(kinds.BUILT_IN[id])
  end
  return by_id[id]
end

---@param value any
---@return stoker.internal.Kind?
function kinds.of(value)
  local class = type(value) == "table" and getmetatable(value) or type(value) == "cdata" and handles.class_of(value)
  return type(class) == "table" and class._kind or nil
end

---The test for the values with a metatable.
---@param class table
---@return fun(value: any): boolean
function kinds.test(class)
  return function(value)
    return type(value) == "table" and getmetatable(value) == class
  end
end

---@param value any
---@return boolean
function kinds.is_spatial(value)
  local kind = kinds.of(value)
  return kind ~= nil and kind.move ~= nil
end

---What is written into a batch for a value: a number, or a value of a kind that has `write`.
---@param value any
---@param kind stoker.internal.Kind
---@param name string the value's, for messages
---@return any simple
---@return stoker.internal.Kind?
function kinds.collated(value, kind, name)
  if kind.write then
    return value, kind
  elseif not kind.collate then
    errors.raise('cannot collate "%s", since its kind was defined without collate', name)
  end
  local simpler = kind.collate(value)
  local simpler_kind = kinds.of(simpler)
  if type(simpler) == "number" then
    return simpler
  elseif not simpler_kind or simpler_kind == kind then
    errors.raise('cannot collate "%s": its collate must return a tensor, a number or another kind of value', name)
  end
  return kinds.collated(simpler, simpler_kind --[[@as stoker.internal.Kind]], name)
end

return kinds
