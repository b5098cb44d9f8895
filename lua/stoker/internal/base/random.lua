-- Random numbers. Inside a dataset script they come from the current sample's own stream.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local handles = require("stoker.internal.base.handles")
local stream = require("stoker.internal.base.stream")

---@class stoker.random
local random = {}

---@return number
local function unit()
  return (C.stk_random_unit(stream))
end

---Restarts the stream, for use outside a loader. A loader seeds each sample itself.
---@param seed integer
function random.seed(seed)
  C.stk_random_start(stream, check.integer(seed, "random.seed: the seed"), 0, 0, 0)
end

---A real number between `low` and `high`, or in [0, 1) without arguments.
---@param low number?
---@param high number?
---@return number
function random.uniform(low, high)
  if low == nil and high == nil then
    return unit()
  end
  low, high = check.number(low, "random.uniform: low"), check.number(high, "random.uniform: high")
  return low + (high - low) * unit()
end

---A whole number from `low` to `high`, both included.
---@param low integer
---@param high integer
---@return integer
function random.integer(low, high)
  check.integer(high, "random.integer: high", check.integer(low, "random.integer: low"))
  return low + math.floor((high - low + 1) * unit())
end

---True with probability `p`.
---@param p number
---@return boolean
function random.chance(p)
  return unit() < check.number(p, "random.chance: the probability", 0, 1)
end

---@param mean number? 0 by default
---@param deviation number? 1 by default
---@return number
function random.normal(mean, deviation)
  mean = check.number(mean or 0, "random.normal: the mean")
  deviation = check.number(deviation or 1, "random.normal: the deviation", 0)
  local radius = math.sqrt(-2 * math.log(1 - unit()))
  return mean + deviation * radius * math.cos(2 * math.pi * unit())
end

---The logarithm of a gamma variate (Marsaglia and Tsang). Small shapes underflow without the logarithm.
---@param shape number
---@return number
local function log_gamma_variate(shape)
  if shape < 1 then
    return log_gamma_variate(shape + 1) + math.log(1 - unit()) / shape
  end
  local d = shape - 1 / 3
  while true do
    local x = random.normal()
    local v = (1 + x / math.sqrt(9 * d)) ^ 3
    if v > 0 and math.log(1 - unit()) < x * x / 2 + d - d * v + d * math.log(v) then
      return math.log(d * v)
    end
  end
end

---A draw from the beta distribution, as mixup uses.
---@param a number
---@param b number
---@return number
function random.beta(a, b)
  local x = log_gamma_variate(check.number(a, "random.beta: a", 1e-9, 1e9))
  local y = log_gamma_variate(check.number(b, "random.beta: b", 1e-9, 1e9))
  return 1 / (1 + math.exp(y - x))
end

---One item of a list.
---@generic T
---@param list T[]
---@return T
function random.choice(list)
  local class = type(list) == "cdata" and handles.class_of(list)
  if not (type(list) == "table" or class and class.is_list) or #list == 0 then
    check.fail(list, "random.choice: the argument", "a list that is not empty")
  end
  return list[random.integer(1, #list)]
end

---The numbers from 1 to `count` in a random order.
---@param count integer
---@return integer[]
function random.permutation(count)
  local order = {}
  for i = 1, check.integer(count, "random.permutation: the count", 0, 2 ^ 26) do
    local j = random.integer(1, i)
    order[i] = order[j]
    order[j] = i
  end
  return order
end

return random
