-- One rank's part of an epoch, cut into batches.
--
-- What ranks divide is a row of slots, numbered from 0. Slots past the row's length are padding.

local ffi = require("ffi")
local new_table = require("table.new")

---@class stoker.internal.Share
---@field batches integer
---@field private _start integer the first slot
---@field private _stride integer
---@field length integer how many members; member m lies in slot start + m * stride
---@field private _batch_size integer
---@field private _world_size integer? if ranks take whole batches in turn
---@field private _leaders ffi.cdata*? under grouping, each batch's first member
---@field private _links ffi.cdata*? under grouping, the next member of the same batch, or 0
local Share = {}
Share.__index = Share

---@param config stoker.internal.OrderConfig
---@param slots integer
---@param rank integer
---@param world_size integer
---@return stoker.internal.Share
function Share.new(config, slots, rank, world_size)
  local round = config.drop_last and math.floor or math.ceil
  local length = (config.even_shards and round or math.ceil)(slots / world_size)
  local start, stride = rank, world_size
  if config.shard == "contiguous" then
    start, stride = rank * length, 1
  end
  if not config.even_shards then
    length = math.max(0, math.min(length, math.ceil((slots - start) / stride)))
  end
  local batches = round(length / config.batch_size)
  if config.even_steps and not config.drop_last then
    batches = math.min(length, math.ceil(math.ceil(slots / world_size) / config.batch_size))
  end
  return setmetatable({
    batches = batches,
    _world_size = config.shard == "batches" and world_size or nil,
    _start = start,
    _stride = stride,
    length = length,
    _batch_size = config.batch_size,
  }, Share)
end

---Cuts the share again so that no batch mixes groups. Batches come in their first members' order.
---@param group_of_slot fun(slot: integer): integer
---@param groups integer
---@param drop_short boolean
function Share:group(group_of_slot, groups, drop_short)
  local start, stride, batch_size = self._start, self._stride, self._batch_size
  local leaders = ffi.new("int32_t[?]", math.floor(self.length / batch_size) + groups)
  local links = ffi.new("int32_t[?]", self.length)
  local open = ffi.new("int32_t[?]", groups) -- Each group's latest batch,
  local room = ffi.new("int32_t[?]", groups) -- how many more it takes,
  local last = ffi.new("int32_t[?]", groups) -- and its latest member.
  local count = 0
  for member = 0, self.length - 1 do
    local group = group_of_slot(start + member * stride)
    if room[group] == 0 then
      leaders[count], open[group], room[group] = member, count, batch_size
      count = count + 1
    else
      links[last[group]] = member
    end
    last[group], room[group] = member, room[group] - 1
  end

  local dropped, kept = {}, 0
  for group = 0, groups - 1 do
    if drop_short and room[group] > 0 then
      dropped[open[group]] = true
    end
  end
  for batch = 0, count - 1 do
    if not dropped[batch] then
      leaders[kept], kept = leaders[batch], kept + 1
    end
  end
  self._leaders, self._links, self.batches = leaders, links, kept
end

---The most batches that so many members could be cut into, or the fewest whole ones.
---@param length integer
---@param batch_size integer
---@param groups integer
---@param drop_short boolean
---@return integer
function Share.batches_in_any_grouping(length, batch_size, groups, drop_short)
  local slack = math.min(groups, length) * (batch_size - 1)
  if drop_short then
    return math.max(0, math.ceil((length - slack) / batch_size))
  end
  return math.floor((length + slack) / batch_size)
end

---Which members the first batches of a strided share hold.
---@param batches integer
---@return integer leading all members before this one, unless they were dropped
---@return integer[] others and these, in order, under grouping
function Share:members_in(batches)
  batches = math.min(batches, self.batches)
  if not self._leaders then
    return math.min(batches * self._batch_size, self.length - (self.batches - batches)), {}
  end
  local leading, others = batches < self.batches and self._leaders[batches] or self.length, {}
  for batch = 0, batches - 1 do
    local member = self._leaders[batch]
    repeat
      others[#others + 1] = member > leading and member or nil
      member = self._links[member]
    until member == 0
  end
  table.sort(others)
  return leading, others
end

---@param batch integer from 1
---@return integer[] slots
function Share:slots(batch)
  local slots, start, stride = new_table(math.min(self._batch_size, self.length), 0), self._start, self._stride
  if self._leaders then
    local member = self._leaders[batch - 1]
    repeat
      slots[#slots + 1] = start + member * stride
      member = self._links[member]
    until member == 0
    return slots
  end
  -- Each batch leaves a member for every later one, which only matters under `even_steps`.
  local first = math.min((batch - 1) * self._batch_size, self.length - (self.batches - batch + 1))
  local count = math.min(batch * self._batch_size, self.length - (self.batches - batch)) - first
  if self._world_size then -- The same slots as strided shares have in this step, but side by side.
    start, stride, first = first * self._world_size + start * count, 1, 0
  end
  for i = 1, count do
    slots[i] = start + (first + i - 1) * stride
  end
  return slots
end

return Share
