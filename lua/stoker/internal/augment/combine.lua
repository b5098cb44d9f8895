-- Transforms made of other transforms.

local arguments = require("stoker.internal.augment.arguments")
local check = require("stoker.internal.base.check")
local draw = require("stoker.internal.augment.draw")
local errors = require("stoker.internal.base.errors")
local group = require("stoker.internal.augment.group")
local next = require("stoker.internal.base.traversal").next
local random = require("stoker.internal.base.random")
local tables = require("stoker.internal.base.tables")

local combine = {}

---A library transform as it is; anything else callable, with a check that it returns a value.
---@param transform any
---@param what string
---@return stoker.Transform
local function checked(transform, what)
  if group.step_of(transform) then
    return transform
  elseif not check.is_callable(transform) then
    check.fail(transform, what, "a transform or a function")
  end
  return function(value, ctx)
    local result = transform(value, ctx)
    if result == nil then
      errors.raise("%s returned nothing; a transform must return its result", what)
    end
    return result
  end
end

---@param list any
---@param name string
---@return stoker.Transform[]
local function checked_list(list, name)
  if type(list) ~= "table" or (next(list) ~= nil and table.maxn(list) == 0) then
    check.fail(list, name .. ": the first argument", "a list of transforms")
  end
  local transforms = {}
  for i = 1, table.maxn(list) do
    transforms[i] = checked(list[i], ("%s: item %d"):format(name, i))
  end
  return transforms
end

---@param first stoker.internal.Step
---@param second stoker.internal.Step
---@return stoker.Transform
local function fused(first, second)
  return group.transform(function(values, ctx)
    first(values, ctx)
    second(values, ctx)
  end)
end

---Neighbouring library transforms become one, which searches and copies the sample once.
---@param transforms stoker.Transform[]
---@return stoker.Transform
local function in_sequence(transforms)
  local stages = {}
  for _, transform in ipairs(transforms) do
    local before, step = group.step_of(stages[#stages]), group.step_of(transform)
    if before and step then
      stages[#stages] = fused(before, step)
    else
      stages[#stages + 1] = transform
    end
  end
  return #stages == 1 and stages[1]
    or function(value, ctx)
      for i = 1, #stages do
        value = stages[i](value, ctx)
      end
      return value
    end
end

---@param transforms stoker.Transform[]
---@param ... nil
---@return stoker.Transform
function combine.Compose(transforms, ...)
  if select("#", ...) > 0 then
    errors.raise("Compose takes one list of transforms: write Compose({ first, second })")
  end
  return in_sequence(checked_list(transforms, "Compose"))
end

---Applies all of `transforms` with probability p, and otherwise none.
---@param transforms stoker.Transform[]|stoker.Transform
---@param ... any p, 0.5 by default
---@return stoker.Transform
function combine.RandomApply(transforms, ...)
  local p = arguments.read("RandomApply", { { "p", type = "number", min = 0, max = 1, default = 0.5 } }, ...).p
  local all = in_sequence(checked_list(type(transforms) == "function" and { transforms } or transforms, "RandomApply"))
  return function(value, ctx)
    if draw.chance(p) then
      return all(value, ctx)
    end
    return value
  end
end

---Applies one of `transforms`.
---@param transforms stoker.Transform[]
---@param ... any p, a weight for each; equal by default
---@return stoker.Transform
function combine.RandomChoice(transforms, ...)
  local choices, p = checked_list(transforms, "RandomChoice"), arguments.read("RandomChoice", { { "p" } }, ...).p
  local weights = p ~= nil and arguments.numbers(p, "RandomChoice: p", 0, 1e100)
  if weights and #weights ~= #choices then
    errors.raise("RandomChoice: p has %d weights for %d transforms", #weights, #choices)
  end
  local totals, total = {}, 0
  for i = 1, #choices do
    total = total + (weights and weights[i] or 1)
    totals[i] = total
  end
  if total == 0 then
    errors.raise("RandomChoice: there is nothing to choose")
  end
  return function(value, ctx)
    local point, i = draw.uniform(0, total), 1
    while i < #choices and point >= totals[i] do
      i = i + 1
    end
    return choices[i](value, ctx)
  end
end

---Applies all of `transforms`, in a random order.
---@param transforms stoker.Transform[]
---@return stoker.Transform
function combine.RandomOrder(transforms)
  local all = checked_list(transforms, "RandomOrder")
  return function(value, ctx)
    for _, i in ipairs(random.permutation(#all)) do
      value = all[i](value, ctx)
    end
    return value
  end
end

---@param sample any
---@param key string|integer
---@return any
local function field(sample, key)
  if type(sample) ~= "table" or getmetatable(sample) then
    check.fail(sample, "On: the sample", "a plain table")
  elseif sample[key] == nil then
    local keys = {}
    for i, present in ipairs(tables.sorted_keys(sample)) do
      keys[i] = check.show(present)
    end
    errors.raise("On: the sample has no %s, only %s", check.show(key), table.concat(keys, ", "))
  end
  return sample[key]
end

---Restricts a transform. It is given the value of one key, or a table of a list of keys.
---@param keys string|integer|(string|integer)[]
---@param transform stoker.Transform
---@return stoker.Transform
function combine.On(keys, transform)
  transform = checked(transform, "On: the second argument")
  if type(keys) == "string" or type(keys) == "number" then
    return function(sample, ctx)
      return tables.merged(sample, { [keys] = transform(field(sample, keys), ctx) })
    end
  elseif type(check.no_gaps(keys, "On")) ~= "table" or #keys == 0 then
    check.fail(keys, "On: the first argument", "a key or a list of keys")
  end
  local chosen = table.move(keys --[[@as table]], 1, #keys, 1, {})
  return function(sample, ctx)
    local part = {}
    for _, key in ipairs(chosen) do
      part[key] = field(sample, key)
    end
    return tables.merged(sample, check.type(transform(part, ctx), "On: the result for a list of keys", "table"))
  end
end

return combine
