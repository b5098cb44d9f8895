-- Geometric steps, as data. Each maker takes the size of the picture before the step, and checks its other arguments.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local filters = require("stoker.internal.values.filters")
local kinds = require("stoker.internal.values.kinds")
local matrices = require("stoker.internal.values.matrices")
local methods = require("stoker.internal.base.methods")
local misfit = require("stoker.internal.values.misfit")

local steps = {}

local OUTSIDE = "crop: %dx%d at (%s, %s) does not lie inside %dx%d"

---@class stoker.Step
---@field name "crop"|"resize"|"hflip"|"vflip"|"transpose"|"pad"|"warp"|"perspective"|"displace"
---@field width integer of the picture after the step
---@field height integer
---@field matrix number[] { a, b, c, d, e, f }: (x, y) lands at (a x + b y + c, d x + e y + f); nil if not affine
---@field homography number[]? for perspective, its nine numbers
---@field field stoker.Image? for displace
---@field filter stoker.Filter? for resize and the warps
---@field fill number|number[]? for pad and the warps
---@field mode stoker.Border? for pad and the warps
---@field box number[]? for resize
---@field _x integer? for a step that only shifts or mirrors, the matrix's c
---@field _y integer? and its f
---@field _mirrors boolean? for a step without a matrix
local Step = {}

---Images need no matrix for a shift. Without one, a compiled sample never allocates the step at all.
function Step:__index(key)
  if key ~= "matrix" then
    return Step[key]
  elseif not self._x then
    return nil
  end
  self.matrix = { self.name == "hflip" and -1 or 1, 0, self._x, 0, self.name == "vflip" and -1 or 1, self._y }
  return self.matrix
end

local LONGEST_SIDE, integer, side = C.STK_MAX_SIDE, check.integer, check.side
local setmetatable, type = setmetatable, type

---One that is too long is left for images to refuse, since they know whether a file is to blame.
---@type fun(value: any, what: string): integer
local function new_side(value, what)
  return type(value) == "number" and value > LONGEST_SIDE and integer(value, what, 1) or side(value, what)
end

---@param name string
---@param width integer
---@param height integer
---@param matrix number[]?
---@return stoker.Step
local function new(name, width, height, matrix, filter, fill, mode, box)
  return setmetatable({
    name = name,
    width = width,
    height = height,
    matrix = matrix,
    filter = filter,
    fill = fill,
    mode = mode,
    box = box,
  }, Step)
end

---@param name string
---@param width integer
---@param height integer
---@param x integer
---@param y integer
---@return stoker.Step
local function new_shift(name, width, height, x, y, fill, mode)
  return setmetatable({ name = name, width = width, height = height, _x = x, _y = y, fill = fill, mode = mode }, Step)
end

local landing = ffi.new("double[2]")

---Where a point lands.
---@param x number
---@param y number
---@return number, number
function Step:point(x, y)
  x, y = check.type(x, "point: x", "number"), check.type(y, "point: y", "number")
  if self.field then
    landing[0], landing[1] = x, y
    errors.checked(C.stk_field_land(kinds.of(self.field).pixels(self.field), landing), "point")
    return landing[0], landing[1]
  end
  local m = self.matrix or self.homography
  local depth = m[7] and m[7] * x + m[8] * y + m[9] or 1
  return (m[1] * x + m[2] * y + m[3]) / depth, (m[4] * x + m[5] * y + m[6]) / depth
end

---Whether the step exchanges left and right.
---@return boolean
function Step:mirrors()
  local m = self.matrix
  return m and m[1] * m[5] < m[2] * m[4] or self._mirrors or false
end

---The perspective matrix that takes points back, before any field is added.
---@return number[]
function Step:_inverse()
  return self.field and matrices.IDENTITY or matrices.inverse(self.matrix or self.homography, self.name)
end

---The same movement, for pixels that are resampled or filled in another way.
---@param filter stoker.Filter?
---@param fill number?
---@param mode stoker.Border?
---@return stoker.Step
function Step:_drawn(filter, fill, mode)
  if self._x then
    return new_shift(self.name, self.width, self.height, self._x, self._y, fill, mode)
  end
  local drawn = new(self.name, self.width, self.height, self.matrix, filter, fill, mode, self.box)
  if not self.matrix then
    drawn.homography, drawn.field, drawn._mirrors = self.homography, self.field, self._mirrors
  end
  return drawn
end

methods.guard(Step, "a step", { filter = true, fill = true, mode = true, box = true, homography = true, field = true })

steps.is = kinds.test(Step)

---@type fun(width: integer, height: integer, x: any, y: any, w: any, h: any, cropped: any): stoker.Step
function steps.crop(width, height, x, y, w, h, cropped)
  local across, down = width - side(w, "crop: the width"), height - side(h, "crop: the height")
  if across < 0 or down < 0 then
    misfit.too_small(cropped, w, h, OUTSIDE:format(w, h, check.show(x), check.show(y), width, height))
  end
  x, y = integer(x, "crop: x"), integer(y, "crop: y")
  if x < 0 or x > across or y < 0 or y > down then
    errors.raise(OUTSIDE .. "; pad it first, or use geometry.place", w, h, x, y, width, height)
  end
  return new_shift("crop", w, h, -x, -y)
end

---@type fun(width: integer, height: integer, w: any, h: any, filter: any, box: any): stoker.Step
function steps.resize(width, height, w, h, filter, box)
  local x, y = 0, 0
  if box ~= nil then
    if type(box) ~= "table" or #box ~= 4 then
      check.fail(box, "resize: the box", "{ x, y, width, height }")
    end
    x = check.number(box[1], "resize: the box's x", -width, width)
    y = check.number(box[2], "resize: the box's y", -height, height)
    width = check.number(box[3], "resize: the box's width", 1e-6, 3 * width)
    height = check.number(box[4], "resize: the box's height", 1e-6, 3 * height)
  end
  local across, down = new_side(w, "resize: the width") / width, new_side(h, "resize: the height") / height
  filters.named(filter, "resize: the filter")
  return new("resize", w, h, { across, 0, 0 - x * across, 0, down, 0 - y * down }, filter, nil, nil, box)
end

---@type fun(width: integer, height: integer): stoker.Step
function steps.hflip(width, height)
  return new_shift("hflip", width, height, width, 0)
end

---@type fun(width: integer, height: integer): stoker.Step
function steps.vflip(width, height)
  return new_shift("vflip", width, height, 0, height)
end

---@type fun(width: integer, height: integer): stoker.Step
function steps.transpose(width, height)
  return new("transpose", height, width, { 0, 1, 0, 1, 0, 0 })
end

---@type fun(width: integer, height: integer, left: any, top: any, right: any, bottom: any, ...): stoker.Step
function steps.pad(width, height, left, top, right, bottom, fill, mode)
  local w = integer(left, "pad: left", 0, LONGEST_SIDE) + width + integer(right, "pad: right", 0, LONGEST_SIDE)
  local h = integer(top, "pad: top", 0, LONGEST_SIDE) + height + integer(bottom, "pad: bottom", 0, LONGEST_SIDE)
  check.choice(mode or "constant", "pad: the mode", filters.BORDERS)
  w, h = new_side(w, "pad: the new width"), new_side(h, "pad: the new height")
  return new_shift("pad", w, h, left, top, fill, mode)
end

---@param matrix any
---@param count integer
---@param name string
local function check_matrix(matrix, count, name)
  if type(matrix) ~= "table" or #matrix ~= count then
    check.fail(matrix, name .. ": the matrix", ("a list of %d numbers"):format(count))
  end
  local what = name .. ": each element of the matrix"
  for i = 1, count do
    check.number(matrix[i], what, -1e12, 1e12)
  end
end

---@type fun(name: string, matrix: number[]?, w: any, h: any, filter: any, fill: any, mode: any): stoker.Step
local function new_warp(name, matrix, w, h, filter, fill, mode)
  check.choice(filter == nil and "bilinear" or filter, name .. ": the filter", filters.FOR_WARPS)
  check.choice(mode == nil and "constant" or mode, name .. ": the mode", filters.BORDERS)
  return new(name, new_side(w, name .. ": the width"), new_side(h, name .. ": the height"), matrix, filter, fill, mode)
end

---@type fun(width: integer, height: integer, matrix: any, w: any, h: any, ...): stoker.Step
function steps.warp(_, _, matrix, w, h, filter, fill, mode)
  check_matrix(matrix, 6, "warp")
  return (new_warp("warp", matrix, w, h, filter, fill, mode))
end

---@type fun(width: integer, height: integer, matrix: any, w: any, h: any, ...): stoker.Step
function steps.perspective(width, height, matrix, w, h, filter, fill, mode)
  check_matrix(matrix, 9, "perspective")
  local step = new_warp("perspective", nil, w, h, filter, fill, mode)
  local depth_of_centre = matrix[7] * width / 2 + matrix[8] * height / 2 + matrix[9]
  step.homography, step._mirrors = matrix, matrices.determinant(matrix) * depth_of_centre < 0
  return step
end

---@type fun(width: integer, height: integer, field: any, ...): stoker.Step
function steps.displace(width, height, field, filter, fill, mode)
  local kind = kinds.of(field)
  local pixels = kind and kind.name == "image" and kind.pixels(field) --[[@as any]]
  if
    not (pixels and pixels.channels == 2 and pixels.dtype == C.STK_FLOAT32)
    or pixels.width ~= width
    or pixels.height ~= height
  then
    check.fail(field, "displace: the field", ("an image %dx%d, 2 channels of float32"):format(width, height))
  end
  local step = new_warp("displace", nil, width, height, filter, fill, mode)
  step.field = field
  return step
end

return steps
