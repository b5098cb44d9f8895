-- Blurring.

local C = require("stoker.internal.base.runtime")
local base = require("stoker.internal.values.image.base")
local check = require("stoker.internal.base.check")
local ffi = require("ffi")
local filters = require("stoker.internal.values.filters")

---@class stoker.Image
local Image = base.methods

local cast, made, unwrap = base.cast, base.made, base.class.unwrap

local WIDEST_KERNEL = 4095

---@param size any
---@param sigma number
---@return ffi.cdata* weights which sum to 1
local function gaussian_weights(size, sigma)
  local weights, total = ffi.new("double[?]", check.integer(size, "blur: the size", 1, WIDEST_KERNEL)), 0
  for i = 0, size - 1 do
    weights[i] = math.exp(-((i - (size - 1) / 2) / sigma) ^ 2 / 2)
    total = total + weights[i]
  end
  for i = 0, size - 1 do
    weights[i] = weights[i] / total
  end
  return weights
end

---A Gaussian blur whose weights sum to 1.
---@param size integer|integer[] the kernel's side, an odd number, or its { width, height }
---@param sigma number in pixels
---@param mode stoker.Border? what lies outside; "reflect" by default, and "constant" means 0
---@return stoker.Image
function Image:blur(size, sigma, mode)
  unwrap(self, "blur")
  local sides = type(size) == "table" and size or { size, size }
  check.number(sigma, "blur: sigma", 1e-9)
  local across, down = gaussian_weights(sides[1], sigma), gaussian_weights(sides[2], sigma)
  local border = check.choice(mode or "reflect", "blur: the mode", filters.BORDERS)
  local source = self:dtype() == "uint16" and cast(self, "float32", "blur") or self
  local blurred = made(C.stk_image_convolve(source._object, across, sides[1], down, sides[2], border), "blur", source)
  return (cast(blurred, self:dtype(), "blur"))
end
