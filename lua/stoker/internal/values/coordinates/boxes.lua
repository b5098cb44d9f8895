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

---Each box becomes the bounds of its four mapped corners.
---@param self stoker.Boxes
---@param step stoker.Step
---@return number[]
local function mapped(self, step)
  local source, matrix = self._numbers, step.matrix
  local numbers = table.move(source, 1, #source, 1, {})
  for at = 0, #source - 1, self._shape[2] do
    for axis = 0, 1 do
      local low_x, high_x = extremes(matrix[3 * axis + 1], source[at + 1], source[at + 3])
      local low_y, high_y = extremes(matrix[3 * axis + 2], source[at + 2], source[at + 4])
      numbers[at + axis + 1] = low_x + low_y + matrix[3 * axis + 3]
      numbers[at + axis + 3] = high_x + high_y + matrix[3 * axis + 3]
    end
  end
  return numbers
end

---@param rows stoker.Tensor
---@return stoker.Tensor?
local function classes(rows)
  return rows:dim() == 2 and rows:size(2) >= CLASS_COLUMN and rows:select(2, CLASS_COLUMN) or nil
end

coordinates.define(Boxes, { name = "boxes", classes = classes }, mapped)

return methods.callable(boxes) --[[@as stoker.boxes]]
