-- Bounding boxes that move with their image. A row is x1, y1, x2, y2 and any further columns.

local check = require("stoker.internal.base.check")
local coordinates = require("stoker.internal.values.coordinates.rows")
local errors = require("stoker.internal.base.errors")
local kinds = require("stoker.internal.values.kinds")
local methods = require("stoker.internal.base.methods")
local schema = require("stoker.internal.base.schema")

---@class stoker.boxes
---@overload fun(rows: number[][]|stoker.Tensor, width: integer, height: integer, options: table?): stoker.Boxes
local boxes = {}

---@class stoker.Boxes: stoker.internal.Coordinates
local Boxes = {}

local CLASS_COLUMN = 5
local OPTIONS = { columns = { type = "integer", min = 4, max = 2 ^ 16 } }

---@param given number[][]|stoker.Tensor
---@param width integer
---@param height integer
---@param options { columns: integer? }? `columns` gives an empty list its shape
---@return stoker.Boxes
function boxes.from(given, width, height, options)
  local rows, shape = coordinates.unpack(given)
  if type(rows) ~= "table" or (shape and #shape ~= 2) then
    check.fail(given, "boxes: the rows", "a list of lists or a tensor of 2 dimensions")
  end
  local columns = options and schema.apply(options, OPTIONS, "boxes").columns
    or shape and shape[2]
    or type(rows[1]) == "table" and #rows[1]
    or 4
  if columns < 4 then
    errors.raise("boxes: a row must begin with x1, y1, x2, y2, but has only %d columns", columns)
  end
  local numbers = {}
  coordinates.flatten(numbers, rows, columns, "boxes")
  return setmetatable({
    _numbers = numbers,
    _shape = { #rows, columns },
    _width = check.side(width, "boxes: the width"),
    _height = check.side(height, "boxes: the height"),
  }, Boxes)
end

boxes.is = kinds.test(Boxes)

---The rows of several sets that lie on pictures of one size. Empty sets may have any columns.
---@param list stoker.Boxes[]
---@return stoker.Boxes
function boxes.concat(list)
  return coordinates.concat(list, Boxes, "boxes")
end

---Cuts every box to the picture. A box wholly outside is left with no area.
---@return stoker.Boxes
function Boxes:clip()
  local numbers = table.move(self._numbers, 1, #self._numbers, 1, {})
  for at = 0, #numbers - 1, self._shape[2] do
    for column = 1, 4 do
      local limit = column % 2 == 1 and self._width or self._height
      numbers[at + column] = math.min(math.max(numbers[at + column], 0), limit)
    end
  end
  return coordinates.like(self, numbers)
end

---The boxes for which `wanted(row, i)` is true.
---@param wanted fun(row: number[], i: integer): any
---@return stoker.Boxes
function Boxes:filter(wanted)
  return (coordinates.filter(self, wanted))
end

---The least and greatest of `factor * t` for t at either end.
---@param factor number
---@param from number
---@param to number
---@return number, number
local function extremes(factor, from, to)
  if factor < 0 then
    return factor * to, factor * from
  end
  return factor * from, factor * to
end

-- A field bends a box's sides, so each is followed at up to this many points, a pixel or more apart.
local MOST_POINTS = 256

---The bounds of a box's outline after a step that is not affine.
---@type fun(step: stoker.Step, x1: number, y1: number, x2: number, y2: number): number, number, number, number
local function outline_bounds(step, x1, y1, x2, y2)
  local left, top = step:point(x1, y1)
  local right, bottom = left, top
  local function include(x, y)
    x, y = step:point(x, y)
    left, top, right, bottom = math.min(left, x), math.min(top, y), math.max(right, x), math.max(bottom, y)
  end
  local longest = step.field and math.ceil(math.max(math.abs(x2 - x1), math.abs(y2 - y1))) or 1
  local count = longest >= 1 and math.min(longest, MOST_POINTS) or 1
  for i = 1, count do
    local across, down = (x2 - x1) * i / count, (y2 - y1) * i / count
    include(x1 + across, y1)
    include(x2, y1 + down)
    include(x2 - across, y2)
    include(x1, y2 - down)
  end
  return left, top, right, bottom
end

---Each box becomes the bounds of its mapped outline.
---@param self stoker.Boxes
---@param step stoker.Step
---@return number[]
local function mapped(self, step)
  local source, matrix = self._numbers, step.matrix
  local numbers = table.move(source, 1, #source, 1, {})
  for at = 0, #source - 1, self._shape[2] do
    if matrix then
      for axis = 0, 1 do
        local low_x, high_x = extremes(matrix[3 * axis + 1], source[at + 1], source[at + 3])
        local low_y, high_y = extremes(matrix[3 * axis + 2], source[at + 2], source[at + 4])
        numbers[at + axis + 1] = low_x + low_y + matrix[3 * axis + 3]
        numbers[at + axis + 3] = high_x + high_y + matrix[3 * axis + 3]
      end
    else
      numbers[at + 1], numbers[at + 2], numbers[at + 3], numbers[at + 4] =
        outline_bounds(step, unpack(source, at + 1, at + 4))
    end
  end
  return numbers
end

---@param rows stoker.Tensor
---@return stoker.Tensor?
local function classes(rows)
  return rows:dim() == 2 and rows:size(2) >= CLASS_COLUMN and rows:select(2, CLASS_COLUMN) or nil
end

-- torchvision clips boxes after every other step.
local KEEPS_PICTURE = { resize = true, hflip = true, vflip = true, transpose = true }

---@param moved stoker.Boxes
---@param step stoker.Step
---@return stoker.Boxes
local function settled(moved, step)
  if KEEPS_PICTURE[step.name] and not step.box then
    return moved
  end
  moved._clamping = moved._clamping or "owed"
  return moved._clamping == "always" and moved:clip() or moved
end

coordinates.define(Boxes, { name = "boxes", classes = classes }, mapped, settled)

return methods.callable(boxes) --[[@as stoker.boxes]]
