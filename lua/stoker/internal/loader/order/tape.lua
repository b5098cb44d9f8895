-- An epoch under `shuffle_window`: windows of shards, laid end to end.
--
-- Each rank takes one stretch of the tape, and shuffles its part of each window. To the plan this is a row
-- (order/row.lua) with strided shares: a rank's mth slot holds the mth sample of its shuffled stretch.
-- A tape holds only the sizes of its windows, and lists a window's samples when a rank comes to it. So does one
-- bucket's tape, and what is left of one at a resume. A plan's memory therefore goes with the shards, not the samples.

local C = require("stoker.internal.base.runtime")
local Window = require("stoker.internal.loader.order.window")
local ffi = require("ffi")
local purposes = require("stoker.internal.loader.script.scope").purposes
local stretch = require("stoker.internal.loader.order.stretch")

-- Batches are planned both for the workers and, a window or two further on, for fetching ahead.
local MOST_PARTS_KEPT = 4

---What one rank has of a window.
---@class stoker.internal.WindowPart
---@field world_size integer
---@field first integer its first place on the tape
---@field beyond integer the place after its last
---@field window stoker.internal.Window
---@field order ffi.cdata* for each place in turn, which of the window's samples comes there, from 1

---@class stoker.internal.Tape
---@field length integer
---@field private _seed integer
---@field private _epoch integer
---@field private _count integer how many windows; some may be empty
---@field private _starts ffi.cdata* each one's first place, and then the length
---@field private _list fun(number: integer, count: integer): stoker.internal.Window
---@field private _ranges_of (fun(number: integer): integer[])? on the tape of a whole epoch
---@field private _parts stoker.internal.WindowPart[] the latest, newest first
local Tape = {}
Tape.__index = Tape

---@param seed integer
---@param epoch integer
---@param starts ffi.cdata*
---@param count integer
---@param list fun(number: integer, count: integer): stoker.internal.Window
---@return stoker.internal.Tape
local function lay(seed, epoch, starts, count, list)
  return setmetatable({
    length = starts[count],
    _seed = seed,
    _epoch = epoch,
    _count = count,
    _starts = starts,
    _list = list,
    _parts = {},
  }, Tape)
end

---@param count integer
---@param seed integer
---@param epoch integer
---@param key integer 0 for the shards, and for a window its first sample's index
---@return ffi.cdata* order the numbers from 1 to `count`
local function permutation(count, seed, epoch, key)
  local order, random = ffi.new("int32_t[?]", count), ffi.new("stk_random")
  C.stk_random_start(random, seed, epoch, key, purposes.WINDOW)
  C.stk_order_permute(order, count, math.floor(C.stk_random_unit(random) * 2 ^ 32))
  return order
end

---@param config stoker.internal.OrderConfig
---@param epoch integer
---@param world_size integer how many ranks begin the epoch
---@return stoker.internal.Tape
function Tape.new(config, epoch, world_size)
  local shards = config.shards --[[@as stoker.internal.Shards]]
  local starts, count, ranges_of = shards:cut(permutation(shards.count, config.seed, epoch, 0), world_size)
  local self = lay(config.seed, epoch, starts, count, function(number, samples)
    return Window.new(ranges_of(number), samples)
  end)
  self._ranges_of = ranges_of
  return self
end

---The part that has a place, which must lie in the rank's stretch.
---@private
---@param place integer
---@param rank integer
---@param world_size integer
---@return stoker.internal.WindowPart
function Tape:_part_with(place, rank, world_size)
  local parts = self._parts
  for i = 1, #parts do
    local part = parts[i]
    if place >= part.first and place < part.beyond and part.world_size == world_size then
      return part
    end
  end
  local number = stretch.find(self._starts, self._count, place)
  local start, finish = self._starts[number], self._starts[number + 1]
  local first, beyond = stretch.of_rank(self.length, rank, world_size)
  first, beyond = math.max(first, start), math.min(beyond, finish)
  local window = self._list(number, finish - start):slice(first - start, beyond - first)
  local order = permutation(window.count, self._seed, self._epoch, window.indices[0])
  table.insert(parts, 1, { world_size = world_size, first = first, beyond = beyond, window = window, order = order })
  parts[MOST_PARTS_KEPT + 1] = nil
  return parts[1]
end

---Padding repeats a sample of the rank's own last window, if it has one. A sample's stream is keyed by its index,
---since its place depends on the number of ranks.
---@param slot integer
---@param world_size integer
---@return integer index
---@return integer key of the sample's random stream
---@return integer[] ranges of its window
function Tape:at(slot, world_size)
  local rank, is_padding = slot % world_size % self.length, slot >= self.length
  local first, beyond = stretch.of_rank(self.length, rank, world_size)
  local place = is_padding and beyond - 1 or first + math.floor(slot / world_size)
  local part = self:_part_with(place, rank, world_size)
  local index = part.window.indices[part.order[is_padding and 0 or place - part.first] - 1]
  return index, index, part.window.ranges
end

---@param index integer
---@return integer key of the sample's stream
function Tape.key_of(_, index)
  return index
end

---The groups keep the windows of the whole, so that they read the same shards together.
---@param aspect stoker.internal.AspectGroups
---@return stoker.internal.Tape[] tapes one for each group
function Tape:split(aspect)
  local ranges_of = self._ranges_of --[[@as fun(number: integer): integer[] ]]
  local group_of, tapes = aspect.of, {}
  for group = 0, aspect.count - 1 do
    local starts = ffi.new("int32_t[?]", self._count + 1)
    tapes[group + 1] = lay(self._seed, self._epoch, starts, self._count, function(number, count)
      return Window.new(ranges_of(number), count, group_of, group)
    end)
  end
  local lengths = ffi.new("int32_t[?]", aspect.count)
  for number = 0, self._count - 1 do
    local ranges = ranges_of(number)
    for i = 1, #ranges, 2 do
      for index = ranges[i], ranges[i + 1] do
        lengths[group_of[index]] = lengths[group_of[index]] + 1
      end
    end
    for group, tape in ipairs(tapes) do
      tape._starts[number + 1], tape.length = lengths[group - 1], lengths[group - 1]
    end
  end
  return tapes
end

---The tape without the samples that some rank has taken. Each part that is not used up becomes a window.
---@param stage stoker.internal.Stage
---@param share_of fun(rank: integer): stoker.internal.Share
---@return stoker.internal.Tape
function Tape:after(stage, share_of)
  local world_size, ranks_with_samples = stage.world_size, math.min(stage.world_size, self.length)
  local most, count = self._count + ranks_with_samples, 0
  local starts = ffi.new("int32_t[?]", most + 1)
  local ranks = ffi.new("int32_t[?]", most) -- Whose part each window was,
  local stops = ffi.new("int32_t[?]", most) -- the first place in it that was not taken,
  local later = {} -- and under grouping, the places after that one that were.
  for rank = 0, ranks_with_samples - 1 do
    local first, beyond = stretch.of_rank(self.length, rank, world_size)
    local leading, others = share_of(rank):members_in(stage.batches)
    local place, other = first + leading, 1
    while place < beyond do
      local finish, taken = math.min(beyond, self._starts[stretch.find(self._starts, self._count, place) + 1]), {}
      while others[other] and first + others[other] < finish do
        taken[#taken + 1], other = first + others[other], other + 1
      end
      ranks[count], stops[count], later[count] = rank, place, taken[1] and taken
      starts[count + 1] = starts[count] + finish - place - #taken
      place, count = finish, count + 1
    end
  end

  return lay(self._seed, self._epoch, starts, count, function(number, left)
    local part = self:_part_with(stops[number], ranks[number], world_size)
    local is_taken = ffi.new("bool[?]", part.window.count)
    for place = part.first, stops[number] - 1 do
      is_taken[part.order[place - part.first] - 1] = true
    end
    for _, place in ipairs(later[number] or {}) do
      is_taken[part.order[place - part.first] - 1] = true
    end
    return part.window:without(is_taken, left)
  end)
end

return Tape
