-- Geometric steps, as data. Each maker takes the size of the picture before the step, and checks its other arguments.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local filters = require("stoker.internal.values.filters")
local kinds = require("stoker.internal.values.kinds")
local methods = require("stoker.internal.base.methods")
local misfit = require("stoker.internal.values.misfit")

local steps = {}

---@class stoker.Step
---@field name "crop"|"resize"|"hflip"|"vflip"|"transpose"|"pad"|"warp"
---@field width integer of the picture after the step
---@field height integer
---@field matrix number[] { a, b, c, d, e, f }: the point (x, y) lands at (a x + b y + c, d x + e y + f)
---@field filter stoker.Filter? for resize and warp
---@field fill number|number[]? for pad and warp
---@field mode stoker.Border? for pad
---@field box number[]? for resize
---@field _x integer? for a step that only shifts or mirrors, the matrix's c
---@field _y integer? and its f
local Step = {}

---Images need no matrix for a shift. Without one, a compiled sample never allocates the step at all.
function Step:__index(key)
  if key ~= "matrix" then
    return Step[key]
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
---@param matrix number[]
---@return stoker.Step
local function new(name, width, height, matrix, filter, fill, box)
  return setmetatable({
    name = name,
    width = width,
    height = height,
    matrix = matrix,
    filter = filter,
    fill = fill,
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

---Where a point lands.
---@param x number
---@param y number
---@return number, number
function Step:point(x, y)
  local matrix = self.matrix
  x, y = check.type(x, "point: x", "number"), check.type(y, "point: y", "number")
  return matrix[1] * x + matrix[2] * y + matrix[3], matrix[4] * x + matrix[5] * y + matrix[6]
end

---Whether the step exchanges left and right.
---@return boolean
function Step:mirrors()
  return self.matrix[1] * self.matrix[5] < self.matrix[2] * self.matrix[4]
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
  return new(self.name, self.width, self.height, self.matrix, filter, fill, self.box)
end

methods.guard(Step, "a step", { filter = true, fill = true, mode = true, box = true })

steps.is = kinds.test(Step)

---@type fun(width: integer, height: integer, x: any, y: any, w: any, h: any, cropped: any): stoker.Step
function steps.crop(width, height, x, y, w, h, cropped)
  local across, down = width - side(w, "crop: the width"), height - side(h, "crop: the height")
  if across < 0 or down < 0 then
    local message = "crop: %dx%d at (%s, %s) does not lie inside %dx%d"
    misfit.too_small(cropped, w, h, message:format(w, h, check.show(x), check.show(y), width, height))
  end
  x, y = integer(x, "crop: x", 0, across), integer(y, "crop: y", 0, down)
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
  return new("resize", w, h, { across, 0, 0 - x * across, 0, down, 0 - y * down }, filter, nil, box)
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

---@type fun(width: integer, height: integer, matrix: any, w: any, h: any, filter: any, fill: any): stoker.Step
function steps.warp(_, _, matrix, w, h, filter, fill)
  if type(matrix) ~= "table" or #matrix ~= 6 then
    check.fail(matrix, "warp: the matrix", "a list of 6 numbers")
  end
  for i = 1, 6 do
    check.number(matrix[i], "warp: each element of the matrix", -1e12, 1e12)
  end
  filters.named(filter, "warp: the filter")
  return new("warp", new_side(w, "warp: the width"), new_side(h, "warp: the height"), matrix, filter, fill)
end

return steps
