-- How a dataset's samples lie in shards, as its script tells it, and how they form windows.

local C = require("stoker.internal.base.runtime")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local numbers = require("stoker.internal.loader.order.numbers")
local scope = require("stoker.internal.loader.script.scope")
local stretch = require("stoker.internal.loader.order.stretch")

---Only the shards that have samples within the limit.
---@class stoker.internal.Shards
---@field count integer
---@field checksum string of their sizes
---@field largest_window integer the most samples that a window can hold
---@field private _firsts ffi.cdata* each one's first index, and then the one after the last
---@field private _per_window integer
local Shards = {}
Shards.__index = Shards

local WHAT = "loader: the sizes that shard_sizes returns"

---@param dataset table
---@param seed integer
---@param dataset_size integer
---@return ffi.cdata* sizes
---@return integer count
local function ask(dataset, seed, dataset_size)
  if type(dataset.shard_sizes) ~= "function" then
    errors.raise('loader: shuffle_window needs a dataset with a shard_sizes() method, such as "shards"')
  end
  local sizes, count = numbers.read(scope.call({ seed, 0, 2, scope.purposes.INIT }, dataset.shard_sizes, dataset), WHAT)
  local total = 0
  for i = 0, count - 1 do
    if not (sizes[i] >= 0 and sizes[i] == math.floor(sizes[i])) then
      errors.raise("%s must be whole numbers and not negative, but item %d is %.14g", WHAT, i + 1, sizes[i])
    end
    total = total + sizes[i]
  end
  if total ~= dataset_size then
    errors.raise("%s add up to %.14g, but the dataset has %d samples", WHAT, total, dataset_size)
  end
  return sizes, count
end

---@param settings table<string, any>
---@param source stoker.internal.OrderSource
---@param size integer after `limit`
---@return stoker.internal.Shards
function Shards.new(settings, source, size)
  local given, given_count = ask(source.dataset, settings.seed, source.size)
  local firsts, sizes = ffi.new("int32_t[?]", given_count + 1), {}
  firsts[0] = 1
  for i = 0, given_count - 1 do
    local first = firsts[#sizes]
    local count = math.min(given[i], size - first + 1)
    if count > 0 then
      firsts[#sizes + 1], sizes[#sizes + 1] = first + count, count
    end
  end
  table.sort(sizes)
  local largest_window = 0
  for i = math.max(1, #sizes - settings.shuffle_window + 1), #sizes do
    largest_window = largest_window + sizes[i]
  end
  return setmetatable({
    count = #sizes,
    checksum = ("%08x"):format(C.stk_order_checksum(firsts, #sizes + 1)),
    largest_window = largest_window,
    _firsts = firsts,
    _per_window = settings.shuffle_window,
  }, Shards)
end

---Lays the shards end to end, and cuts each rank's stretch into as few windows as will do. Those have about equal
---numbers of shards, since a small last one would mix poorly. A shard that two ranks have in common is cut in two.
---@param order ffi.cdata* the shards' numbers, from 1
---@param world_size integer
---@return ffi.cdata* starts each window's first place, and then the number of samples
---@return integer count of windows
---@return fun(number: integer): integer[] ranges_of a window's first and last index in each of its shards, in turn
function Shards:cut(order, world_size)
  local firsts, places = self._firsts, ffi.new("int32_t[?]", self.count + 1)
  for i = 0, self.count - 1 do
    places[i + 1] = places[i] + firsts[order[i]] - firsts[order[i] - 1]
  end
  local function shards_between(first, beyond)
    return stretch.find(places, self.count, first), stretch.find(places, self.count, beyond - 1)
  end

  local length = places[self.count]
  local ranks_with_samples = math.min(world_size, length)
  local starts, count = ffi.new("int32_t[?]", self.count + ranks_with_samples + 1), 0
  for rank = 0, ranks_with_samples - 1 do
    local first, beyond = stretch.of_rank(length, rank, world_size)
    local low, high = shards_between(first, beyond)
    local shards = high - low + 1
    local windows = math.ceil(shards / self._per_window)
    for window = 0, windows - 1 do
      starts[count], count = math.max(first, places[low + math.floor(window * shards / windows)]), count + 1
    end
  end
  starts[count] = length

  local function ranges_of(number)
    local first, beyond, ranges = starts[number], starts[number + 1], {}
    local low, high = shards_between(first, beyond)
    for i = low, high do
      local shift = firsts[order[i] - 1] - places[i]
      ranges[#ranges + 1] = shift + math.max(first, places[i])
      ranges[#ranges + 1] = shift + math.min(beyond, places[i + 1]) - 1
    end
    return ranges
  end
  return starts, count, ranges_of
end

return Shards
