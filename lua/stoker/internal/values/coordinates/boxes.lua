-- Bounding boxes that move with their image. A row is x1, y1, x2, y2 and any further columns.

local check = require("stoker.internal.base.check")
local coordinates = require("stoker.internal.values.coordinates.rows")
local errors = require("stoker.internal.base.errors")
local schema = require("stoker.internal.base.schema")

---@class stoker.boxes
---@overload fun(rows: number[][]|stoker.Tensor, width: integer, height: integer, options: table?): stoker.Boxes
local boxes = {}

---@class stoker.Boxes: stoker.internal.Coordinates
---@field crop fun(self: self, x: integer, y: integer, width: integer, height: integer): stoker.Boxes
---@field resize fun(self: self, width: integer, height: integer): stoker.Boxes
---@field hflip fun(self: self): stoker.Boxes
---@field vflip fun(self: self): stoker.Boxes
---@field pad fun(self: self, left: integer, top: integer, right: integer, bottom: integer): stoker.Boxes
---@field warp fun(self: self, matrix: number[], width: integer, height: integer): stoker.Boxes
local Boxes = coordinates.class("boxes")

local OPTIONS = { columns = { type = "integer", min = 4, max = 2 ^ 16 } }

---@param numbers number[]
---@param columns integer
---@param width integer
---@param height integer
---@return stoker.Boxes
local function new(numbers, columns, width, height)
  local shape = { #numbers / columns, columns }
  return setmetatable({ _numbers = numbers, _shape = shape, _width = width, _height = height }, Boxes)
end

---@param given number[][]|stoker.Tensor
---@param width integer
---@param height integer
---@param options { columns: integer? }? `columns` gives an empty list its shape
---@return stoker.Boxes
local function from_rows(_, given, width, height, options)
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
  return new(numbers, columns, check.side(width, "boxes: the width"), check.side(height, "boxes: the height"))
end

---@param value any
---@return boolean
function boxes.is(value)
  return type(value) == "table" and getmetatable(value) == Boxes
end

---The rows of several sets that lie on pictures of one size. Empty sets may have any columns.
---@param list stoker.Boxes[]
---@return stoker.Boxes
function boxes.concat(list)
  check.list(list, "boxes.concat: the argument", "boxes")
  local numbers, model = {}, list[1]
  for i = 1, #list do
    local part = list[i]
    if not boxes.is(part) then
      check.fail(part, "boxes.concat: item " .. i, "boxes")
    end
    local other_columns = #numbers > 0 and part:count() > 0 and part._shape[2] ~= model._shape[2]
    if other_columns or part._width ~= model._width or part._height ~= model._height then
      errors.raise("boxes.concat: %s and %s do not match", tostring(model), tostring(part))
    end
    if #numbers == 0 and (part:count() > 0 or part._shape[2] > model._shape[2]) then
      model = part
    end
    table.move(part._numbers, 1, #part._numbers, #numbers + 1, numbers)
  end
  return new(numbers, model._shape[2], model._width, model._height)
end

---@return integer
function Boxes:count()
  return self._shape[1]
end

---@return number[][]
function Boxes:totable()
  return coordinates.rows(self, 1, self:count())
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
  return new(numbers, self._shape[2], self._width, self._height)
end

---The boxes for which `wanted(row, i)` is true.
---@param wanted fun(row: number[], i: integer): any
---@return stoker.Boxes
function Boxes:filter(wanted)
  check.type(wanted, "filter: the argument", "function")
  local numbers, columns = {}, self._shape[2]
  for i, row in ipairs(self:totable()) do
    if wanted(row, i) then
      table.move(self._numbers, (i - 1) * columns + 1, i * columns, #numbers + 1, numbers)
    end
  end
  return new(numbers, columns, self._width, self._height)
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
---@param matrix number[]
---@return number[]
function Boxes:_mapped(matrix)
  local source = self._numbers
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

check.receivers(Boxes, "boxes")

return setmetatable(boxes --[[@as table]], { __call = from_rows }) --[[@as stoker.boxes]]
