-- How a dataset's samples lie in shards, as its script tells it.

local C = require("stoker.internal.base.runtime")
local errors = require("stoker.internal.base.errors")
local numbers = require("stoker.internal.loader.order.numbers")
local scope = require("stoker.internal.loader.script.scope")

local shards = {}

---@class stoker.internal.Shards
---@field pieces stoker.internal.Piece[] one for each shard that has samples within the limit
---@field checksum string of their sizes
---@field largest_window integer the most samples that a window can hold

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
function shards.new(settings, source, size)
  local sizes, given = ask(source.dataset, settings.seed, source.size)
  local pieces, counts, first = {}, {}, 1
  for i = 0, given - 1 do
    local count = math.min(sizes[i], size - first + 1)
    if count > 0 then
      pieces[#pieces + 1], counts[#counts + 1] = { first = first, count = count }, count
      first = first + count
    end
  end
  local listed = table.concat(counts, " ")
  table.sort(counts)
  local largest_window = 0
  for i = math.max(1, #counts - settings.shuffle_window + 1), #counts do
    largest_window = largest_window + counts[i]
  end
  local checksum = C.stk_checksum_bytes(listed, #listed)
  return { pieces = pieces, checksum = ("%08x"):format(checksum), largest_window = largest_window }
end

return shards
