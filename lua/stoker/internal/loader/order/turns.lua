-- Under `buckets`, which bucket each step of an epoch takes its batches from. Every rank works out the same turns.

local C = require("stoker.internal.base.runtime")
local Share = require("stoker.internal.loader.order.share")
local ffi = require("ffi")
local purposes = require("stoker.internal.loader.script.scope").purposes

---@class stoker.internal.Turns
---@field count integer
---@field private _buckets ffi.cdata* of each step, from 0
---@field private _batches ffi.cdata* which of that bucket's batches it is
local Turns = {}
Turns.__index = Turns

---Where a bucket has come.
---@class stoker.internal.Cursor
---@field row stoker.internal.Row|stoker.internal.Tape
---@field batch integer the next one
---@field batches integer that the first rank has, which no rank exceeds
---@field common integer that every rank has
---@field absent number how many ranks lack the next one
---@field due number when it should come

---How many ranks have no such batch. They are the last ones, and there are none under `even_shards`.
---@param config stoker.internal.OrderConfig
---@param cursor stoker.internal.Cursor
---@param world_size integer
---@return integer
local function count_absent(config, cursor, world_size)
  local present, absent = cursor.batch <= cursor.common and world_size or 0, world_size
  while present < absent do
    local rank = math.floor((present + absent) / 2)
    if Share.new(config, cursor.row.length, rank, world_size).batches >= cursor.batch then
      present = rank + 1
    else
      absent = rank
    end
  end
  return world_size - present
end

---Under a shuffle, a step is due at a random point of the stretch of its bucket that it covers. So rare shapes do not
---crowd the start of the epoch, and under `shuffle_window` the buckets stay near the same shards. In any other order, a
---step is due with its first sample. Steps that some ranks lack come last, the most widely lacked at the very end, so
---that the ranks agree on every step that they have.
---@param config stoker.internal.OrderConfig
---@param epoch integer
---@param rows (stoker.internal.Row|stoker.internal.Tape)[] one for each bucket
---@param world_size integer
---@return stoker.internal.Turns
function Turns.new(config, epoch, rows, world_size)
  local random = ffi.new("stk_random")
  C.stk_random_start(random, config.seed, epoch, 0, purposes.TURNS)
  local function advance(cursor)
    cursor.batch = cursor.batch + 1
    if cursor.batch > cursor.batches then
      cursor.absent = math.huge
      return
    end
    local row, step_slots = cursor.row, config.batch_size * world_size
    local first = math.min((cursor.batch - 1) * step_slots, row.length - 1)
    cursor.absent = count_absent(config, cursor, world_size)
    if config.shuffle then
      cursor.due = (first + C.stk_random_unit(random) * math.min(step_slots, row.length - first)) / row.length
    else
      cursor.due = row:position(first)
    end
  end

  local cursors, count = {}, 0
  for i, row in ipairs(rows) do
    local most = Share.new(config, row.length, 0, world_size).batches
    local fewest = Share.new(config, row.length, world_size - 1, world_size).batches
    cursors[i], count = { row = row, batch = 0, batches = most, common = fewest, due = 0 }, count + most
    advance(cursors[i])
  end
  local buckets, batches = ffi.new("uint8_t[?]", count), ffi.new("int32_t[?]", count)
  for step = 0, count - 1 do
    local chosen = 1
    for i = 2, #cursors do
      local cursor, best = cursors[i], cursors[chosen]
      if cursor.absent < best.absent or cursor.absent == best.absent and cursor.due < best.due then
        chosen = i
      end
    end
    buckets[step], batches[step] = chosen - 1, cursors[chosen].batch
    advance(cursors[chosen])
  end
  return setmetatable({ count = count, _buckets = buckets, _batches = batches }, Turns)
end

---@param step integer from 1 to `count`
---@return integer bucket from 1
---@return integer batch from 1
function Turns:at(step)
  return self._buckets[step - 1] + 1, self._batches[step - 1]
end

---@param steps integer
---@return table<integer, integer> batches how many of each bucket's lie in the first steps, if any do
function Turns:taken_in(steps)
  local taken = {}
  for step = 1, math.min(steps, self.count) do
    local bucket, batch = self:at(step)
    taken[bucket] = batch
  end
  return taken
end

return Turns
