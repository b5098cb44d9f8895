-- A transform is a function(value, ctx). Behind each of the library's stands an action on a sample, so that a run of
-- them, and the collation after it, take the sample apart only once.

local C = require("stoker.internal.base.runtime")
local Sample = require("stoker.internal.values.sample")
local check = require("stoker.internal.base.check")
local constructors = require("stoker.internal.augment.catalogue").constructors
local errors = require("stoker.internal.base.errors")
local stream = require("stoker.internal.base.stream")

local transform = {}

---@alias stoker.Transform fun(value: any, ctx: table?): any
---@alias stoker.internal.Action fun(sample: stoker.internal.Sample, ctx: table?)

---@type table<function, stoker.internal.Action>
local actions = setmetatable({}, { __mode = "k" })
---@type table<function, true>
local geometric = setmetatable({}, { __mode = "k" })
---@type table<function, true>
local for_batches = setmetatable({}, { __mode = "k" })

---@param action stoker.internal.Action
---@return stoker.Transform
function transform.new(action)
  local function apply(value, ctx)
    if type(value) == "nil" then
      check.fail(value, "a transform's argument", "a value or a table of values")
    end
    local sample = Sample.new(value)
    action(sample, ctx)
    return (sample:get())
  end
  actions[apply] = action
  return apply
end

---The action of any transform, a user's function included.
---@param given any
---@param what string
---@return stoker.internal.Action
function transform.action(given, what)
  if not check.is_callable(given) then
    check.fail(given, what, "a transform or a function")
  elseif constructors[given] then
    errors.raise("%s only makes a transform; call it, as in %s(...)", what, constructors[given])
  end
  return actions[given]
    or function(sample, ctx)
      local result = given(sample:get(), ctx)
      if type(result) == "nil" then
        errors.raise("%s returned nothing; a transform must return its result", what)
      end
      sample:set(result)
    end
end

---A transform that does nothing, and draws nothing, where there are no spatial values.
---@param name string
---@param action stoker.internal.Action
---@return stoker.Transform
function transform.of_values(name, action)
  local recent = {}
  return transform.new(function(sample, ctx)
    if sample:open(recent, name) then
      action(sample, ctx)
    end
  end)
end

---The same for one that needs the size that those values share.
---@param name string
---@param action fun(sample: stoker.internal.Sample, width: integer, height: integer, ctx: table?)
---@return stoker.Transform
function transform.geometric(name, action)
  local made = transform.of_values(name, function(sample, ctx)
    local width, height = sample:size()
    action(sample, width, height, ctx)
  end)
  geometric[made] = true
  return made
end

---@param given stoker.Transform
---@return boolean
function transform.is_geometric(given)
  return geometric[given] or false
end

---A transform for `postprocess`, whose sample is a batch and whose ctx is that batch's info.
---@param action stoker.internal.Action
---@return stoker.Transform
function transform.of_batches(action)
  local made = transform.new(action)
  for_batches[made] = true
  return made
end

---@param given stoker.Transform
---@return boolean
function transform.is_for_batches(given)
  return for_batches[given] or false
end

---Gives every value the same random numbers, since draws of their own would move them apart unnoticed.
---@param sample stoker.internal.Sample
---@param change fun(value: any): any
local function map_alike(sample, change)
  local start, has_drawn = stream.state, false
  sample:map(function(value)
    local changed = change(value)
    has_drawn, stream.state = has_drawn or stream.state ~= start, start
    return changed
  end)
  if has_drawn then
    C.stk_random_start(stream, start, 0, 0, 0) -- Values may have drawn unequal counts, and none is to come again.
  end
end

---A transform that draws once for a sample, and applies the result to every spatial value.
---@param choose fun(width: integer, height: integer, ctx: table?): any a function of one value; nil changes nothing
---@param ... nil
---@return stoker.Transform
function transform.Joint(choose, ...)
  check.no_more("Joint", 1, ...)
  check.type(choose, "Joint: the argument", "function")
  return transform.geometric("Joint", function(sample, width, height, ctx)
    local change = choose(width, height, ctx)
    if change ~= nil and not check.is_callable(change) then
      check.fail(change, "Joint: what its function returns", "a function of one value, or nil")
    elseif change then
      map_alike(sample, change)
    end
  end)
end

return transform
