-- Convolution with any kernel, and sharpening.

local C = require("stoker.internal.base.runtime")
local Tensor = require("stoker.internal.values.tensor.class")
local base = require("stoker.internal.values.image.base")
local check = require("stoker.internal.base.check")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local filters = require("stoker.internal.values.filters")

---@class stoker.Image
local Image = base.methods

local cast, made, unwrap = base.cast, base.made, base.class.unwrap

local WIDEST_KERNEL = filters.WIDEST_KERNEL
local LARGEST_WEIGHT = 1e30

local Floats = ffi.typeof("float[?]")

---@param rows any
---@return ffi.cdata* weights row by row
---@return integer width
---@return integer height
local function packed(rows)
  if Tensor.is(rows) and rows:dim() == 2 and rows:count() <= WIDEST_KERNEL ^ 2 then
    rows = rows:totable()
  end
  local height = #check.list(rows, "convolve: the kernel", "rows")
  local width = #check.list(rows[1], "convolve: row 1", "numbers")
  check.integer(math.max(width, height), "convolve: the kernel's longer side", 1, WIDEST_KERNEL)
  local weights = Floats(width * height)
  for y, row in ipairs(rows) do
    if type(row) ~= "table" or table.maxn(row) ~= width then
      errors.raise("convolve: row %d must be a list of %d numbers, as row 1 is", y, width)
    end
    for x = 1, width do
      local weight = row[x]
      if not (type(weight) == "number" and math.abs(weight) <= LARGEST_WEIGHT) then
        check.fail(weight, ("convolve: weight %d of row %d"):format(x, y), "a finite number")
      end
      weights[(y - 1) * width + x - 1] = weight
    end
  end
  return weights, width, height
end

---Each pixel becomes a weighted sum of those around it, as in cv2.filter2D: the kernel is not flipped, and an even
---side reaches further left and up.
---@param rows number[][]|stoker.Tensor
---@param mode stoker.Border? what lies outside; "reflect" by default, and "constant" means 0
---@return stoker.Image
function Image:convolve(rows, mode, ...)
  unwrap(self, "convolve")
  check.no_more("convolve", 2, ...)
  local weights, width, height = packed(rows)
  mode = mode == nil and "reflect" or mode
  check.choice(mode, "convolve: the mode", filters.BORDERS)
  local left, top = math.floor(width / 2), math.floor(height / 2)
  local padded = cast(self:pad(left, top, width - 1 - left, height - 1 - top, { mode = mode }), "float32", "convolve")
  local result = made(C.stk_image_correlate(padded._object, weights, width, height), "convolve", padded)
  return (cast(result, self:dtype(), "convolve"))
end

---Unsharp masking: adds `amount` times the difference from a Gaussian blur, within black and white.
---@param size integer|integer[] as for `blur`
---@param sigma number
---@param amount number
---@param threshold number? in the image's own units. The change is weighted by the blurred mask of greater differences
---@return stoker.Image
function Image:unsharp(size, sigma, amount, threshold, ...)
  base.unnormalized(self, "unsharp")
  check.no_more("unsharp", 4, ...)
  check.number(amount, "unsharp: the amount")
  local dtype, values = self:dtype(), cast(self, "float32", "unsharp")
  local detail = values:sub(values:blur(size, sigma))
  local sharp = detail:linear(amount):add(values):clamp(0, dtypes.WHITE[dtype])
  if threshold ~= nil then
    local squares, least = detail:mul(detail), check.number(threshold, "unsharp: the threshold", 0, 1e18) ^ 2
    local edges = made(C.stk_image_threshold(squares._object, C.STK_PIXEL_GT, least), "unsharp", squares)
    sharp = sharp:sub(values):mul(cast(edges, "float32", "unsharp"):blur(size, sigma)):add(values)
  end
  return (cast(sharp, dtype, "unsharp"))
end
