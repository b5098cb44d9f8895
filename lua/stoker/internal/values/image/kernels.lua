-- Kernels for image:convolve, as lists of rows whose weights sum to 1.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local filters = require("stoker.internal.values.filters")
local schema = require("stoker.internal.base.schema")

---@class stoker.kernels
local kernels = {}

---@class stoker.KernelShape
---@field angle number? degrees by which the first of two sigmas is turned from x toward y; 0 by default
---@field beta number? above 1 flattens the top and steepens the sides; 1 by default

local SHAPE =
  { angle = { type = "number", default = 0 }, beta = { type = "number", min = 1e-3, max = 1e3, default = 1 } }

---@param size any
---@param what string
---@param weight_at fun(x: integer, y: integer): number which is the same at (-x, -y)
---@return number[][]
local function normalised(size, what, weight_at)
  if check.integer(size, what .. ": the size", 1, filters.WIDEST_KERNEL) % 2 ~= 1 then
    check.fail(size, what .. ": the size", "an odd number")
  end
  local rows, middle, total = {}, (size + 1) / 2, 0
  for y = 1, size do
    local row, opposite = {}, y > middle and rows[size + 1 - y]
    for x = 1, size do
      row[x] = opposite and opposite[size + 1 - x] or weight_at(x - middle, y - middle)
      total = total + row[x]
    end
    rows[y] = row
  end
  for _, row in ipairs(rows) do
    for x = 1, size do
      row[x] = row[x] / total
    end
  end
  return rows
end

---A kind of kernel whose weight falls with the distance from its centre, measured in sigmas.
---@param what string
---@param fall fun(power: number): number of the squared distance raised to beta
---@return fun(size: integer, sigma: number|number[], shape: stoker.KernelShape?, ...: nil): number[][]
local function elliptical(what, fall)
  local check_shape = schema.checker(SHAPE, what)
  return function(size, sigma, shape, ...)
    check.no_more(what, 3, ...)
    shape = check_shape(shape)
    local sigmas = type(sigma) == "table" and table.maxn(sigma) == 2 and sigma or { sigma, sigma }
    local along = check.number(sigmas[1], what .. ": sigma", 1e-6)
    local across = check.number(sigmas[2], what .. ": sigma", 1e-6)
    local cos, sin, beta = math.cos(math.rad(shape.angle)), math.sin(math.rad(shape.angle)), shape.beta
    return normalised(size, what, function(x, y)
      local u, v = (x * cos + y * sin) / along, (y * cos - x * sin) / across
      return fall(beta == 1 and u * u + v * v or (u * u + v * v) ^ beta)
    end)
  end
end

---exp(-d ^ (2 * beta) / 2) at a distance of d sigmas.
kernels.gaussian = elliptical("kernels.gaussian", function(power)
  return math.exp(-power / 2)
end)

---1 / (1 + d ^ (2 * beta)), likewise.
kernels.plateau = elliptical("kernels.plateau", function(power)
  return 1 / (1 + power)
end)

---The circular low-pass filter, which rings at edges.
---@param size integer
---@param cutoff number in radians a pixel, up to pi
---@return number[][]
function kernels.sinc(size, cutoff, ...)
  check.no_more("kernels.sinc", 2, ...)
  check.number(cutoff, "kernels.sinc: the cutoff", 1e-6, math.pi)
  return normalised(size, "kernels.sinc", function(x, y)
    local phase = cutoff * math.sqrt(x * x + y * y)
    return phase == 0 and 0.5 or C.stk_bessel_j1(phase) / phase
  end)
end

return kernels
