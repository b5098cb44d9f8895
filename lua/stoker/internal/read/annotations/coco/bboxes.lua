-- The box of each annotation in a COCO file: its bbox or, where a tool left that out, the bounds of its segmentation.

local handles = require("stoker.internal.base.handles")
local json = require("stoker.internal.read.json")
local masks = require("stoker.internal.read.annotations.coco.masks")

local bboxes = {}

-- Ragged, so that an empty list differs from none.
bboxes.FIELD = { type = "float64", ragged = true }

local POLYGONS = { annotations = { segmentation = { type = "float64", ragged = true, default = 0 } } }

---@param column { values: stoker.Tensor, counts: stoker.Tensor } whose counts this turns into running totals
---@return fun(record: integer): any, integer, integer find all the numbers, where the record's start, and their count
local function by_record(column)
  local ends, values = column.counts:data(), column.values:data()
  for i = 1, #column.counts - 1 do
    ends[i] = ends[i] + ends[i - 1]
  end
  return function(record)
    handles.hold(column)
    local start = record > 1 and tonumber(ends[record - 2]) or 0
    return values, start, tonumber(ends[record - 1]) - start
  end
end

---@param points any
---@param count integer
---@return number, number, number, number
local function bounds(points, count)
  local x1, y1, x2, y2, sum = math.huge, math.huge, -math.huge, -math.huge, 0
  for at = 0, count - 2, 2 do
    local x, y = points[at], points[at + 1]
    x1, y1, x2, y2, sum = math.min(x1, x), math.min(y1, y), math.max(x2, x), math.max(y2, y), sum + x + y
  end
  return sum == sum and x1 or sum, y1, x2 - x1, y2 - y1 -- The bounds alone could lose a NaN.
end

---Returns a function that gives a record's x, y, width and height, after a fault or nil. It gives nothing at all for
---an empty bbox without a segmentation, which is a placeholder.
---@param path string
---@param column { values: stoker.Tensor, counts: stoker.Tensor }
---@param faults table<integer, string>
---@return fun(record: integer): string?, number?, number?, number?, number?
function bboxes.reader(path, column, faults)
  local bbox_of, polygons_of, others, bounds_of_rle = by_record(column), nil, {}, masks.measurer(path)
  return function(record)
    local numbers, at, count = bbox_of(record)
    if count == 4 then
      return nil, numbers[at], numbers[at + 1], numbers[at + 2], numbers[at + 3]
    elseif count > 0 then
      return ("bbox must have 4 numbers, but has %d"):format(count)
    elseif not polygons_of then -- They are most of a file, so they are read only when a box needs them.
      local file, unreadable = json.tables(path, POLYGONS, { lenient = true })
      polygons_of, others = by_record(file.annotations.segmentation), assert(unreadable).annotations.segmentation
    end
    local points, start, length = polygons_of(record)
    if length > 0 and length % 2 == 0 then
      return nil, bounds(points + start, length)
    end
    local x, y, width, height
    if others[record] then
      x, y, width, height = bounds_of_rle(record)
    end
    if x then
      return nil, x, y, width, height
    elseif faults[record] then
      return "bbox " .. faults[record]
    end
    return (length > 0 or others[record]) and "bbox is empty, and the segmentation is not a polygon or an RLE" or nil
  end
end

return bboxes
