-- An epoch under `shuffle_window`: the shards in a random order, laid end to end.
--
-- Each rank takes one stretch of the tape, cuts it into windows of a few shards, and shuffles each window. To the plan
-- this is a row (order/row.lua) with strided shares: a rank's mth slot holds the mth sample of its shuffled stretch.
-- A slot's sample is computed when it is asked for, so the cost goes with the number of shards, not of samples.

local C = require("stoker.internal.base.runtime")
local ffi = require("ffi")
local purposes = require("stoker.internal.loader.script.scope").purposes

---Some of one shard's samples, in the dataset's order.
---@class stoker.internal.Piece
---@field first integer the first one's index, or its place in `indices`
---@field count integer
---@field indices ffi.cdata*? unless they are consecutive
---@field start integer? in a window, how many of the stretch's samples come before it

---@class stoker.internal.Window
---@field [integer] stoker.internal.Piece
---@field start integer how many of the stretch's samples come before it
---@field count integer
---@field key ffi.cdata* an stk_random, which decides its order
---@field ranges integer[] the first and the last index of each piece, in turn

---@class stoker.internal.Tape
---@field length integer
---@field private _config stoker.internal.OrderConfig
---@field private _epoch integer
---@field private _pieces stoker.internal.Piece[]
---@field private _places { start: integer }[] how many samples come before each piece
---@field private _latest { rank: integer, world_size: integer, windows: stoker.internal.Window[] }?
local Tape = {}
Tape.__index = Tape

---@param piece stoker.internal.Piece
---@param offset integer from 0
---@return integer index
local function index_in(piece, offset)
  return piece.indices and piece.indices[piece.first + offset] or piece.first + offset
end

---The number of the last item that starts at or before `place`.
---@param items { start: integer }[]
---@param place integer
---@return integer
local function search(items, place)
  local low, high = 1, #items
  while low < high do
    local middle = math.ceil((low + high) / 2)
    if items[middle].start <= place then
      low = middle
    else
      high = middle - 1
    end
  end
  return low
end

---@param window stoker.internal.Window
---@param member integer of the rank's share
---@return integer place in the stretch, as it lies on the tape
local function place_of(window, member)
  return window.start + C.stk_order_shuffled_at(member - window.start, window.count, window.key)
end

---@param config stoker.internal.OrderConfig
---@param epoch integer
---@param pieces stoker.internal.Piece[]
---@return stoker.internal.Tape
local function lay(config, epoch, pieces)
  local places, length = {}, 0
  for i, piece in ipairs(pieces) do
    places[i], length = { start = length }, length + piece.count
  end
  return setmetatable({ length = length, _config = config, _epoch = epoch, _pieces = pieces, _places = places }, Tape)
end

---@param config stoker.internal.OrderConfig
---@param epoch integer
---@return stoker.internal.Tape
function Tape.new(config, epoch)
  local shards, key, pieces = config.shards.pieces, ffi.new("stk_random"), {}
  C.stk_random_start(key, config.seed, epoch, 0, purposes.WINDOW)
  for i = 1, #shards do
    pieces[i] = shards[C.stk_order_shuffled_at(i - 1, #shards, key) + 1]
  end
  return lay(config, epoch, pieces)
end

---A rank's stretch, which is as long as its strided share without padding. A shard that it has in common with a
---neighbour is cut in two, so that neither needs the other's bytes.
---@private
---@param rank integer
---@param world_size integer
---@return stoker.internal.Piece[]
function Tape:_stretch(rank, world_size)
  local shortest, longer_ones = math.floor(self.length / world_size), self.length % world_size
  local begin = rank * shortest + math.min(rank, longer_ones)
  local length = shortest + (rank < longer_ones and 1 or 0)
  local stretch, start, at = {}, 0, search(self._places, begin)
  while start < length do
    local piece, skipped = self._pieces[at], begin + start - self._places[at].start
    local count = math.min(piece.count - skipped, length - start)
    stretch[#stretch + 1] = { first = piece.first + skipped, count = count, indices = piece.indices, start = start }
    start, at = start + count, at + 1
  end
  return stretch
end

---As few windows as will do, of about equal numbers of pieces, since a small last one would mix poorly.
---@private
---@param rank integer
---@param world_size integer
---@return stoker.internal.Window[]
function Tape:_windows(rank, world_size)
  local latest = self._latest
  if latest and latest.rank == rank and latest.world_size == world_size then
    return latest.windows
  end
  local stretch, windows = self:_stretch(rank, world_size), {}
  local count = math.ceil(#stretch / self._config.shuffle_window)
  for i, piece in ipairs(stretch) do
    local number, first = math.floor((i - 1) * count / #stretch) + 1, index_in(piece, 0)
    if not windows[number] then
      windows[number] = { start = piece.start, count = 0, key = ffi.new("stk_random"), ranges = {} }
      C.stk_random_start(windows[number].key, self._config.seed, self._epoch, first, purposes.WINDOW)
    end
    local window = windows[number]
    window[#window + 1], window.count = piece, window.count + piece.count
    window.ranges[2 * #window - 1], window.ranges[2 * #window] = first, index_in(piece, piece.count - 1)
  end
  self._latest = { rank = rank, world_size = world_size, windows = windows }
  return windows
end

---Padding repeats a sample of the rank's own last window, if it has one. A sample's stream is keyed by its index,
---since its place depends on the number of ranks.
---@param slot integer
---@param world_size integer
---@return integer index
---@return integer key of the sample's random stream
---@return integer[] ranges of its window
function Tape:at(slot, world_size)
  local windows = self:_windows(slot % world_size % self.length, world_size)
  local member = slot < self.length and math.floor(slot / world_size) or windows[#windows].start
  local window = windows[search(windows, member)]
  local place = place_of(window, member)
  local piece = window[search(window, place)]
  local index = index_in(piece, place - piece.start)
  return index, index, window.ranges
end

---@param index integer
---@return integer key of the sample's stream
function Tape.key_of(_, index)
  return index
end

---@param aspect stoker.internal.AspectGroups
---@return stoker.internal.Tape[] tapes one for each group
function Tape:split(aspect)
  local lists, tapes = {}, {}
  for group = 1, aspect.count do
    lists[group] = { indices = ffi.new("int32_t[?]", aspect.members[group]), length = 0, pieces = {} }
  end
  for _, shard in ipairs(self._pieces) do
    for offset = 0, shard.count - 1 do
      local index = index_in(shard, offset)
      local list = lists[aspect.of[index] + 1]
      if list.shard ~= shard then
        list.shard, list.piece = shard, { first = list.length, count = 0, indices = list.indices }
        list.pieces[#list.pieces + 1] = list.piece
      end
      list.indices[list.length], list.length, list.piece.count = index, list.length + 1, list.piece.count + 1
    end
  end
  for group, list in ipairs(lists) do
    tapes[group] = lay(self._config, self._epoch, list.pieces)
  end
  return tapes
end

---Adds to `pieces` what is left of a window's.
---@param pieces stoker.internal.Piece[]
---@param window stoker.internal.Window
---@param leading integer how many of the share's first members are taken
---@param others integer[] the later members that are
local function add_remains(pieces, window, leading, others)
  local finish, taken = window.start + window.count, nil
  local function take(member)
    taken = taken or ffi.new("bool[?]", window.count)
    taken[place_of(window, member) - window.start] = true
  end
  for member = window.start, math.min(leading, finish) - 1 do
    take(member)
  end
  for _, member in ipairs(others) do
    if member >= window.start and member < finish then
      take(member)
    end
  end

  for _, piece in ipairs(window) do
    local rest = taken and { first = 0, count = 0, indices = ffi.new("int32_t[?]", piece.count) } or piece
    for offset = 0, taken and piece.count - 1 or -1 do
      if not taken[piece.start - window.start + offset] then
        rest.indices[rest.count], rest.count = index_in(piece, offset), rest.count + 1
      end
    end
    pieces[#pieces + 1] = rest.count > 0 and rest or nil
  end
end

---The tape without the samples that some rank has taken.
---@param stage stoker.internal.Stage
---@param share_of fun(rank: integer): stoker.internal.Share
---@return stoker.internal.Tape
function Tape:after(stage, share_of)
  local pieces = {}
  for rank = 0, math.min(stage.world_size, self.length) - 1 do
    local leading, others = share_of(rank):members_in(stage.batches)
    for _, window in ipairs(self:_windows(rank, stage.world_size)) do
      if window.start + window.count > leading then
        add_remains(pieces, window, leading, others)
      end
    end
  end
  return lay(self._config, self._epoch, pieces)
end

return Tape
