-- Draws the sample that takes a bad one's place.

local C = require("stoker.internal.base.runtime")
local next = require("stoker.internal.base.traversal").next
local purposes = require("stoker.internal.loader.script.scope").purposes
local stream = require("stoker.internal.base.stream")

local substitutes = {}

---Under `group_by_aspect`, what workers know of the samples.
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

---@param keys integer[] the seed, the epoch and the position
---@param size integer
---@param faults stoker.internal.Fault[] of the sample, and then of each substitute so far
---@param candidates stoker.internal.Candidates?
---@return integer index
function substitutes.draw(keys, size, faults, candidates)
  local seed, epoch, position = unpack(keys)
  C.stk_random_start(stream, seed, epoch, position, purposes.SUBSTITUTE)
  for _ = 2, #faults do
    draw(size)
  end
  local index, group = draw(size), candidates and group_to_draw_from(candidates, faults)
  if candidates and group then
    C.stk_random_start(stream, seed, epoch, position, purposes.REDRAW + #faults)
    local group_of = candidates.groups:data()
    while group_of[index] ~= group or candidates.unmeasured[index] do
      index = draw(size)
    end
  end
  return index
end

return substitutes
