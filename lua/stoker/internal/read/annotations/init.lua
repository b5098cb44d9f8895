-- Readers of detection and pose annotations. Each gives a set: plain data that a script stores in
-- `init`, and whose tensors and strings its workers share.

local boxes = require("stoker.internal.values.coordinates.boxes")
local check = require("stoker.internal.base.check")
local coco = require("stoker.internal.read.annotations.coco")
local errors = require("stoker.internal.base.errors")
local image = require("stoker.internal.values.image")
local keypoints = require("stoker.internal.values.coordinates.keypoints")
local mix = require("stoker.internal.read.annotations.mix")
local pairs = require("stoker.internal.base.traversal").pairs
local strings = require("stoker.internal.values.strings")
local tables = require("stoker.internal.base.tables")
local tensor = require("stoker.internal.values.tensor")
local text = require("stoker.internal.read.annotations.text")

---@class stoker.Annotations
---@field paths stoker.Strings each sample's image
---@field sizes stoker.Tensor its width and height, or zeros where the annotation does not say
---@field spans stoker.Tensor its first row, and how many it has
---@field rows stoker.Tensor boxes x 5, or people x joints x columns
---@field classes string[]? of a set of boxes
---@field category_ids integer[]? COCO's id for each class
---@field fractional boolean? whether boxes are fractions of the image's size
---@field skeleton stoker.Skeleton? of a set of people
---@field regions stoker.Tensor? where each sample is one person: a centre and a size
---@field ids stoker.Tensor|stoker.Strings? each sample's image id
---@field scores stoker.Tensor? a detector's confidence
---@field sources stoker.Strings? the dataset that each MIX sample came from

---@class stoker.annotations
local annotations = {
  coco = coco.boxes,
  coco_people = coco.people,
  coco_detections = coco.detections,
  mpii = require("stoker.internal.read.annotations.mpii"),
  mix = mix.read,
  mix_from_coco = mix.from_coco,
  voc = require("stoker.internal.read.annotations.voc"),
  lines = text.lines,
  yolo = text.yolo,
}

-- Pose files put pixel centres at whole numbers, and stoker half a pixel further.
local HALF = 0.5

---@param set any
---@param what string
local function check_set(set, what)
  if type(set) ~= "table" or not (set.paths and set.spans and set.rows) then
    check.fail(set, what .. ": the set", "what an annotation reader returned")
  end
end

---@param set any
---@param i any
---@param what string
local function check_sample(set, i, what)
  check_set(set, what)
  check.integer(i, what .. ": the sample", 1, #set.paths)
end

---A sample's boxes or keypoints, on a picture of the given size.
---@param set stoker.Annotations
---@param i integer
---@param width integer
---@param height integer
---@return any
function annotations.labels(set, i, width, height)
  check_sample(set, i, "annotations.labels")
  check.integer(width, "annotations.labels: the width", 1)
  check.integer(height, "annotations.labels: the height", 1)
  local rows = set.rows:narrow(1, unpack(set.spans[i]:totable()))
  if set.skeleton then
    local joints = keypoints(set.regions and rows[1] or rows, width, height, { pairs = set.skeleton.pairs })
    return joints:warp({ 1, 0, HALF, 0, 1, HALF }, width, height)
  end
  local corners = rows:totable()
  if set.fractional then
    for _, box in ipairs(corners) do
      box[1], box[2], box[3], box[4] = box[1] * width, box[2] * height, box[3] * width, box[4] * height
    end
  end
  return boxes(corners, width, height, { columns = 5 })
end

---A sample's image, and its boxes or keypoints. An image of another size than was annotated is bad data.
---@param set stoker.Annotations
---@param i integer
---@return any image
---@return any labels
function annotations.load(set, i)
  check_sample(set, i, "annotations.load")
  local picture = image.load(set.paths[i])
  local width, height = picture:width(), picture:height()
  local stated = set.sizes[i]:totable()
  if (stated[1] ~= 0 and stated[1] ~= width) or (stated[2] ~= 0 and stated[2] ~= height) then
    local cause = "the image is %dx%d, but its annotation says %dx%d"
    errors.bad_data(set.paths[i], cause:format(width, height, stated[1], stated[2]))
  end
  return picture, annotations.labels(set, i, width, height)
end

---The region around a sample's one person.
---@param set stoker.Annotations
---@param i integer
---@return stoker.Region
function annotations.region(set, i)
  check_sample(set, i, "annotations.region")
  if not set.regions then
    errors.raise("annotations.region: the samples of this set are not single people")
  end
  local x, y, width, height = unpack(set.regions[i]:totable())
  return { x = x + HALF, y = y + HALF, width = width, height = height }
end

---What two sets must share to be joined.
---@param set stoker.Annotations
---@return string
local function signature(set)
  local names = set.skeleton and set.skeleton.names or set.classes or {}
  return table.concat(tables.sorted_keys(set), " ") .. ": " .. table.concat(names, "\n")
end

---@param sets stoker.Annotations[]
---@param key string of a tensor or of strings
---@return stoker.Tensor|stoker.Strings
local function concatenate(sets, key)
  local parts = {}
  for i, set in ipairs(sets) do
    parts[i] = set[key]
  end
  if tensor.is(parts[1]) then
    return tensor.concat(parts)
  end
  local joined = strings()
  for _, part in ipairs(parts) do
    for i = 1, #part do
      joined:append(part[i])
    end
  end
  return joined
end

---The samples of several sets of one format, in order.
---@param sets stoker.Annotations[]
---@return stoker.Annotations
function annotations.concat(sets)
  check.no_gaps(sets, "annotations.concat")
  check_set(check.type(sets, "annotations.concat: the sets", "table")[1], "annotations.concat")
  if #sets == 1 then
    return sets[1]
  end
  local spans, rows_before = {}, 0
  for i, set in ipairs(sets) do
    check_set(set, "annotations.concat")
    if signature(set) ~= signature(sets[1]) then
      errors.raise("annotations.concat: set %d differs from the first in its format, classes or joints", i)
    end
    spans[i] = set.spans + tensor.from({ rows_before, 0 }, "int64")
    rows_before = rows_before + #set.rows
  end
  local joined = {}
  for key, value in pairs(sets[1]) do
    joined[key] = type(value) == "cdata" and concatenate(sets, key) or value
  end
  joined.spans = tensor.concat(spans)
  return joined
end

return annotations
