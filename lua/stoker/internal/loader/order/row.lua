-- What ranks divide: a row of slots, numbered from 0, each holding a position in the epoch's sequence.
--
-- At first that is the whole sequence. It may also be one bucket's part of it, or what is left when an epoch is
-- resumed on another number of ranks. Under `shuffle_window` a tape (order/tape.lua) stands in for it.

local ffi = require("ffi")

---@class stoker.internal.Row
---@field length integer
---@field private _sequence stoker.internal.Sequence
---@field private _positions ffi.cdata*? what each slot holds, unless that is its own number
local Row = {}
Row.__index = Row

---@param sequence stoker.internal.Sequence
---@param positions ffi.cdata*?
---@param length integer?
---@return stoker.internal.Row
function Row.new(sequence, positions, length)
  return setmetatable({ length = length or sequence.length, _sequence = sequence, _positions = positions }, Row)
end

---@param slot integer padding starts again from the first slot
---@return integer position from 0
function Row:position(slot)
  slot = slot % self.length
  return self._positions and self._positions[slot] or slot
end

---@param slot integer
---@param _ integer? how many ranks divide the row
---@return integer index
---@return integer key of the sample's random stream
function Row:at(slot, _)
  local position = self:position(slot)
  return self._sequence:at(position), position + 1
end

---@param index integer
---@return integer? key of the stream that the sample first has
function Row:key_of(index)
  for slot = 0, self.length - 1 do
    local found, key = self:at(slot)
    if found == index then
      return key
    end
  end
end

---@param aspect stoker.internal.AspectGroups
---@return stoker.internal.Row[] rows one for each group
function Row:split(aspect)
  local lengths, rows = ffi.new("int32_t[?]", aspect.count), {}
  for slot = 0, self.length - 1 do
    local group = aspect.of[self:at(slot)]
    lengths[group] = lengths[group] + 1
  end
  for group = 0, aspect.count - 1 do
    rows[group + 1] = Row.new(self._sequence, ffi.new("int32_t[?]", lengths[group]), 0)
  end
  for slot = 0, self.length - 1 do
    local row = rows[aspect.of[self:at(slot)] + 1]
    row._positions[row.length], row.length = self:position(slot), row.length + 1
  end
  return rows
end

---The slots that no rank has taken.
---@param stage stoker.internal.Stage
---@param share_of fun(rank: integer): stoker.internal.Share
---@return stoker.internal.Row
function Row:after(stage, share_of)
  local taken = ffi.new("bool[?]", self.length + stage.world_size)
  for rank = 0, stage.world_size - 1 do
    local share = share_of(rank)
    for batch = 1, math.min(stage.batches, share.batches) do
      for _, slot in ipairs(share:slots(batch)) do
        taken[slot] = true
      end
    end
  end
  local positions, count = ffi.new("int32_t[?]", self.length), 0
  for slot = 0, self.length - 1 do
    if not taken[slot] then
      positions[count], count = self:position(slot), count + 1
    end
  end
  return Row.new(self._sequence, positions, count)
end

return Row
