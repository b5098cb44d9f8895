-- What boxes and keypoints share: rows of numbers that lie on a picture of a known size, and that
-- follow every geometric step as an affine map.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local pairs = require("stoker.internal.base.traversal").pairs

local coordinates = {}

---@class stoker.internal.Coordinates
---@field _noun string "boxes" or "keypoints"
---@field _numbers number[] row by row; never changed, so values may share it
---@field _shape integer[] the last is the length of a row
---@field _pairs table<integer, integer>? of keypoints: each joint's counterpart, if it has one
---@field _width integer
---@field _height integer
---@field _mapped fun(self: any, matrix: number[]): number[] the numbers after an affine map
local Coordinates = {}

---A tensor as nested lists and its shape; anything else as it is.
---@param rows any
---@return any rows
---@return integer[]? shape
function coordinates.unpack(rows)
  check.no_gaps(rows, "the rows")
  if type(rows) ~= "cdata" or not require("stoker.internal.values.tensor.class").is(rows) then
    return rows
  end
  local shape = {}
  for d = 1, rows:dim() do
    shape[d] = rows:size(d)
  end
  return rows:totable(), shape
end

---Appends a list of rows to `numbers`.
---@param numbers number[]
---@param rows any[]
---@param columns integer
---@param what string
function coordinates.flatten(numbers, rows, columns, what)
  local count = #numbers
  for i = 1, #rows do
    local row = rows[i]
    if type(row) ~= "table" or #row ~= columns then
      local found = type(row) == "table" and "a list of " .. #row or check.show(row)
      errors.raise("%s: row %d must be a list of %d numbers, got %s", what, i, columns, found)
    end
    for column = 1, columns do
      if type(row[column]) ~= "number" then
        check.fail(row[column], ("%s: row %d, column %d"):format(what, i, column), "a number")
      end
      numbers[count + column] = row[column]
    end
    count = count + columns
  end
end

---Rows `first` to `last` as a list of lists.
---@param value stoker.internal.Coordinates
---@param first integer
---@param last integer
---@return number[][]
function coordinates.rows(value, first, last)
  local numbers, columns, rows = value._numbers, value._shape[#value._shape], {}
  for i = first, last do
    local row = {}
    for column = 1, columns do
      row[column] = numbers[(i - 1) * columns + column]
    end
    rows[i - first + 1] = row
  end
  return rows
end

---@param value stoker.internal.Coordinates
---@param matrix number[]
---@param width integer
---@param height integer
---@return any moved of the same class
local function moved(value, matrix, width, height)
  return setmetatable({
    _numbers = value:_mapped(matrix),
    _shape = value._shape,
    _pairs = value._pairs,
    _width = width,
    _height = height,
  }, getmetatable(value))
end

---The width of the picture that the coordinates lie on.
---@return integer
function Coordinates:width()
  return self._width
end

---@return integer
function Coordinates:height()
  return self._height
end

---@param x integer
---@param y integer
---@param width integer
---@param height integer
---@return any
function Coordinates:crop(x, y, width, height)
  check.integer(width, "crop: the width", 1, self._width)
  check.integer(height, "crop: the height", 1, self._height)
  check.integer(x, "crop: x", 0, self._width - width)
  check.integer(y, "crop: y", 0, self._height - height)
  return moved(self, { 1, 0, -x, 0, 1, -y }, width, height)
end

---@param width integer
---@param height integer
---@return any
function Coordinates:resize(width, height)
  check.side(width, "resize: the width")
  check.side(height, "resize: the height")
  return moved(self, { width / self._width, 0, 0, 0, height / self._height, 0 }, width, height)
end

---@return any
function Coordinates:hflip()
  return moved(self, { -1, 0, self._width, 0, 1, 0 }, self._width, self._height)
end

---@return any
function Coordinates:vflip()
  return moved(self, { 1, 0, 0, 0, -1, self._height }, self._width, self._height)
end

---@param left integer
---@param top integer
---@param right integer
---@param bottom integer
---@return any
function Coordinates:pad(left, top, right, bottom)
  local width = self._width + check.integer(left, "pad: left", 0) + check.integer(right, "pad: right", 0)
  local height = self._height + check.integer(top, "pad: top", 0) + check.integer(bottom, "pad: bottom", 0)
  check.side(width, "pad: the new width")
  check.side(height, "pad: the new height")
  return moved(self, { 1, 0, left, 0, 1, top }, width, height)
end

---@param matrix number[] { a, b, c, d, e, f }: (x, y) lands at (a x + b y + c, d x + e y + f)
---@param width integer
---@param height integer
---@return any
function Coordinates:warp(matrix, width, height)
  check.warp_matrix(matrix)
  return moved(self, matrix, check.side(width, "warp: the width"), check.side(height, "warp: the height"))
end

---Coordinates are plain Lua data, so they outlive their sample anyway.
---@return any
function Coordinates:keep()
  return self
end

---The rows as float32.
---@return stoker.Tensor
function Coordinates:tensor()
  local object = C.stk_tensor_new(C.STK_FLOAT32, #self._shape, ffi.new("int64_t[3]", self._shape))
  local tensor = require("stoker.internal.values.tensor.class").wrap(object, "tensor")
  self:_write(object.array)
  return tensor
end

---@param array any an stk_array
---@return string kind
function Coordinates:_describe(array)
  array.dtype, array.dims = C.STK_FLOAT32, #self._shape
  for d, extent in ipairs(self._shape) do
    array.shape[d - 1] = extent
  end
  return self._noun
end

function Coordinates._want() end

---@param array any an stk_array
function Coordinates:_write(array)
  local dims, numbers = #self._shape, self._numbers
  local columns, rows = self._shape[dims], self._shape[dims - 1]
  local size = tonumber(C.stk_dtype_size(array.dtype))
  local column_step, row_step = tonumber(array.strides[dims - 1]) * size, tonumber(array.strides[dims - 2]) * size
  local group_step = tonumber(array.strides[0]) * size
  for row = 0, #numbers / columns - 1 do
    local start = array.data + math.floor(row / rows) * group_step + row % rows * row_step
    for column = 0, columns - 1 do
      C.stk_element_set(array.dtype, start + column * column_step, numbers[row * columns + column + 1])
    end
  end
end

---A new class with the shared methods.
---@param noun string
---@return any
function coordinates.class(noun)
  local class = { _noun = noun }
  for name, method in pairs(Coordinates) do
    class[name] = method
  end
  class.__index = class
  function class:__tostring()
    return ("%s %s on %dx%d"):format(noun, table.concat(self._shape, "x"), self._width, self._height)
  end
  return class
end

return coordinates
