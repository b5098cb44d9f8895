-- Stretches that lie end to end from 0, such as the ranks' or the windows' along a tape (order/tape.lua).

local stretch = {}

---The places that a rank takes, which are as many as its strided share has without padding.
---@param length integer of the whole tape
---@param rank integer
---@param world_size integer
---@return integer first
---@return integer beyond the place after its last
function stretch.of_rank(length, rank, world_size)
  local shortest, longer_ones = math.floor(length / world_size), length % world_size
  local first = rank * shortest + math.min(rank, longer_ones)
  return first, first + shortest + (rank < longer_ones and 1 or 0)
end

---Which stretch has a place. The last one has no end.
---@param starts ffi.cdata* the first place of each
---@param count integer
---@param place number
---@return integer number from 0
function stretch.find(starts, count, place)
  local low, high = 0, count - 1
  while low < high do
    local middle = math.ceil((low + high) / 2)
    if starts[middle] <= place then
      low = middle
    else
      high = middle - 1
    end
  end
  return low
end

return stretch
