-- What `stoker check` says of a script that runs, but may not mean what it does.

local Sample = require("stoker.internal.values.sample")
local Tensor = require("stoker.internal.values.tensor.class")
local errors = require("stoker.internal.base.errors")
local fields = require("stoker.internal.values.fields")
local schema = require("stoker.internal.base.schema")
local script = require("stoker.internal.loader.script")
local tables = require("stoker.internal.base.tables")

local warnings = {}

-- Enough that a transform under RandomApply is likely to run.
local TRIALS = 24
-- A tensor of two dimensions that is smaller is more likely a matrix than a map.
local SMALLEST_MAP = 8

---Whether a tensor's last two dimensions are the picture's, at some stride.
---@param value any
---@param width integer
---@param height integer
---@return boolean
local function is_map(value, width, height)
  local dims = Tensor.is(value) and value:dim() or 0
  if dims < 2 or math.min(value:size(dims), value:size(dims - 1)) < (dims == 2 and SMALLEST_MAP or 2) then
    return false
  end
  local stride = math.ceil(width / value:size(dims))
  return math.ceil(width / stride) == value:size(dims) and math.ceil(height / stride) == value:size(dims - 1)
end

---Runs some samples on the caller, and finds the maps that are already drawn when a geometric transform comes.
---@param loader stoker.Loader
---@param indices integer[] of good samples
---@param list string[] added to
function warnings.of_early_maps(loader, indices, list)
  local found = {}
  function Sample.watch(sample, width, height)
    for at, place in ipairs(sample.layout) do
      local effect = place.kind and place.kind.flip and "follows flips, but no other step"
        or is_map(sample[at], width, height) and "is a tensor, and stays put while the rest moves"
      if effect and not found[place.name] then
        local message = '"%s" is drawn before %s, so it %s; draw it after the last geometric transform'
        found[place.name] = message:format(place.name, sample.what, effect)
      end
    end
  end
  for trial = 1, TRIALS do
    -- A script need not serve every epoch, and other failures have been reported.
    local ran, raised = pcall(loader.sample, loader, indices[(trial - 1) % #indices + 1], { epoch = trial })
    if not ran and errors.is_interrupt(raised) then
      error(raised, 0)
    end
  end
  Sample.watch = nil
  for _, name in ipairs(tables.sorted_keys(found)) do
    list[#list + 1] = found[name]
  end
end

---Finds the rules in `fields` that are for no key.
---@param rules table<string, stoker.FieldRule>
---@param seen table<string, boolean> the name of every value in the samples and the batches
---@param list string[] added to
function warnings.of_unused_rules(rules, seen, list)
  local names = tables.merged(seen, fields.parents(seen))
  for _, name in ipairs(tables.sorted_keys(rules)) do
    if not (names[name] or rules[name].optional) then
      local nearest = schema.nearest(name, tables.sorted_keys(names))
      local hint = nearest and ('; the nearest is "%s"'):format(nearest) or ""
      list[#list + 1] = ('fields has a rule for "%s", but no sample has that key%s'):format(name, hint)
    end
  end
end

---@param dataset stoker.Dataset
---@param list string[] added to
function warnings.of_idle_postprocess(dataset, list)
  if dataset.postprocess ~= nil and not script.has_hook(dataset, "postprocess") then
    list[#list + 1] =
      "the loader does not call postprocess, which must take no arguments and return function(batch, info)"
  end
end

return warnings
