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
require("stoker.internal.augment.conversions")
require("stoker.internal.augment.crops")
require("stoker.internal.augment.degrade")
require("stoker.internal.augment.erasing")
require("stoker.internal.augment.mixing")
require("stoker.internal.augment.objects")
require("stoker.internal.augment.policies")
require("stoker.internal.augment.scales")
require("stoker.internal.augment.sizes")
require("stoker.internal.augment.tones")
require("stoker.internal.augment.views")
require("stoker.internal.augment.warps")

local descriptions = {}

local IS_CODE = "takes a function, so it has no form as data; write it in a script's preprocess"
local IS_NEEDLESS = "only changes a Python type, and an image becomes a tensor in its batch; leave it out"

---Why some names that users know have no definition.
local ABSENT = {
  Joint = IS_CODE,
  Lambda = IS_CODE,
  PILToTensor = IS_NEEDLESS,
  ToImage = IS_NEEDLESS,
  ToPILImage = IS_NEEDLESS,
  ToPureTensor = IS_NEEDLESS,
}

---@param value any
---@return boolean
local function is_list(value)
  return type(value) == "table" and traversal.count(value) == #value
end

---@param description any
---@param depth integer
---@param vet fun(step: stoker.Transform, name: string) is shown each step that holds no others
---@return stoker.Transform
local function build(description, depth, vet)
  if not (is_list(description) or type(description) == "table" and description.name ~= nil) then
    check.fail(description, "a step", 'plain data such as { name = "Resize", size = 256 }, or a list of steps')
  elseif depth > C.stk_limit_get(C.STK_MAX_NESTING) then
    errors.raise("the steps are nested too deeply (see stoker.limits)")
  end
  local given = is_list(description) and { name = "Compose", transforms = description } or tables.merged(description)
  local name = check.type(given.name, "a step's name", "string")
  local definition = definitions[name]
  if ABSENT[name] then
    errors.raise("%s %s", name, ABSENT[name])
  elseif not definition then
    errors.raise("there is no transform %s; %s", check.show(name), schema.advice(name, tables.sorted_keys(definitions)))
  end
  given.name = nil
  local holds_steps = false
  for _, parameter in ipairs(definition.parameters) do
    local key, value = parameter[1], given[parameter[1]]
    holds_steps = holds_steps or parameter.holds ~= nil
    if parameter.holds == "transforms" and is_list(value) then
      given[key] = {}
      for i = 1, #value do
        given[key][i] = build(value[i], depth + 1, vet)
      end
    elseif parameter.holds and value ~= nil then
      given[key] = build(value, depth + 1, vet)
    end
  end
  local step = definition.make(schema.apply(given, arguments.rules(definition.parameters), name), name)
  if not holds_steps then
    vet(step, name)
  end
  return step
end

---The transform of samples that plain data describes: `{ name = "Resize", size = 256 }`, or a list of such steps.
---@param description any
---@param is_geometry_final boolean? whether to refuse geometric steps
---@return stoker.Transform
function descriptions.build(description, is_geometry_final)
  return build(description, 1, function(step, name)
    if transform.is_for_batches(step) then
      errors.raise("%s mixes a batch, not one sample: give it as the loader's postprocess setting", name)
    elseif is_geometry_final and transform.is_geometric(step) then
      errors.raise(
        "transform: %s would move the picture away from the targets that this dataset has already made; "
          .. "change its geometry by its options, or in a copy of its script (stoker new NAME --like DATASET)",
        name
      )
    end
  end)
end

---The same for a transform of batches.
---@param description any
---@return stoker.Transform
function descriptions.build_for_batches(description)
  return build(description, 1, function(step, name)
    if not (transform.is_for_batches(step) or name == "Identity") then
      errors.raise("postprocess: %s changes one sample, not a batch: give it in the transform setting", name)
    end
  end)
end

---Each transform's parameters, by its name: their own names, and what their rules say of defaults and choices.
---@return table<string, table[]>
function descriptions.signatures()
  local signatures = {}
  for name, definition in traversal.pairs(definitions) do
    signatures[name] = {}
    for i, rule in ipairs(definition.parameters) do
      signatures[name][i] = {
        name = rule[1],
        default = rule.default,
        required = rule.required,
        implied = rule.implied,
        holds = rule.holds,
        one_of = rule.one_of,
      }
    end
  end
  return signatures
end

return descriptions
