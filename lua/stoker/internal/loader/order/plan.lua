-- One epoch's batches, as this rank takes them.
--
-- Ranks divide a row of slots, each holding a position in the epoch's sequence. At first that is
-- the whole sequence. When an epoch is resumed on another number of ranks, it is what the earlier
-- stages left.

local Sequence = require("stoker.internal.loader.order.sequence")
local Share = require("stoker.internal.loader.order.share")
local ffi = require("ffi")
local new_table = require("table.new")

---@class stoker.internal.Stage
---@field world_size integer
---@field batches integer how many each rank took

---@class stoker.internal.Plan
---@field config stoker.internal.OrderConfig
---@field epoch integer
---@field sequence stoker.internal.Sequence
---@field stages stoker.internal.Stage[]
---@field earlier_batches integer taken in those stages
---@field batches integer
---@field slots integer
---@field private _positions ffi.cdata*? what each slot holds, unless that is its own number
---@field private _share stoker.internal.Share
---@field private _next stoker.internal.Plan?
local Plan = {}
Plan.__index = Plan

---@private
---@param slot integer padding starts again from the first slot
---@return integer position from 0
function Plan:_position(slot)
  slot = slot % self.slots
  return self._positions and self._positions[slot] or slot
end

---@private
---@param world_size integer
---@return fun(rank: integer): stoker.internal.Share
function Plan:_divide(world_size)
  local config, slots = self.config, self.slots
  local aspect, group_of_slot = config.aspect, nil
  if aspect then
    local padded = math.ceil(slots / world_size) * world_size
    group_of_slot = ffi.new("uint8_t[?]", padded)
    for slot = 0, padded - 1 do
      group_of_slot[slot] = aspect.of[self.sequence:at(self:_position(slot))]
    end
  end
  return function(rank)
    local share = Share.new(config, slots, rank, world_size)
    if aspect and group_of_slot then
      share:group(group_of_slot, aspect.count, config.drop_last)
    end
    return share
  end
end

---Leaves only the slots that no rank took during `stage`.
---@private
---@param stage stoker.internal.Stage
function Plan:_remove(stage)
  local share_of, taken = self:_divide(stage.world_size), ffi.new("bool[?]", self.slots + stage.world_size)
  for rank = 0, stage.world_size - 1 do
    local share = share_of(rank)
    for batch = 1, math.min(stage.batches, share.batches) do
      for _, slot in ipairs(share:slots(batch)) do
        taken[slot] = true
      end
    end
  end
  local positions, count = ffi.new("int32_t[?]", self.slots), 0
  for slot = 0, self.slots - 1 do
    if not taken[slot] then
      positions[count], count = self:_position(slot), count + 1
    end
  end
  self._positions, self.slots = positions, count
  self.earlier_batches = self.earlier_batches + stage.batches
end

---@param config stoker.internal.OrderConfig
---@param epoch integer
---@param stages stoker.internal.Stage[]?
---@return stoker.internal.Plan
function Plan.new(config, epoch, stages)
  local sequence = Sequence.new(config, epoch)
  local self = setmetatable({
    config = config,
    epoch = epoch,
    sequence = sequence,
    stages = stages or {},
    earlier_batches = 0,
    slots = sequence.length,
  }, Plan)
  for _, stage in ipairs(self.stages) do
    self:_remove(stage)
  end

  local share_of = self:_divide(config.world_size)
  self._share = share_of(config.rank)
  self.batches = self._share.batches
  -- Only grouping makes shares of one length differ in their number of batches.
  if config.even_shards and config.aspect and config.world_size > 1 then
    local settle = config.drop_last and math.min or math.max
    for rank = 0, config.world_size - 1 do
      self.batches = settle(self.batches, share_of(rank).batches)
    end
  end
  if config.even_epochs and config.aspect and (config.sampler or config.shuffle and config.world_size > 1) then
    self.batches = self._share:batches_in_any_grouping(config.aspect.occupied, config.drop_last)
  end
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
---@field size integer? under multi-scale

---A rank with fewer batches than the others takes its first ones again.
---@param batch integer from 1 to `batches`
---@return stoker.internal.PlannedBatch
function Plan:batch(batch)
  local own, sequence, multiscale = self._share.batches, self.sequence, self.config.multiscale
  local slots = self._share:slots((batch - 1) % own + 1)
  local indices, positions, repeated = new_table(#slots, 0), new_table(#slots, 0), new_table(#slots, 0)
  for i, slot in ipairs(slots) do
    local position, lap = self:_position(slot), math.floor(slot / self.slots) + math.floor((batch - 1) / own)
    indices[i], positions[i], repeated[i] = sequence:at(position), lap * sequence.length + position + 1, lap > 0
  end
  local n = self.earlier_batches + batch
  return {
    n = n,
    epoch = self.epoch,
    count = #indices,
    indices = indices,
    positions = positions,
    repeated = repeated,
    size = multiscale and multiscale.size(self.epoch, n),
  }
end

---Where a sample first comes, on whichever rank, in a plan without stages.
---@param index integer
---@return integer position the key of its stream; its index, if the epoch leaves it out
---@return integer? size under multi-scale
function Plan:find(index)
  local multiscale, world_size, slot = self.config.multiscale, self.config.world_size, 0
  while slot < self.slots and self.sequence:at(slot) ~= index do
    slot = slot + 1
  end
  local position, share_of = slot < self.slots and slot + 1 or index, self:_divide(world_size)
  for rank = 0, multiscale and world_size - 1 or -1 do
    local share = share_of(rank)
    for batch = 1, share.batches do
      for _, member in ipairs(share:slots(batch)) do
        if member == slot then
          return position, multiscale and multiscale.size(self.epoch, batch)
        end
      end
    end
  end
  return position, multiscale and multiscale.size(self.epoch, 1)
end

return Plan
