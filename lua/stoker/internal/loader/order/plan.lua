-- One epoch's batches, as this rank takes them.
--
-- Ranks divide a row of slots, and cut their shares into batches. Under `buckets` each bucket has a row of its own,
-- and the rows take turns. When an epoch is resumed on another number of ranks, a row is what the earlier stages left.

local Row = require("stoker.internal.loader.order.row")
local Sequence = require("stoker.internal.loader.order.sequence")
local Share = require("stoker.internal.loader.order.share")
local Tape = require("stoker.internal.loader.order.tape")
local Turns = require("stoker.internal.loader.order.turns")
local new_table = require("table.new")

---@class stoker.internal.Stage
---@field world_size integer
---@field batches integer how many each rank took

---@class stoker.internal.Plan
---@field config stoker.internal.OrderConfig
---@field epoch integer
---@field length integer how many samples the whole epoch has
---@field checksum integer? of a sampler's order
---@field stages stoker.internal.Stage[]
---@field earlier_batches integer taken in those stages
---@field batches integer
---@field slots integer how many samples those stages left
---@field private _whole stoker.internal.Row|stoker.internal.Tape
---@field private _rows (stoker.internal.Row|stoker.internal.Tape)[]
---@field private _shares stoker.internal.Share[] this rank's, of each row
---@field private _own integer how many batches those have
---@field private _turns stoker.internal.Turns?
---@field private _next stoker.internal.Plan?
local Plan = {}
Plan.__index = Plan

---@param config stoker.internal.OrderConfig
---@param row stoker.internal.Row|stoker.internal.Tape
---@param world_size integer
---@return fun(rank: integer): stoker.internal.Share
local function divide(config, row, world_size)
  local aspect = config.group_by_aspect and config.aspect
  local function group_of_slot(slot)
    return assert(aspect).of[row:at(slot, world_size)]
  end
  return function(rank)
    local share = Share.new(config, row.length, rank, world_size)
    if aspect then
      share:group(group_of_slot, aspect.count, config.drop_last)
    end
    return share
  end
end

---Leaves only the slots that no rank took during `stage`.
---@private
---@param stage stoker.internal.Stage
function Plan:_remove(stage)
  local config, rows, world_size = self.config, self._rows, stage.world_size
  local taken = config.buckets and Turns.new(config, self.epoch, rows, world_size):taken_in(stage.batches)
    or { stage.batches }
  for i, row in ipairs(rows) do
    if taken[i] then
      rows[i] = row:after({ world_size = world_size, batches = taken[i] }, divide(config, row, world_size))
    end
  end
  self.earlier_batches = self.earlier_batches + stage.batches
end

---How many batches this rank takes, which under grouping may be more or fewer than it has.
---@private
---@return integer
function Plan:_count_batches()
  local config, batches = self.config, self._own
  local aspect, batch_size, world_size = config.aspect, config.batch_size, config.world_size
  if not aspect then
    return batches
  elseif config.buckets then
    return config.even_epochs
        and config.sampler
        and Share.batches_in_any_grouping(self.slots, batch_size * world_size, aspect.occupied, config.drop_last)
      or batches
  elseif config.even_epochs and (config.sampler or config.shuffle and world_size > 1) then
    return Share.batches_in_any_grouping(self._shares[1].length, batch_size, aspect.occupied, config.drop_last)
  elseif config.even_shards and world_size > 1 then
    local settle, share_of = config.drop_last and math.min or math.max, divide(config, self._rows[1], world_size)
    for rank = 0, world_size - 1 do
      batches = settle(batches, share_of(rank).batches)
    end
  end
  return batches
end

---@param config stoker.internal.OrderConfig
---@param epoch integer
---@param stages stoker.internal.Stage[]?
---@return stoker.internal.Plan
function Plan.new(config, epoch, stages)
  stages = stages or {}
  local sequence = not config.shards and Sequence.new(config, epoch) or nil
  local whole = sequence and Row.new(sequence) or Tape.new(config, epoch, (stages[1] or config).world_size)
  local self = setmetatable({
    config = config,
    epoch = epoch,
    length = whole.length,
    checksum = sequence and sequence.checksum,
    stages = stages,
    earlier_batches = 0,
    slots = 0,
    _whole = whole,
    _rows = config.buckets and whole:split(config.aspect) or { whole },
    _shares = {},
    _own = 0,
  }, Plan)
  for _, stage in ipairs(self.stages) do
    self:_remove(stage)
  end

  for i, row in ipairs(self._rows) do
    self._shares[i] = divide(config, row, config.world_size)(config.rank)
    self.slots, self._own = self.slots + row.length, self._own + self._shares[i].batches
  end
  self._turns = config.buckets and Turns.new(config, epoch, self._rows, config.world_size)
  self.batches = self:_count_batches()
  return self
end

---Whether the earlier stages left no batch for any rank.
---@return boolean
function Plan:is_used_up()
  return #self.stages > 0 and (self.slots == 0 or self.config.even_shards and self.batches == 0)
end

---@return stoker.internal.Plan
function Plan:next()
  self._next = self._next or Plan.new(self.config, self.epoch + 1)
  return self._next
end

---@class stoker.internal.PlannedBatch
---@field n integer what the iterator yields
---@field epoch integer
---@field count integer how many samples
---@field indices integer[]
---@field positions integer[] the keys of the samples' random streams
---@field repeated boolean[]
---@field size (integer|integer[])? under `multiscale` a side, and under `buckets` a height and a width
---@field window integer[]? under `shuffle_window`, the ranges of indices that its first sample is mixed with

---A rank with fewer batches than the others takes its first ones again.
---@param batch integer from 1 to `batches`
---@return stoker.internal.PlannedBatch
function Plan:batch(batch)
  local config, n = self.config, self.earlier_batches + batch
  local laps, which, number = math.floor((batch - 1) / self._own), 1, (batch - 1) % self._own + 1
  if self._turns then
    which, number = self._turns:at(number)
  end
  local row, slots = self._rows[which], self._shares[which]:slots(number)
  local indices, positions, repeated = new_table(#slots, 0), new_table(#slots, 0), new_table(#slots, 0)
  for i, slot in ipairs(slots) do
    local lap, index, key = laps + math.floor(slot / row.length), row:at(slot, config.world_size)
    indices[i], positions[i], repeated[i] = index, lap * self.length + key, lap > 0
  end
  return {
    n = n,
    epoch = self.epoch,
    count = #indices,
    indices = indices,
    positions = positions,
    repeated = repeated,
    size = config.buckets and config.buckets.shapes[which]
      or config.multiscale and config.multiscale.size(self.epoch, n),
    window = config.shards and select(3, row:at(slots[1], config.world_size)),
  }
end

---The number of the batch that has a stream's key, on whichever rank.
---@private
---@param key integer?
---@return integer?
function Plan:_batch_with(key)
  local row, world_size = self._whole, self.config.world_size
  local share_of = divide(self.config, row, world_size)
  for rank = 0, key and world_size - 1 or -1 do
    local share = share_of(rank)
    for batch = 1, share.batches do
      for _, slot in ipairs(share:slots(batch)) do
        if slot < row.length and select(2, row:at(slot, world_size)) == key then
          return batch
        end
      end
    end
  end
end

---Where a sample first comes, on whichever rank, in a plan without stages.
---@param index integer
---@return integer position the key of its stream; its index, if the epoch leaves it out
---@return (integer|integer[])? size
function Plan:find(index)
  local config, key = self.config, self._whole:key_of(index)
  local size = config.buckets and config.buckets.shapes[config.aspect.of[index] + 1]
    or config.multiscale and config.multiscale.size(self.epoch, self:_batch_with(key) or 1)
  return key or index, size
end

return Plan
