-- Keypoints that move with their image. A row is x, y and any further columns; a mirror image
-- exchanges the rows of left and right joints.

local check = require("stoker.internal.base.check")
local coordinates = require("stoker.internal.values.coordinates.rows")
local errors = require("stoker.internal.base.errors")
local schema = require("stoker.internal.base.schema")

---@class stoker.keypoints
---@overload fun(rows: table|stoker.Tensor, width: integer, height: integer, options: table?): stoker.Keypoints
local keypoints = {}

---@class stoker.Keypoints: stoker.internal.Coordinates
---@field crop fun(self: self, x: integer, y: integer, width: integer, height: integer): stoker.Keypoints
---@field resize fun(self: self, width: integer, height: integer): stoker.Keypoints
---@field hflip fun(self: self): stoker.Keypoints
---@field vflip fun(self: self): stoker.Keypoints
---@field pad fun(self: self, left: integer, top: integer, right: integer, bottom: integer): stoker.Keypoints
---@field warp fun(self: self, matrix: number[], width: integer, height: integer): stoker.Keypoints
local Keypoints = coordinates.class("keypoints")

local OPTIONS = { pairs = { type = "table" } }

---@param rows table
---@return integer[]
local function shape_of(rows)
  local first = rows[1]
  if type(first) ~= "table" then
    return { #rows, 2 }
  elseif type(first[1]) ~= "table" then
    return { #rows, #first }
  end
  return { #rows, #first, #first[1] }
end

---@param list any[]
---@param joints integer? unknown if there are no rows
---@return table<integer, integer>
local function counterparts(list, joints)
  local other = {}
  for i, pair in ipairs(list) do
    if type(pair) ~= "table" or #pair ~= 2 then
      check.fail(pair, "keypoints: pair " .. i, "a list of two joints")
    end
    local a = check.integer(pair[1], "keypoints: a joint in pairs", 1, joints)
    local b = check.integer(pair[2], "keypoints: a joint in pairs", 1, joints)
    if other[a] or other[b] then
      errors.raise("keypoints: joint %d is in two pairs", other[a] and a or b)
    end
    other[a], other[b] = b, a
  end
  return other
end

---@param given table|stoker.Tensor joints x columns, or people x joints x columns
---@param width integer
---@param height integer
---@param options { pairs: integer[][]? }?
---@return stoker.Keypoints
local function from_rows(_, given, width, height, options)
  local rows, shape = coordinates.unpack(given)
  if type(rows) ~= "table" or (shape and #shape ~= 2 and #shape ~= 3) then
    check.fail(given, "keypoints: the rows", "a list of lists or a tensor of 2 or 3 dimensions")
  end
  shape = shape or shape_of(rows)
  local joints, columns, numbers = shape[#shape - 1], shape[#shape], {}
  if columns < 2 then
    errors.raise("keypoints: a row must begin with x and y, but has only %d columns", columns)
  end
  for i, person in ipairs(#shape == 3 and rows or { rows }) do
    if type(person) ~= "table" or #person ~= joints then
      errors.raise("keypoints: person %d must be a list of %d joints, like the first", i, joints)
    end
    coordinates.flatten(numbers, person, columns, "keypoints")
  end
  return setmetatable({
    _numbers = numbers,
    _shape = shape,
    _pairs = counterparts(schema.apply(options, OPTIONS, "keypoints").pairs or {}, joints > 0 and joints or nil),
    _width = check.side(width, "keypoints: the width"),
    _height = check.side(height, "keypoints: the height"),
  }, Keypoints)
end

---@param value any
---@return boolean
function keypoints.is(value)
  return type(value) == "table" and getmetatable(value) == Keypoints
end

---Nested lists, in the shape that was given.
---@return number[][]|number[][][]
function Keypoints:totable()
  local shape = self._shape
  if #shape == 2 then
    return coordinates.rows(self, 1, shape[1])
  end
  local people = {}
  for i = 1, shape[1] do
    people[i] = coordinates.rows(self, (i - 1) * shape[2] + 1, i * shape[2])
  end
  return people
end

---@param matrix number[]
---@return number[]
function Keypoints:_mapped(matrix)
  local a, b, c, d, e, f = unpack(matrix, 1, 6)
  local mirrors = a * e - b * d < 0
  local joints, columns = self._shape[#self._shape - 1], self._shape[#self._shape]
  local source, numbers = self._numbers, {}
  for row = 0, #source / columns - 1 do
    local joint = row % joints + 1
    local to, from = row * columns, (row + (mirrors and self._pairs[joint] or joint) - joint) * columns
    local x, y = source[from + 1], source[from + 2]
    numbers[to + 1] = a * x + b * y + c
    numbers[to + 2] = d * x + e * y + f
    for column = 3, columns do
      numbers[to + column] = source[from + column]
    end
  end
  return numbers
end

check.receivers(Keypoints, "keypoints")

return setmetatable(keypoints --[[@as table]], { __call = from_rows }) --[[@as stoker.keypoints]]
