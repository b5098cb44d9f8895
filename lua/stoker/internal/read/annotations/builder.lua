-- Collects a set of annotations, sample by sample. What a set holds is told in stoker.annotations.

local errors = require("stoker.internal.base.errors")
local faults = require("stoker.internal.read.annotations.faults")
local notices = require("stoker.internal.base.notices")
local strings = require("stoker.internal.values.strings")
local tensor = require("stoker.internal.values.tensor")

local builder = {}

-- No picture is this large, and within it geometry stays finite.
local FARTHEST = 2 ^ 24

---How far a fraction of a picture's size may pass 0 or 1 through rounding. Ultralytics allows as much.
builder.TOLERANCE = 0.01

-- A box that has no number this large is not in pixels, though it may overshoot as a fraction.
local FEWEST_PIXELS = 2

---@class stoker.internal.SetBuilder
---@field file string
---@field required string?
---@field faults stoker.internal.LabelFaults
---@field paths stoker.Strings
---@field sizes number[]
---@field spans number[]
---@field boxes number[] those added so far, flat
---@field fractions integer how many of the boxes given to `note_scale` look like fractions of 1
---@field in_pixels boolean? whether any of them surely is not
local Builder = {}
Builder.__index = Builder

---@param file string the annotation file, to blame
---@param required string? what makes a sample, if a set without any is bad data
---@param bad_labels "raise"|"skip"
---@return stoker.internal.SetBuilder
function builder.new(file, required, bad_labels)
  local set = { file = file, required = required, paths = strings(), sizes = {}, spans = {}, boxes = {}, fractions = 0 }
  set.faults = faults.new(bad_labels)
  return setmetatable(set, Builder)
end

---Appends its further arguments to a list.
---@param list number[]
---@param ... number
function builder.append(list, ...)
  local count = #list
  for i = 1, select("#", ...) do
    list[count + i] = select(i, ...)
  end
end

---As `tensor.from` for a flat list of our own, without the checks that millions of numbers make slow.
---@param list number[]
---@param dtype stoker.Dtype
---@return stoker.Tensor
function builder.tensor(list, dtype)
  local flat = tensor.zeros(dtype, #list)
  local data = flat:data()
  for i = 1, #list do
    data[i - 1] = list[i]
  end
  return flat
end

---True for NaN too.
---@param x number
---@param y number
---@return boolean
function builder.is_too_far(x, y)
  return not (math.abs(x) <= FARTHEST and math.abs(y) <= FARTHEST)
end

---Why these corners are not a box, or nil.
---@param x1 number
---@param y1 number
---@param x2 number
---@param y2 number
---@return string?
function builder.box_fault(x1, y1, x2, y2)
  if x1 ~= x1 or y1 ~= y1 or x2 ~= x2 or y2 ~= y2 then
    return "has null, NaN or Infinity for a number"
  elseif x2 < x1 or y2 < y1 then
    return "ends before it begins"
  elseif builder.is_too_far(x1, y1) or builder.is_too_far(x2, y2) then
    return "is impossibly large"
  end
end

---Adds a sample whose labels are some of the rows given to `finish`.
---@param path string
---@param width integer? nil, or less than 1, if unknown
---@param height integer?
---@param first integer
---@param count integer
function Builder:add_sample(path, width, height, first, count)
  local at = #self.spans
  self.paths:append(path)
  self.sizes[at + 1], self.sizes[at + 2] = math.max(width or 0, 0), math.max(height or 0, 0)
  self.spans[at + 1], self.spans[at + 2] = first, count
end

---Adds a sample with its own boxes.
---@param path string
---@param boxes number[][] each is four corners and a class from 1
---@param width integer?
---@param height integer?
function Builder:add_boxes(path, boxes, width, height)
  local flat, at = self.boxes, #self.boxes
  self:add_sample(path, width, height, at / 5 + 1, #boxes)
  for _, box in ipairs(boxes) do
    self:note_scale(box[1], box[2], box[3], box[4])
    flat[at + 1], flat[at + 2], flat[at + 3], flat[at + 4], flat[at + 5] = box[1], box[2], box[3], box[4], box[5]
    at = at + 5
  end
end

---Takes the four numbers of a box, which should be in pixels unless the set is `fractional`.
---@param a number
---@param b number
---@param c number
---@param d number
function Builder:note_scale(a, b, c, d)
  local largest = math.max(a, b, c, d)
  if largest >= FEWEST_PIXELS then
    self.in_pixels = true
  elseif largest <= 1 + builder.TOLERANCE and a % 1 + b % 1 + c % 1 + d % 1 > 0 then
    self.fractions = self.fractions + 1
  end
end

---@param set table the set's other fields; without `rows`, it gets the boxes that were added
---@return stoker.Annotations
function Builder:finish(set)
  if self.fractions > 0 and not set.fractional then
    if not self.in_pixels then
      errors.bad_data(self.file, "its boxes are all fractions of 1, but this format needs pixels")
    end
    notices.warn("%s: boxes seem to be fractions of 1 but were taken as pixels, %d in all", self.file, self.fractions)
  end
  self.faults:settle(#self.paths > 0)
  if self.required and #self.paths == 0 then
    errors.bad_data(self.file, "has no " .. self.required)
  end
  set.paths = self.paths
  set.sizes = builder.tensor(self.sizes, "int32"):view(-1, 2)
  set.spans = builder.tensor(self.spans, "int64"):view(-1, 2)
  set.rows = set.rows or builder.tensor(self.boxes, "float64"):view(-1, 5)
  return set
end

return builder
