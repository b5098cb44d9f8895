-- The protocol for values, as users meet it: new kinds, and the walk of a sample.

local C = require("stoker.internal.base.runtime")
local Sample = require("stoker.internal.values.sample")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local fields = require("stoker.internal.values.fields")
local kinds = require("stoker.internal.values.kinds")
local schema = require("stoker.internal.base.schema")
local spatial_methods = require("stoker.internal.values.spatial_methods")
local steps = require("stoker.internal.values.steps")

---@class stoker.spatial
local spatial = { is = kinds.is_spatial }

---@class stoker.KindDefinition
---@field size fun(value: any): integer, integer the width and height of the picture that the value lies on
---@field move fun(value: any, step: stoker.Step): any the value after a geometric step
---@field collate? fun(value: any): any what a batch holds for it: a tensor, a number or a value of another kind
---@field recolor? fun(value: any, change: fun(image: stoker.Image): stoker.Image): any if colour touches it
---@field name string? for `info.kinds` and messages
---@field field stoker.FieldRule? the rule that `fields` starts from

local REQUIRED, OPTIONAL = { type = "function", required = true }, { type = "function" }
local RULES = {
  size = REQUIRED,
  move = REQUIRED,
  collate = OPTIONAL,
  recolor = OPTIONAL,
  name = { type = "path" },
  field = { type = "table" },
}

---The table in which values with this metatable find their methods.
---@param metatable table
---@return table
local function methods_of(metatable)
  local index = metatable.__index or metatable
  metatable.__index = index
  if type(index) == "table" then
    return index
  end
  local added = {}
  function metatable.__index(value, key)
    local own = index(value, key)
    return own == nil and added[key] or own
  end
  return added
end

---Makes the tables with this metatable a kind of spatial value.
---@param metatable table
---@param definition stoker.KindDefinition
function spatial.define(metatable, definition)
  local what = "spatial.define"
  local kind = schema.apply(check.type(definition, what .. ": the definition", "table"), RULES, what)
  local name, size, recolor = kind.name or "a kind", kind.size, kind.recolor
  local earlier = kinds.of_class(check.type(metatable, what .. ": the metatable", "table"))
  if kinds.BUILT_IN[name] or name == "number" or name == "list" or #name >= C.STK_KIND_BYTES then
    check.fail(name, what .. ": name", ("shorter than %d bytes, and not a built-in kind's"):format(C.STK_KIND_BYTES))
  elseif earlier and kinds.BUILT_IN[earlier.name] then
    errors.raise("%s: the built-in kind %s cannot be defined again", what, earlier.name)
  end
  kind.field = kind.field and fields.check(kind.field, what .. ": field")
  function kind.size(value)
    local width, height = size(value)
    return check.side(width, "the width that size returns"), check.side(height, "the height that size returns")
  end
  kind.recolor = recolor
    and function(value, change, a, b, c)
      return recolor(value, function(image)
        return change(image, a, b, c)
      end)
    end
  spatial_methods.define(metatable, methods_of(metatable), kind)
end

---A value of any kind after a step, for kinds that are made of others.
---@generic T
---@param value T
---@param step stoker.Step
---@return T
function spatial.move(value, step)
  if not kinds.is_spatial(value) then
    check.fail(value, "spatial.move: the value", "a spatial value")
  elseif not steps.is(step) then
    check.fail(step, "spatial.move: the step", "a step")
  end
  return (kinds.of(value).move(value, step))
end

local mapped, measured = {}, {}

---A copy of a sample with `change(value)` in place of each spatial value.
---@generic T
---@param value T a table, nested to any depth, or a single value
---@param change fun(value: any): any
---@return T
function spatial.map(value, change)
  check.type(change, "spatial.map: the second argument", "function")
  local sample = Sample.new(value)
  if sample:open(mapped, "spatial.map") then
    sample:map(change)
  end
  return sample:get()
end

---The size that a sample's spatial values share, or nil if it has none.
---@param value any
---@return integer? width
---@return integer? height
function spatial.size(value)
  local sample = Sample.new(value)
  if sample:open(measured, "spatial.size") then
    return sample:size()
  end
  return nil
end

return spatial
