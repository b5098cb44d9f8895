-- What all the synthetic sets share: their options, their random numbers and their backgrounds.

local C = require("stoker.internal.base.runtime")
local ffi = require("ffi")
local image = require("stoker.internal.values.image")
local tensor = require("stoker.internal.values.tensor")

local LARGEST_SIDE = 16384

local SET_RULES = {
  train = { type = "integer", default = 24, min = 0 },
  val = { type = "integer", default = 6, min = 0 },
  size = { type = "integer", default = 512, min = 8, max = LARGEST_SIDE },
  quality = { type = "integer", default = 90, min = 1, max = 100 },
  backgrounds = { type = "table" },
  seed = { type = "integer", default = 0 },
}

---@alias stoker.internal.Draw fun(low: number, high: number): number

---A stream of its own, which leaves the caller's stoker.random as it was.
---@param seed integer
---@param split integer
---@param sample integer
---@return stoker.internal.Draw
local function stream(seed, split, sample)
  local state = ffi.new("stk_random")
  C.stk_random_start(state, seed, split, sample, 0)
  return function(low, high)
    return low + (high - low) * C.stk_random_unit(state)
  end
end

---Tilted tiles, whose straight edges show refraction, under clouds and grain, which weigh as a photograph's do.
---@param width integer
---@param height integer
---@param draw stoker.internal.Draw
---@return any
local function texture(width, height, draw)
  ---@param columns number
  ---@param rows number
  ---@param channels integer
  ---@param amount number
  ---@return any
  local function noise(columns, rows, channels, amount)
    local zeros = image.from(tensor.zeros("float32", channels, math.ceil(rows), math.ceil(columns)))
    return zeros:noise("gaussian", amount, math.floor(draw(0, 2 ^ 31)))
  end

  local tiles, angle = 32, draw(0, math.pi / 2)
  local tile = math.max(width, height) / draw(8, 16)
  local a, b = tile * math.cos(angle), tile * math.sin(angle)
  local centred = { a, -b, (width - tiles * (a - b)) / 2, b, a, (height - tiles * (a + b)) / 2 }
  local tiling = noise(tiles, tiles, 3, 0.05):add(noise(tiles, tiles, 1, 0.12):select({ 1, 1, 1 }))
  local clouds = noise(4, 4, 3, 0.09):resize(width, height, "bicubic")
  local grain = noise(width / 2, height / 2, 1, 0.03):resize(width, height, "bicubic"):select({ 1, 1, 1 })
  local tint = { draw(0.4, 0.65), draw(0.4, 0.65), draw(0.4, 0.65) }
  return tiling:warp(centred, width, height, { filter = "nearest" }):add(clouds):add(grain):linear(1, tint):uint8()
end

---@param options table checked against SET_RULES
---@param width integer
---@param height integer
---@param draw stoker.internal.Draw
---@return any
local function background_for(options, width, height, draw)
  local photos = options.backgrounds or {}
  return #photos > 0 and image.load(photos[math.floor(draw(0, #photos)) + 1]):resize(width, height)
    or texture(width, height, draw)
end

return {
  LARGEST_SIDE = LARGEST_SIDE,
  SET_RULES = SET_RULES,
  SPLITS = { "train", "val" },
  background_for = background_for,
  stream = stream,
  texture = texture,
}
