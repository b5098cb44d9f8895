-- Samples that are shuffled together under `shuffle_window`, listed shard by shard.

local ffi = require("ffi")

---@class stoker.internal.Window
---@field count integer
---@field indices ffi.cdata* from 0
---@field ranges integer[] the first and the last index of each run of samples that it draws on, in turn
local Window = {}
Window.__index = Window

---@param ranges integer[]
---@param count integer
---@return stoker.internal.Window
local function allocate(ranges, count)
  return setmetatable({ count = count, indices = ffi.new("int32_t[?]", count), ranges = ranges }, Window)
end

---@param ranges integer[]
---@param count integer how many samples it will have
---@param group_of ffi.cdata*? each sample's group, if only one is wanted
---@param group integer?
---@return stoker.internal.Window
function Window.new(ranges, count, group_of, group)
  local self, filled = allocate(ranges, count), 0
  local indices = self.indices
  for i = 1, #ranges, 2 do
    for index = ranges[i], ranges[i + 1] do
      if not group_of or group_of[index] == group then
        indices[filled], filled = index, filled + 1
      end
    end
  end
  return self
end

---@param ranges integer[]
---@param first integer
---@param last integer
---@return integer[] ranges from the one index to the other
local function narrow(ranges, first, last)
  local kept = {}
  for i = 1, #ranges, 2 do
    local low, high = ranges[i], ranges[i + 1]
    local has_first, has_last = low <= first and first <= high, low <= last and last <= high
    if has_first or #kept > 0 then
      kept[#kept + 1], kept[#kept + 2] = has_first and first or low, has_last and last or high
    end
    if has_last then
      break
    end
  end
  return kept
end

---@param skipped integer
---@param count integer at least 1
---@return stoker.internal.Window
function Window:slice(skipped, count)
  if count == self.count then
    return self
  end
  local slice = allocate(narrow(self.ranges, self.indices[skipped], self.indices[skipped + count - 1]), count)
  for offset = 0, count - 1 do
    slice.indices[offset] = self.indices[skipped + offset]
  end
  return slice
end

---@param is_taken ffi.cdata* a boolean for each of its samples
---@param count integer how many are not
---@return stoker.internal.Window
function Window:without(is_taken, count)
  local rest, filled = allocate(self.ranges, count), 0
  for offset = 0, self.count - 1 do
    if not is_taken[offset] then
      rest.indices[filled], filled = self.indices[offset], filled + 1
    end
  end
  return rest
end

return Window
