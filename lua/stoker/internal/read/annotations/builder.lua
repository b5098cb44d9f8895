-- Collects a set of annotations, sample by sample. What a set holds is told in stoker.annotations.

local errors = require("stoker.internal.base.errors")
local faults = require("stoker.internal.read.annotations.faults")
local strings = require("stoker.internal.values.strings")
local tensor = require("stoker.internal.values.tensor")

local builder = {}

-- No picture is this large, and within it geometry stays finite.
local FARTHEST = 2 ^ 24

---How far a fraction of a picture's size may pass 0 or 1 through rounding. Ultralytics allows as much.
builder.TOLERANCE = 0.01

---@class stoker.internal.SetBuilder
---@field file string
---@field required string?
---@field faults stoker.internal.LabelFaults
---@field paths stoker.Strings
---@field sizes number[]
---@field spans number[]
---@field boxes number[] those added so far, flat
---@field box_count integer
---@field in_fractions boolean? whether the boxes given to `note_scale` look like fractions, once one has told
local Builder = {}
Builder.__index = Builder

---@param file string the annotation file, to blame
---@param required string? what makes a sample, if a set without any is bad data
---@param bad_labels "raise"|"skip"
---@return stoker.internal.SetBuilder
function builder.new(file, required, bad_labels)
  local set = { file = file, required = required, paths = strings(), sizes = {}, spans = {}, boxes = {}, box_count = 0 }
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

---Begins a sample. Its rows are the boxes added next, unless it names some of the rows given to `finish`.
---@param path string
---@param width integer? nil, or less than 1, if unknown
---@param height integer?
---@param first integer?
---@param count integer?
function Builder:add_sample(path, width, height, first, count)
  self.paths:append(path)
  builder.append(self.sizes, math.max(width or 0, 0), math.max(height or 0, 0))
  builder.append(self.spans, first or self.box_count + 1, count or 0)
end

---@param x1 number
---@param y1 number
---@param x2 number
---@param y2 number
---@param class integer from 1
function Builder:add_box(x1, y1, x2, y2, class)
  local boxes, at = self.boxes, self.box_count * 5
  boxes[at + 1], boxes[at + 2], boxes[at + 3], boxes[at + 4], boxes[at + 5] = x1, y1, x2, y2, class
  self.box_count = self.box_count + 1
  self.spans[#self.spans] = self.spans[#self.spans] + 1
end

---Takes the four numbers of a box that should be in pixels. A set in which all are fractions of 1 is bad data.
---@param a number
---@param b number
---@param c number
---@param d number
function Builder:note_scale(a, b, c, d)
  if math.max(a, b, c, d) > 1 + builder.TOLERANCE then
    self.in_fractions = false
  elseif self.in_fractions == nil and a % 1 + b % 1 + c % 1 + d % 1 > 0 then
    self.in_fractions = true
  end
end

---@param set table the set's other fields; without `rows`, it gets the boxes that were added
---@return stoker.Annotations
function Builder:finish(set)
  if self.in_fractions then
    errors.bad_data(self.file, "its boxes are all fractions of 1, but this format needs pixels")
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
