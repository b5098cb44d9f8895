-- The protocol for values. Each kind is defined once, and transforms, the geometric methods, collation, preview and
-- `check` know a value only through its kind.

local errors = require("stoker.internal.base.errors")
local handles = require("stoker.internal.base.handles")

local kinds = {}

local getmetatable, rawget, type = getmetatable, rawget, type

---A kind is spatial if it has `size` and `move`. It reaches a batch as what `collate` gives, or by `write`.
---@class stoker.internal.Kind
---@field name string? for `info.kinds` and messages
---@field size? fun(value: any): integer, integer of the picture that the value lies on
---@field move? fun(value: any, step: stoker.Step): any
---@field pixels? fun(value: any): any an stk_image of that size, whose file may be to blame for it
---@field recolor? fun(value: any, change: function, ...): any with `change(image, ...)` in place of each of its images
---@field flip? fun(value: any, name: "hflip"|"vflip"): any for a value that is drawn from spatial ones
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
  alpha = "stoker.internal.values.alpha",
  alpha_clip = "stoker.internal.values.clip",
  boxes = "stoker.internal.values.coordinates.boxes",
  boxes_cxcywh = "stoker.internal.values.coordinates.box_formats",
  boxes_xywh = "stoker.internal.values.coordinates.box_formats",
  clip = "stoker.internal.values.clip",
  flow = "stoker.internal.values.flow",
  image = "stoker.internal.values.image",
  keypoints = "stoker.internal.values.coordinates.keypoints",
  mask = "stoker.internal.values.mask",
  mask_clip = "stoker.internal.values.clip",
  masks = "stoker.internal.values.mask.set",
  one_hot = "stoker.internal.values.mask.one_hot",
  tensor = "stoker.internal.values.tensor",
}

local KEY, MOST_ANCESTORS = "__stoker_kind", 16

---@type table<string, stoker.internal.Kind>, table<string, integer>
local by_id, times_defined = {}, {}

---The calls that lead from the top level of a file to here. They are the same wherever that file runs.
---@return string
local function trail()
  local lines = {}
  for level = 2, math.huge do
    local frame = debug.getinfo(level, "Sl")
    if frame and not errors.is_library(frame.source) then
      lines[#lines + 1] = frame.short_src .. ":" .. frame.currentline
    end
    if not frame or frame.what == "main" then
      break
    end
  end
  return table.concat(lines, " ")
end

---Makes the tables with this metatable, or the handles of this class, a kind.
---@param class table
---@param kind stoker.internal.Kind
function kinds.define(class, kind)
  local place = trail()
  times_defined[place] = (times_defined[place] or 0) + 1
  kind.id, kind.metatable = kinds.BUILT_IN[kind.name] and kind.name or place .. " #" .. times_defined[place], class
  by_id[kind.id], by_id[kind.name or kind.id] = kind, kind
  rawset(class, KEY, kind)
end

---A script that runs again gives its kinds the ids that they had before.
function kinds.begin_script()
  times_defined = {}
end

---@param id string or a kind's name
---@return stoker.internal.Kind?
function kinds.find(id)
  if kinds.BUILT_IN[id] then
    require(kinds.BUILT_IN[id])
  end
  return by_id[id]
end

---The kind of a class, or else of one that it inherits from. No metamethod runs, since a class may be strict.
---@param class any
---@param ancestors integer? how many more to try
---@return stoker.internal.Kind?
local function of_class(class, ancestors)
  if type(class) ~= "table" or ancestors == 0 then
    return nil
  end
  local above = getmetatable(class)
  return rawget(class, KEY)
    or type(above) == "table" and of_class(rawget(above, "__index"), (ancestors or MOST_ANCESTORS) - 1)
    or nil
end
kinds.of_class = of_class

---@type fun(value: userdata): stoker.internal.Kind?
local of_userdata = function() end

---Another library's values, such as Torch7's tensors, cannot be marked with their kind.
---@param recognize fun(value: userdata): stoker.internal.Kind?
function kinds.recognize_userdata(recognize)
  of_userdata = recognize
end

---@param value any
---@return stoker.internal.Kind?
function kinds.of(value)
  if type(value) == "userdata" then
    return (of_userdata(value))
  end
  return (
    of_class(type(value) == "table" and getmetatable(value) or type(value) == "cdata" and handles.class_of(value))
  )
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
