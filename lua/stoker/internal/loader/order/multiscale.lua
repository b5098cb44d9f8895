-- The size of each batch under multi-scale training.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local purposes = require("stoker.internal.loader.script.scope").purposes
local schema = require("stoker.internal.base.schema")

local multiscale = {}

local RULES = {
  sizes = { type = "table", default = {} },
  step = { type = "integer", min = 1 },
  first = { type = "integer", min = 1, max = C.STK_MAX_SIDE },
}

---@class stoker.internal.Multiscale
---@field description string
---@field size fun(epoch: integer, batch: integer): integer for a batch of that epoch, from 1

---@param given table
---@param seed integer
---@return stoker.internal.Multiscale
function multiscale.new(given, seed)
  local options = schema.apply(given, RULES, "loader: multiscale")
  local sizes = {}
  for i = 1, #options.sizes do
    sizes[i] = check.side(options.sizes[i], ("loader: multiscale: sizes[%d]"):format(i))
  end
  local first, step = options.first or sizes[1], options.step
  if #sizes == 0 and (step or not first) then
    errors.raise("loader: multiscale needs sizes, a list that is not empty")
  end

  local random = ffi.new("stk_random")
  local changes = step and (", then every %d batches one of %s"):format(step, table.concat(sizes, " ")) or ""
  return {
    description = first .. changes,
    size = function(epoch, batch)
      if not step or batch <= step then
        return first
      end
      C.stk_random_start(random, seed, epoch, math.floor((batch - 1) / step), purposes.MULTISCALE)
      return sizes[1 + math.floor(#sizes * C.stk_random_unit(random))]
    end,
  }
end

return multiscale
