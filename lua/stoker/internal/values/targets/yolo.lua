-- The grids and box lists that YOLOv3 and YOLOv4 train on.

local boxes_module = require("stoker.internal.values.coordinates.boxes")
local check = require("stoker.internal.base.check")
local drawing = require("stoker.internal.values.targets.drawing")
local errors = require("stoker.internal.base.errors")
local schema = require("stoker.internal.base.schema")

local WHAT = "targets.yolo"
local SLOT_HEAD = 6 -- The centre, the size, objectness and the weight come before the class scores.

local RULES = {
  classes = { type = "integer", required = true, min = 1 },
  strides = { type = "table", default = { 8, 16, 32 } },
  anchors = {
    type = "table",
    default = {
      { { 10, 13 }, { 16, 30 }, { 33, 23 } },
      { { 30, 61 }, { 62, 45 }, { 59, 119 } },
      { { 116, 90 }, { 156, 198 }, { 373, 326 } },
    },
  },
  threshold = { type = "number", default = 0.3, min = 0, max = 1 },
  smoothing = { type = "number", default = 0.01, min = 0, max = 1 },
  list_length = { type = "integer", default = 150, min = 1 },
}

---@class stoker.internal.YoloBox
---@field x number
---@field y number
---@field width number
---@field height number
---@field class integer
---@field weight number

---@class stoker.internal.YoloLevel
---@field stride integer
---@field columns integer
---@field rows integer
---@field anchors number[][]
---@field slots integer[] from 0, in the order that they were assigned
---@field owners stoker.internal.YoloBox[] the box of each of those slots
---@field listed stoker.internal.YoloBox[]

---@param options table
---@param width integer
---@param height integer
---@return stoker.internal.YoloLevel[]
local function make_levels(options, width, height)
  if #options.strides == 0 or #options.anchors ~= #options.strides then
    errors.raise("%s: anchors must have a list for each of the %d strides", WHAT, #options.strides)
  end
  local levels = {}
  for i = 1, #options.strides do
    local stride, anchors = check.integer(options.strides[i], WHAT .. ": a stride", 1), {}
    if width % stride ~= 0 or height % stride ~= 0 then
      errors.raise("%s: the picture's size, %dx%d, must be a multiple of the stride %d", WHAT, width, height, stride)
    end
    for j, anchor in ipairs(check.type(options.anchors[i], WHAT .. ": a level's anchors", "table")) do
      check.type(anchor, WHAT .. ": an anchor", "table")
      anchors[j] = {
        check.number(anchor[1], WHAT .. ": an anchor's width", 0),
        check.number(anchor[2], WHAT .. ": an anchor's height", 0),
      }
    end
    check.integer(#anchors, WHAT .. ": the number of a level's anchors", 1)
    levels[i] = { stride = stride, columns = width / stride, rows = height / stride, anchors = anchors }
    levels[i].slots, levels[i].owners, levels[i].listed = {}, {}, {}
  end
  return levels
end

---@param value number
---@param side integer
---@return number
local function within(value, side)
  return value >= side and side - 1 or math.max(value, 0)
end

---@param row number[]
---@param classes integer
---@param width integer
---@param height integer
---@return stoker.internal.YoloBox
local function centred(row, classes, width, height)
  for column = 1, 4 do
    check.number(row[column], WHAT .. ": a box's corner")
  end
  return {
    x = within((row[1] + row[3]) / 2, width),
    y = within((row[2] + row[4]) / 2, height),
    width = within(row[3] - row[1], width),
    height = within(row[4] - row[2], height),
    class = check.integer(row[5], WHAT .. ": a box's class", 1, classes),
    weight = row[6] or 1,
  }
end

---The length shared by two intervals whose centres are `distance` apart. Written this way it is
---exact when one contains the other, so that ties between anchors are true ties.
---@param distance number
---@param a number
---@param b number
---@return number
local function overlap(distance, a, b)
  return math.max(0, math.min(a, b, (a + b) / 2 - math.abs(distance)))
end

---@param level stoker.internal.YoloLevel
---@param slot integer
---@param box stoker.internal.YoloBox
local function give(level, slot, box)
  table.insert(level.slots, slot)
  table.insert(level.owners, box)
  if level.listed[#level.listed] ~= box then
    table.insert(level.listed, box)
  end
end

---Gives a box every anchor that fits it well, or else the one that fits it best.
---@param levels stoker.internal.YoloLevel[]
---@param box stoker.internal.YoloBox
---@param threshold number
local function assign(levels, box, threshold)
  local best, best_level, best_slot = -1, levels[1], 0
  for _, level in ipairs(levels) do
    local column, row = math.floor(box.x / level.stride), math.floor(box.y / level.stride)
    local dx, dy = box.x - (column + 0.5) * level.stride, box.y - (row + 0.5) * level.stride
    for i, anchor in ipairs(level.anchors) do
      local shared = overlap(dx, box.width, anchor[1]) * overlap(dy, box.height, anchor[2])
      local iou = shared / (box.width * box.height + anchor[1] * anchor[2] - shared)
      local slot = (row * level.columns + column) * #level.anchors + i - 1
      if iou > threshold then
        give(level, slot, box)
      end
      if iou > best then
        best, best_level, best_slot = iou, level, slot
      end
    end
  end
  if best <= threshold then
    give(best_level, best_slot, box)
  end
end

---@param data any
---@param box stoker.internal.YoloBox
local function write_box(data, box)
  data[0], data[1], data[2], data[3] = box.x, box.y, box.width, box.height
end

---@param level stoker.internal.YoloLevel
---@param classes integer
---@param smoothing number
---@param redraw stoker.internal.Redraw
---@return stoker.Target
local function grid_of(level, classes, smoothing, redraw)
  local length = SLOT_HEAD + classes
  return drawing.sparse({ level.rows, level.columns, #level.anchors, length }, function(data)
    for slot = 0, level.rows * level.columns * #level.anchors - 1 do
      data[slot * length + 5] = 1
    end
    for i, box in ipairs(level.owners) do
      local slot = data + level.slots[i] * length
      write_box(slot, box)
      slot[4], slot[5] = 1, box.weight
      for at = SLOT_HEAD, length - 1 do
        slot[at] = smoothing / classes
      end
      slot[SLOT_HEAD + box.class - 1] = 1 - smoothing + smoothing / classes
    end
  end, redraw, WHAT)
end

---@param level stoker.internal.YoloLevel
---@param length integer
---@param redraw stoker.internal.Redraw
---@return stoker.Target
local function list_of(level, length, redraw)
  return drawing.sparse({ length, 4 }, function(data)
    for i, box in ipairs(level.listed) do
      write_box(data + (i - 1) % length * 4, box)
    end
  end, redraw, WHAT)
end

---@param boxes stoker.Boxes rows of x1, y1, x2, y2, the class from 1, and perhaps a weight
---@param options table
---@return stoker.Target[] grids for each level, rows x columns x anchors x (6 + classes)
---@return stoker.Target[] lists for each level, the boxes assigned to it
local function yolo(boxes, options)
  if not boxes_module.is(boxes) then
    check.fail(boxes, WHAT .. ": the first argument", "boxes")
  end
  options = schema.apply(options, RULES, WHAT)
  local levels = make_levels(options, boxes:width(), boxes:height())
  for _, row in ipairs(boxes:totable()) do
    local box = centred(row, options.classes, boxes:width(), boxes:height())
    if box.width * box.height > 0 then
      assign(levels, box, options.threshold)
    end
  end
  local grids, lists = {}, {}
  for i, level in ipairs(levels) do
    grids[i] = grid_of(level, options.classes, options.smoothing, function(flip)
      return yolo(boxes[flip](boxes), options)[i]
    end)
    lists[i] = list_of(level, options.list_length, function(flip)
      return select(2, yolo(boxes[flip](boxes), options))[i]
    end)
  end
  return grids, lists
end

return yolo
