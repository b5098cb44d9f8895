-- Transforms as plain data, for the loader's `transform` setting. Names are looked up, and nothing is run as code.

local C = require("stoker.internal.base.runtime")
local arguments = require("stoker.internal.augment.arguments")
local check = require("stoker.internal.base.check")
local definitions = require("stoker.internal.augment.catalogue").definitions
local errors = require("stoker.internal.base.errors")
local schema = require("stoker.internal.base.schema")
local tables = require("stoker.internal.base.tables")
local transform = require("stoker.internal.augment.transform")
local traversal = require("stoker.internal.base.traversal")

require("stoker.internal.augment.color")
require("stoker.internal.augment.combine")
require("stoker.internal.augment.crops")
require("stoker.internal.augment.scales")
require("stoker.internal.augment.sizes")
require("stoker.internal.augment.views")
require("stoker.internal.augment.warps")

local descriptions = {}

---@param value any
---@return boolean
local function is_list(value)
  return type(value) == "table" and traversal.count(value) == #value
end

---@param description any
---@param depth integer
---@param is_geometry_final boolean?
---@return stoker.Transform
local function build(description, depth, is_geometry_final)
  if not (is_list(description) or type(description) == "table" and description.name ~= nil) then
    check.fail(description, "a step", 'plain data such as { name = "Resize", size = 256 }, or a list of steps')
  elseif depth > C.stk_limit_get(C.STK_MAX_NESTING) then
    errors.raise("the steps are nested too deeply (see stoker.limits)")
  end
  local given = is_list(description) and { name = "Compose", transforms = description } or tables.merged(description)
  local name = check.type(given.name, "a step's name", "string")
  local definition = definitions[name]
  if not definition then
    local nearest = schema.nearest(name, tables.sorted_keys(definitions))
    errors.raise('there is no transform %s; did you mean "%s"?', check.show(name), nearest)
  end
  given.name = nil
  for _, parameter in ipairs(definition.parameters) do
    local key, value = parameter[1], given[parameter[1]]
    if parameter.holds == "transforms" and is_list(value) then
      given[key] = {}
      for i = 1, #value do
        given[key][i] = build(value[i], depth + 1, is_geometry_final)
      end
    elseif parameter.holds and value ~= nil then
      given[key] = build(value, depth + 1, is_geometry_final)
    end
  end
  local step = definition.make(schema.apply(given, arguments.rules(definition.parameters), name), name)
  if is_geometry_final and transform.is_geometric(step) then
    errors.raise(
      "transform: %s would move the picture away from the targets that this dataset has already made; "
        .. "change its geometry by its options, or in a copy of its script (stoker new NAME --like DATASET)",
      name
    )
  end
  return step
end

---The transform that plain data describes: `{ name = "Resize", size = 256 }`, or a list of such steps.
---@param description any
---@param is_geometry_final boolean? whether to refuse geometric steps
---@return stoker.Transform
function descriptions.build(description, is_geometry_final)
  return build(description, 1, is_geometry_final)
end

---Each transform's parameters, by its name.
---@return table<string, { name: string, default: any, required: boolean?, holds: string?, one_of: any[]? }[]>
function descriptions.signatures()
  local signatures = {}
  for name, definition in traversal.pairs(definitions) do
    signatures[name] = {}
    for i, rule in ipairs(definition.parameters) do
      signatures[name][i] =
        { name = rule[1], default = rule.default, required = rule.required, holds = rule.holds, one_of = rule.one_of }
    end
  end
  return signatures
end

return descriptions
