-- Draws the sample that takes a bad one's place.

local C = require("stoker.internal.base.runtime")
local next = require("stoker.internal.base.traversal").next
local purposes = require("stoker.internal.loader.script.scope").purposes
local stream = require("stoker.internal.base.stream")

local substitutes = {}

-- A window may be all bad, as when its shard is gone, or have no other sample of the right group. Once so many
-- substitutes have been bad, or so many draws unsuitable, the whole dataset is drawn from.
local MOST_FROM_WINDOW, MOST_DRAWS_IN_WINDOW = 16, 4096

---Under `group_by_aspect` or `buckets`, what workers know of the samples.
---@class stoker.internal.Candidates
---@field groups stoker.Tensor each sample's group, from 0, at its index
---@field counts integer[] each group's measured samples, at its number plus one
---@field unmeasured table<integer, boolean>

---The bad sample's group, or else the next one that is not known to be all bad. The rest of its batch comes to the
---same answer, so the batch stays of one shape.
---@param candidates stoker.internal.Candidates
---@param faults stoker.internal.Fault[]
---@return integer?
local function group_to_draw_from(candidates, faults)
  local group_of, counts, tried, bad = candidates.groups:data(), candidates.counts, {}, {}
  for _, fault in ipairs(faults) do
    tried[fault.index] = not candidates.unmeasured[fault.index] or nil
  end
  for index in next, tried do
    bad[group_of[index]] = (bad[group_of[index]] or 0) + 1
  end
  for step = 0, #counts - 1 do
    local group = (group_of[faults[1].index] + step) % #counts
    if counts[group + 1] > (bad[group] or 0) then
      return group
    end
  end
end

---@param size integer
---@return integer
local function draw(size)
  return 1 + math.floor(C.stk_random_unit(stream) * size)
end

---@param window integer[] the first and the last index of each range, in turn
---@param faults stoker.internal.Fault[]
---@param suits fun(index: integer): boolean
---@return integer? index
local function draw_from_window(window, faults, suits)
  local total, is_bad = 0, {}
  for i = 1, #window, 2 do
    total = total + window[i + 1] - window[i] + 1
  end
  for _, fault in ipairs(faults) do
    is_bad[fault.index] = true
  end
  for _ = 1, MOST_DRAWS_IN_WINDOW do
    local at, index = 1, window[1] + draw(total) - 1
    while index > window[at + 1] do
      at, index = at + 2, window[at + 2] + index - window[at + 1] - 1
    end
    if suits(index) and not is_bad[index] then
      return index
    end
  end
end

---@param keys integer[] the seed, the epoch and the position
---@param size integer
---@param faults stoker.internal.Fault[] of the sample, and then of each substitute so far
---@param candidates stoker.internal.Candidates?
---@param window integer[]? under `shuffle_window`, the ranges of indices that the rank is reading anyway
---@return integer index
function substitutes.draw(keys, size, faults, candidates, window)
  local seed, epoch, position = unpack(keys)
  local group, group_of = candidates and group_to_draw_from(candidates, faults), candidates and candidates.groups:data()
  local function suits(index)
    return not (candidates and group) or group_of[index] == group and not candidates.unmeasured[index]
  end

  if window and #faults <= MOST_FROM_WINDOW then
    C.stk_random_start(stream, seed, epoch, position, purposes.NEARBY + #faults)
    local nearby = draw_from_window(window, faults, suits)
    if nearby then
      return nearby
    end
  end
  C.stk_random_start(stream, seed, epoch, position, purposes.SUBSTITUTE)
  for _ = 2, #faults do
    draw(size)
  end
  local index = draw(size)
  C.stk_random_start(stream, seed, epoch, position, purposes.REDRAW + #faults)
  while not suits(index) do
    index = draw(size)
  end
  return index
end

return substitutes
