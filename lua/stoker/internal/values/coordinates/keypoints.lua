-- Keypoints that move with their image. A row is x, y and any further columns; a mirror image
-- exchanges the rows of left and right joints.

local check = require("stoker.internal.base.check")
local coordinates = require("stoker.internal.values.coordinates.rows")
local errors = require("stoker.internal.base.errors")
local kinds = require("stoker.internal.values.kinds")
local methods = require("stoker.internal.base.methods")
local pairs = require("stoker.internal.base.traversal").pairs
local schema = require("stoker.internal.base.schema")

---@class stoker.keypoints
---@overload fun(rows: table|stoker.Tensor, width: integer, height: integer, options: table?): stoker.Keypoints
local keypoints = {}

---@class stoker.Keypoints: stoker.internal.Coordinates
local Keypoints = {}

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
function keypoints.from(given, width, height, options)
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

keypoints.is = kinds.test(Keypoints)

---The people of several sets, or the joints of several that are each one list of joints.
---@param list stoker.Keypoints[]
---@return stoker.Keypoints
function keypoints.concat(list)
  local joined, other, offset = coordinates.concat(list, Keypoints, "keypoints"), {}, 0
  for _, part in ipairs(list) do
    for joint = 1, part:count() > 0 and part._shape[#part._shape - 1] or 0 do
      local counterpart = part._pairs[joint]
      other[offset + joint] = counterpart and offset + counterpart
      if #joined._shape == 3 and counterpart ~= joined._pairs[joint] then
        errors.raise("keypoints.concat: the sets pair joint %d differently", joint)
      end
    end
    offset = offset + part:count()
  end
  joined._pairs = #joined._shape == 2 and other or joined._pairs
  return joined
end

---The people, or of a single list the joints, for which `wanted(item, i)` is true.
---@param wanted fun(item: any[], i: integer): any
---@return stoker.Keypoints
function Keypoints:filter(wanted)
  local kept, places = coordinates.filter(self, wanted)
  if #self._shape == 2 then
    kept._pairs = {}
    for joint, place in pairs(places) do
      local counterpart = self._pairs[joint]
      kept._pairs[place] = counterpart and (places[counterpart] or false)
    end
  end
  return kept
end

---@param self stoker.Keypoints
---@param step stoker.Step
---@return number[]
local function mapped(self, step)
  local exchanged = step:mirrors() and self._pairs or {}
  local joints, columns = self._shape[#self._shape - 1], self._shape[#self._shape]
  local source, numbers = self._numbers, {}
  for row = 0, #source / columns - 1 do
    local joint = row % joints + 1
    if exchanged[joint] == false then
      errors.raise("%s: joint %d has lost its counterpart to filter, so mirror the keypoints first", step.name, joint)
    end
    local to, from = row * columns, (row + (exchanged[joint] or joint) - joint) * columns
    local x, y = step:point(source[from + 1], source[from + 2])
    numbers[to + 1] = x
    numbers[to + 2] = y
    for column = 3, columns do
      numbers[to + column] = source[from + column]
    end
  end
  return numbers
end

coordinates.define(Keypoints, { name = "keypoints" }, mapped)

return methods.callable(keypoints) --[[@as stoker.keypoints]]
