-- The rows of YOLO's label files. A row is a class and a box, perhaps with keypoints, a confidence or a track id after
-- it, or else a class and a polygon.

local builder = require("stoker.internal.read.annotations.builder")
local check = require("stoker.internal.base.check")
local classes = require("stoker.internal.read.annotations.classes")
local decimal = require("stoker.internal.read.annotations.decimal")
local errors = require("stoker.internal.base.errors")
local lists = require("stoker.internal.read.text.lists")
local notices = require("stoker.internal.base.notices")

local rows = {}

local BOX_COLUMNS = 5
local MOST_TRAILING = 2 -- A confidence and a track id.
local HINT = '; if the row is a box with more after it, set long_rows = "box"'

---@class stoker.internal.YoloRows
---@field private _class_count integer
---@field private _long_rows "polygon"|"box"?
---@field private _pose_columns integer?
---@field private _polygons { count: integer, poses: integer, columns: integer?, is_uneven: boolean?, example: string? }
local Rows = {}
Rows.__index = Rows

---@param class_count integer
---@param long_rows "polygon"|"box"? what the user says that rows of more than five numbers are
---@param kpt_shape integer[]?
---@return stoker.internal.YoloRows
function rows.new(class_count, long_rows, kpt_shape)
  return setmetatable({
    _class_count = class_count,
    _long_rows = long_rows,
    _pose_columns = kpt_shape and not long_rows and BOX_COLUMNS + kpt_shape[1] * kpt_shape[2] or nil,
    _polygons = { count = 0, poses = 0 },
  }, Rows)
end

---@param value number
---@return number
local function clamp(value)
  return math.min(math.max(value, 0), 1)
end

---@param value number
---@return number? value if it is no fraction
local function stray(value)
  return (value < -builder.TOLERANCE or value > 1 + builder.TOLERANCE) and value or nil
end

---@param row number[]
---@return number[] corners
---@return number? stray a value that is no fraction
local function box_corners(row)
  local x, y, width, height = clamp(row[2]), clamp(row[3]), clamp(row[4]), clamp(row[5])
  return { x - width / 2, y - height / 2, x + width / 2, y + height / 2 },
    stray(row[2]) or stray(row[3]) or stray(row[4]) or stray(row[5])
end

---A turned box has corners well outside the picture. So, as in Ultralytics, only the centre and size must be fractions.
---@param row number[]
---@return number[] corners
---@return number? stray
local function polygon_corners(row)
  local x1, y1, x2, y2 = math.huge, math.huge, -math.huge, -math.huge
  for i = 2, #row, 2 do
    x1, x2 = math.min(x1, row[i]), math.max(x2, row[i])
    y1, y2 = math.min(y1, row[i + 1]), math.max(y2, row[i + 1])
  end
  local is_astray = stray((x1 + x2) / 2) or stray((y1 + y2) / 2) or stray(x2 - x1) or stray(y2 - y1)
  local corners = { clamp(x1), clamp(y1), clamp(x2), clamp(y2) }
  return corners, is_astray and (stray(x2) or stray(y2) or stray(x1) or stray(y1) or is_astray)
end

---Whether a row reads well as a box and keypoints: half or more are on the box, or at 0, 0 for unlabelled.
---@param row number[]
---@param stride integer how many numbers a keypoint has
---@return boolean
local function fits_pose(row, stride)
  local points, fitting = (#row - BOX_COLUMNS) / stride, 0
  for i = BOX_COLUMNS + 1, points % 1 == 0 and #row or 0, stride do
    local x, y = row[i], row[i + 1]
    if x + y == 0 or math.abs(x - row[2]) <= 0.6 * row[4] and math.abs(y - row[3]) <= 0.6 * row[5] then
      fitting = fitting + 1
    end
  end
  return fitting >= points / 2
end

---@private
---@param row number[]
---@param path string
function Rows:note_polygon(row, path)
  local seen = self._polygons
  seen.count, seen.columns, seen.is_uneven = seen.count + 1, #row, seen.is_uneven or #row ~= (seen.columns or #row)
  local fits_track = #row == BOX_COLUMNS + MOST_TRAILING and row[#row] == 1 -- Only this id passes for a fraction.
  if not seen.is_uneven and (fits_track or fits_pose(row, 2) or fits_pose(row, 3)) then
    seen.poses, seen.example = seen.poses + 1, seen.example or path
  end
end

---Keypoints make every row as long as the others, which polygons seldom are.
function Rows:warn_of_doubt()
  local seen = self._polygons
  if not self._long_rows and not seen.is_uneven and seen.poses > seen.count / 2 then
    local format = "%s: rows of %d numbers were read as polygons, but could be boxes with keypoints or a track id. "
      .. 'Say which, with kpt_shape or with long_rows = "box" or "polygon"'
    notices.warn(format, seen.example, seen.columns)
  end
end

---LuaJIT compiles only plain searches, so a usual line meets just one pattern.
---@param content string
---@return (number|string)[] row
---@return integer numeric how many numbers it begins with
local function split_row(content)
  local text, convert, row, numeric, at = content, tonumber, {}, 0, 1
  if not content:find("^[%d. ]*$") then
    text, convert = content:gsub("%s", " "), decimal
  end
  while at <= #text do
    local gap = text:find(" ", at, true) or #text + 1
    if gap > at then
      local field, count = text:sub(at, gap - 1), #row
      local number = convert(field)
      row[count + 1], numeric = number or field, numeric + (number and numeric == count and 1 or 0)
    end
    at = gap + 1
  end
  return row, numeric
end

---@private
---@param path string
---@param line integer
---@param content string
---@return (number|string)[] row what follows a box is not used, so it need not be numbers
---@return boolean is_polygon
function Rows:parse(path, line, content)
  local pose_columns, row, numeric = self._pose_columns, split_row(content)
  if pose_columns and #row ~= BOX_COLUMNS and (#row < pose_columns or #row > pose_columns + MOST_TRAILING) then
    errors.bad_line(path, line, "kpt_shape makes a row %d numbers long, but this has %d", pose_columns, #row)
  end
  local has_track_id = #row == BOX_COLUMNS + 1 and content:find("%s%-?%d+$")
  local is_box = #row <= BOX_COLUMNS or has_track_id or pose_columns or self._long_rows == "box"
  if numeric < BOX_COLUMNS or not is_box and (numeric < #row or #row % 2 == 0) then
    local expected = 'expected "class cx cy w h" or a class and a polygon, but found %s%s'
    errors.bad_line(path, line, expected, check.show(content), numeric < BOX_COLUMNS and "" or HINT)
  end
  return row, not is_box
end

---Writing numbers out is slow, so that is done only for rows whose first coordinates agree.
---@param seen table<number|string, any> which this adds to
---@param row number[]
---@return boolean
local function is_repeat(seen, row)
  local earlier = seen[row[2]]
  if not earlier then
    seen[row[2]] = row
    return false
  end
  seen[table.concat(earlier, " ")] = true
  local text = table.concat(row, " ")
  local found = seen[text]
  seen[text] = true
  return found == true
end

---A file's boxes, as corners and a class. Repeated rows count once.
---@param path string
---@return number[][]
function Rows:read(path)
  local boxes, seen = {}, {}
  for line, content in lists.lines(path) do
    local row, is_polygon = self:parse(path, line, content)
    ---@cast row number[]
    local box, outlier = (is_polygon and polygon_corners or box_corners)(row)
    if outlier then
      local cause = "%.14g is not a fraction of the image's size, from 0 to 1%s"
      errors.bad_line(path, line, cause, outlier, is_polygon and HINT or "")
    elseif is_polygon then
      self:note_polygon(row, path)
    end
    box[5] = classes.from_zero(path, line, row[1], self._class_count)
    boxes[#boxes + 1] = not is_repeat(seen, row) and box or nil
  end
  return boxes
end

return rows
