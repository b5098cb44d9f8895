-- What boxes and keypoints share: rows of numbers that lie on a picture of a known size, and that
-- follow every geometric step.

local Tensor = require("stoker.internal.values.tensor.class")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local methods = require("stoker.internal.base.methods")
local new_tensor = require("stoker.internal.values.tensor.base").new
local spatial_methods = require("stoker.internal.values.spatial_methods")

local coordinates = {}

---A list of items, each of which is a row or, for several people, a list of rows.
---@class stoker.internal.Coordinates: stoker.Spatial
---@field _numbers number[] row by row; never changed, so values may share it
---@field _shape integer[] the first is the number of items, and the last the length of a row
---@field _pairs table<integer, integer|false>? of keypoints: each joint's counterpart, or false if that was dropped
---@field _clamping ("always"|"never"|"owed")? of boxes: what SetClampingMode chose or, failing that, whether a
---step has been taken after which torchvision would have clipped them
---@field _width integer
---@field _height integer
local Coordinates = {}

---A tensor as nested lists and its shape; anything else as it is.
---@param rows any
---@return any rows
---@return integer[]? shape
function coordinates.unpack(rows)
  check.no_gaps(rows, "the rows")
  if not Tensor.is(rows) then
    return rows
  end
  return rows:totable(), rows:size():totable()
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

---A value like `model`, with other numbers.
---@generic T
---@param model T
---@param numbers number[]
---@param count integer? of its items, if that differs
---@return T
function coordinates.like(model, numbers, count)
  local old = model --[[@as stoker.internal.Coordinates]]
  local shape = count and { count, unpack(old._shape, 2) } or old._shape
  local value = { _numbers = numbers, _shape = shape, _pairs = old._pairs, _width = old._width, _height = old._height }
  value._clamping = old._clamping
  return setmetatable(value, getmetatable(model))
end

---@param numbers number[]
---@param first integer
---@param count integer
---@param columns integer
---@return number[][]
local function rows_of(numbers, first, count, columns)
  local rows = {}
  for i = 1, count do
    rows[i] = table.move(numbers, (first + i - 1) * columns + 1, (first + i) * columns, 1, {})
  end
  return rows
end

---@return integer
function Coordinates:count()
  return self._shape[1]
end

---Nested lists, in the shape that was given.
---@return any[]
function Coordinates:totable()
  local shape, people = self._shape, {}
  if #shape == 2 then
    return rows_of(self._numbers, 0, shape[1], shape[2])
  end
  for i = 1, shape[1] do
    people[i] = rows_of(self._numbers, (i - 1) * shape[2], shape[2], shape[3])
  end
  return people
end

---The items for which `wanted(item, i)` is true.
---@generic T
---@param value T
---@param wanted any
---@return T
---@return table<integer, integer> places the new one of each item that is kept
function coordinates.filter(value, wanted)
  check.type(wanted, "filter: the argument", "function")
  local old = value --[[@as stoker.internal.Coordinates]]
  local numbers, places, count = {}, {}, 0
  local length = #old._numbers / old:count()
  for i, item in ipairs(old:totable()) do
    if wanted(item, i) then
      table.move(old._numbers, (i - 1) * length + 1, i * length, count * length + 1, numbers)
      count = count + 1
      places[i] = count
    end
  end
  return coordinates.like(value, numbers, count), places
end

---The items of several values that lie on pictures of one size. Empty ones may have any shape.
---@param list any
---@param class table
---@param noun string
---@return any
function coordinates.concat(list, class, noun)
  local numbers, count, model = {}, 0, check.list(list, noun .. ".concat: the argument", noun)[1]
  for i, part in ipairs(list) do
    if getmetatable(part) ~= class then
      check.fail(part, ("%s.concat: item %d"):format(noun, i), noun)
    end
    local shapes_differ = table.concat(part._shape, "x", 2) ~= table.concat(model._shape, "x", 2)
    if
      count > 0 and part:count() > 0 and shapes_differ
      or part._width ~= model._width
      or part._height ~= model._height
    then
      errors.raise("%s.concat: %s and %s do not match", noun, tostring(model), tostring(part))
    elseif count == 0 and (part:count() > 0 or part._shape[2] > model._shape[2]) then
      model = part
    end
    table.move(part._numbers, 1, #part._numbers, #numbers + 1, numbers)
    count = count + part:count()
  end
  local joined = coordinates.like(model, numbers, count)
  for _, part in ipairs(list) do
    joined._clamping = joined._clamping or part._clamping
  end
  return joined
end

---@param value stoker.internal.Coordinates
---@return stoker.Tensor
local function collate(value)
  local tensor = new_tensor("float64", value._shape, "collating")
  local data = tensor:data()
  for i, number in ipairs(value._numbers) do
    data[i - 1] = number
  end
  return tensor
end

---Completes a class with the shared methods, and makes it a kind.
---@param class table
---@param kind stoker.internal.Kind
---@param mapped fun(value: any, step: stoker.Step): number[] its numbers after a step
---@param settled? fun(moved: any, step: stoker.Step): any has the last word on a value that has just moved
function coordinates.define(class, kind, mapped, settled)
  class.__index, class.count, class.totable = class, Coordinates.count, Coordinates.totable
  function class:__tostring()
    return ("%s %s on %dx%d"):format(kind.name, table.concat(self._shape, "x"), self._width, self._height)
  end
  function kind.size(value)
    return value._width, value._height
  end
  function kind.move(value, step)
    local moved = coordinates.like(value, mapped(value, step))
    moved._width, moved._height = step.width, step.height
    return settled and settled(moved, step) or moved
  end
  kind.collate, kind.field = collate, { dtype = "float32", collate = "pad" }
  methods.guard(class, "a set of " .. kind.name)
  spatial_methods.define(class, class, kind)
end

return coordinates
