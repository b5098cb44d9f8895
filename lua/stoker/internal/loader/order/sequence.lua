-- An epoch's samples in order, before ranks divide them.

local C = require("stoker.internal.base.runtime")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local numbers = require("stoker.internal.loader.order.numbers")
local scope = require("stoker.internal.loader.script.scope")

---@class stoker.internal.Sequence
---@field length integer
---@field checksum integer? of a sampler's order
---@field private _indices ffi.cdata*?
---@field private _shuffle_seed integer?
local Sequence = {}
Sequence.__index = Sequence

---The sampler draws from a stream that is the same on every rank and after a resume.
---@param config stoker.internal.OrderConfig
---@param epoch integer
---@return ffi.cdata* indices
---@return integer length
local function sample(config, epoch)
  local what = ("loader: the sampler's indices for epoch %d"):format(epoch)
  local keys = { config.seed, epoch, 0, scope.purposes.SAMPLER }
  local context = { size = config.size, seed = config.seed, dataset = config.dataset }
  local given, length = numbers.read(scope.call(keys, config.sampler, epoch, context), what)
  local indices, size = ffi.new("int32_t[?]", length), config.size
  for i = 0, length - 1 do
    local index = given[i]
    if not (index >= 1 and index <= size and index == math.floor(index)) then
      errors.raise("%s must be whole numbers from 1 to %d, but item %d is %.14g", what, size, i + 1, index)
    end
    indices[i] = index
  end
  return indices, length
end

---@param config stoker.internal.OrderConfig
---@param epoch integer
---@return stoker.internal.Sequence
function Sequence.new(config, epoch)
  local self = setmetatable({ length = config.size }, Sequence)
  if config.sampler then
    self._indices, self.length = sample(config, epoch)
    self.checksum = C.stk_order_checksum(self._indices, self.length)
  elseif config.shuffle then
    self._shuffle_seed = (config.seed % 2 ^ 32 + epoch - 1) % 2 ^ 32
  end
  return self
end

---A shuffle waits for its first use, so that counting an epoch's batches costs nothing.
---@param position integer from 0
---@return integer index from 1
function Sequence:at(position)
  if self._shuffle_seed and not self._indices then
    self._indices = ffi.new("int32_t[?]", self.length)
    C.stk_order_permute(self._indices, self.length, self._shuffle_seed)
  end
  return self._indices and self._indices[position] or position + 1
end

return Sequence
