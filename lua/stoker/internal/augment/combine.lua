-- Transforms made of other transforms.

local arguments = require("stoker.internal.augment.arguments")
local check = require("stoker.internal.base.check")
local define = require("stoker.internal.augment.catalogue").define
local draw = require("stoker.internal.augment.draw")
local errors = require("stoker.internal.base.errors")
local kinds = require("stoker.internal.values.kinds")
local next = require("stoker.internal.base.traversal").next
local random = require("stoker.internal.base.random")
local tables = require("stoker.internal.base.tables")
local transform = require("stoker.internal.augment.transform")

local combine = {}

local CHANCE = arguments.probability(0.5)

---@param list any
---@param name string
---@return stoker.internal.Action[]
local function actions_of(list, name)
  if type(list) ~= "table" or (next(list) ~= nil and table.maxn(list) == 0) then
    check.fail(list, name .. ": the first argument", "a list of transforms")
  end
  local actions = {}
  for _, key in ipairs(tables.sorted_keys(list)) do
    if type(key) ~= "number" then
      errors.raise("%s: the list of transforms has the key %s; other arguments go after it", name, check.show(key))
    end
  end
  for i = 1, table.maxn(list) do
    actions[i] = transform.action(list[i], ("%s: item %d"):format(name, i))
  end
  return actions
end

local function pass() end

---Plain calls, so that a whole sample can compile into one trace: LuaJIT ends one at a loop, and takes a tree of calls
---for recursion.
---@param actions stoker.internal.Action[]
---@param first integer
---@return stoker.internal.Action
local function in_sequence(actions, first)
  if first >= #actions then
    return actions[first] or pass
  end
  local a, b, c = actions[first], actions[first + 1], actions[first + 2] or pass
  local d, e, f = actions[first + 3] or pass, actions[first + 4] or pass, actions[first + 5] or pass
  local rest = in_sequence(actions, first + 6)
  return function(sample, ctx)
    a(sample, ctx)
    b(sample, ctx)
    c(sample, ctx)
    d(sample, ctx)
    e(sample, ctx)
    f(sample, ctx)
    return rest(sample, ctx)
  end
end

---@param transforms stoker.Transform[]
---@param ... nil
---@return stoker.Transform
function combine.Compose(transforms, ...)
  if select("#", ...) > 0 then
    errors.raise("Compose takes one list of transforms: write Compose({ first, second })")
  end
  local actions = actions_of(transforms, "Compose")
  return transform.new(in_sequence(actions, 1))
end

---Applies all of `transforms` with probability p, and otherwise none.
---@param transforms stoker.Transform[]|stoker.Transform
---@param ... any p, 0.5 by default
---@return stoker.Transform
function combine.RandomApply(transforms, ...)
  local p = arguments.read("RandomApply", { CHANCE }, ...).p
  local actions = actions_of(type(transforms) == "function" and { transforms } or transforms, "RandomApply")
  local all = in_sequence(actions, 1)
  return transform.new(function(sample, ctx)
    if draw.chance(p) then
      all(sample, ctx)
    end
  end)
end

---Applies one of `transforms`.
---@param transforms stoker.Transform[]
---@param ... any p, a weight for each; equal by default
---@return stoker.Transform
function combine.RandomChoice(transforms, ...)
  local choices, p = actions_of(transforms, "RandomChoice"), arguments.read("RandomChoice", { { "p" } }, ...).p
  local weights = p ~= nil and arguments.numbers(p, "RandomChoice: p", 0, 1e100) or {}
  if p ~= nil and #weights ~= #choices then
    errors.raise("RandomChoice: p has %d weights for %d transforms", #weights, #choices)
  end
  for i = #weights + 1, #choices do
    weights[i] = 1
  end
  local choose, total = draw.by_weight(weights)
  if total == 0 then
    errors.raise("RandomChoice: there is nothing to choose")
  end
  return transform.new(function(sample, ctx)
    choices[choose()](sample, ctx)
  end)
end

---Applies all of `transforms`, in a random order.
---@param transforms stoker.Transform[]
---@param ... nil
---@return stoker.Transform
function combine.RandomOrder(transforms, ...)
  check.no_more("RandomOrder", 1, ...)
  local all = actions_of(transforms, "RandomOrder")
  return transform.new(function(sample, ctx)
    for _, i in ipairs(random.permutation(#all)) do
      all[i](sample, ctx)
    end
  end)
end

---@param sample any
---@param key string|integer
---@return any
local function field(sample, key)
  if type(sample) ~= "table" or kinds.of(sample) then
    check.fail(sample, "On: the sample", "a table of values")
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
---@param restricted stoker.Transform
---@param ... nil
---@return stoker.Transform
function combine.On(keys, restricted, ...)
  check.no_more("On", 2, ...)
  local apply = transform.new(transform.action(restricted, "On: the second argument"))
  if type(keys) == "string" or type(keys) == "number" and keys == keys then
    return function(sample, ctx)
      return tables.changed(sample, { [keys] = apply(field(sample, keys), ctx) })
    end
  elseif type(arguments.no_names(keys, "On")) ~= "table" or #keys == 0 then
    check.fail(keys, "On: the first argument", "a key or a list of keys")
  end
  local chosen = table.move(keys --[[@as table]], 1, #keys, 1, {})
  return function(sample, ctx)
    local part = {}
    for _, key in ipairs(chosen) do
      part[key] = field(sample, key)
    end
    return tables.changed(sample, check.type(apply(part, ctx), "On: the result for a list of keys", "table"))
  end
end

-- These keep constructors of their own, since a last table of theirs is not a table of options.
local TRANSFORMS = { "transforms", holds = "transforms", required = true }
define("Compose", { TRANSFORMS }, function(given)
  return combine.Compose(given.transforms)
end)
define("RandomApply", { TRANSFORMS, CHANCE }, function(given)
  return combine.RandomApply(given.transforms, given.p)
end)
define("RandomChoice", { TRANSFORMS, { "p" } }, function(given)
  return combine.RandomChoice(given.transforms, { p = given.p })
end)
define("RandomOrder", { TRANSFORMS }, function(given)
  return combine.RandomOrder(given.transforms)
end)
define("On", { { "keys", required = true }, { "transform", holds = "transform", required = true } }, function(given)
  return combine.On(given.keys, given.transform)
end)

return combine
