-- Boxes that show themselves in another format than corners. Each format is a kind of its own, so that nothing which
-- needs corners can take a width for one.

local boxes = require("stoker.internal.values.coordinates.boxes")
local kinds = require("stoker.internal.values.kinds")
local methods = require("stoker.internal.base.methods")
local spatial_methods = require("stoker.internal.values.spatial_methods")

local box_formats = {}

local of_corners = assert(kinds.find("boxes"))

---@type table<string, table> the metatable of each format
local classes = {}

---@param format string
---@param corner_share number how far from the first corner to the second its x and y lie
local function define(format, corner_share)
  local class, name = { _format = format }, "boxes_" .. format
  class.__index, classes[format] = class, class

  local function like(corners)
    return setmetatable({ _corners = corners }, class)
  end

  local function converted(row)
    local width, height = row[3] - row[1], row[4] - row[2]
    row[1], row[2], row[3], row[4] = row[1] + corner_share * width, row[2] + corner_share * height, width, height
    return row
  end

  function class:count()
    return self._corners:count()
  end

  function class:totable()
    local rows = self._corners:totable()
    for _, row in ipairs(rows) do
      converted(row)
    end
    return rows
  end

  function class:clip()
    return like(self._corners:clip())
  end

  function class:filter(wanted)
    return like(self._corners:filter(type(wanted) == "function" and function(row, i)
      return wanted(converted(row), i)
    end or wanted))
  end

  function class:__tostring()
    return ("%s as %s"):format(tostring(self._corners), format:upper())
  end

  methods.guard(class, "a set of boxes")
  spatial_methods.define(class, class, {
    name = name,
    field = of_corners.field,
    classes = of_corners.classes,
    size = function(self)
      return of_corners.size(self._corners)
    end,
    move = function(self, step)
      return like(of_corners.move(self._corners, step))
    end,
    collate = function(self)
      local corners = self._corners
      return boxes(self:totable(), corners._width, corners._height, { columns = corners._shape[2] })
    end,
  })
end

define("xywh", 0)
define("cxcywh", 0.5)

---Boxes of any format as corners, and that format; nothing for any other value.
---@param value any
---@return stoker.Boxes? corners
---@return string? format
function box_formats.corners(value)
  local class = type(value) == "table" and getmetatable(value)
  if boxes.is(value) then
    return value, "xyxy"
  elseif class == classes.xywh or class == classes.cxcywh then
    return value._corners, value._format
  end
end

---@param corners stoker.Boxes
---@param format string?
---@return any
function box_formats.shown_as(corners, format)
  return classes[format] and setmetatable({ _corners = corners }, classes[format]) or corners
end

return box_formats
