-- Readers of detection and pose annotations. Each gives a set: plain data that a script stores in
-- `init`, and whose tensors and strings its workers share.

local boxes = require("stoker.internal.values.coordinates.boxes")
local check = require("stoker.internal.base.check")
local coco_people = require("stoker.internal.read.annotations.coco.people")
local errors = require("stoker.internal.base.errors")
local faults = require("stoker.internal.read.annotations.faults")
local image = require("stoker.internal.values.image")
local keypoints = require("stoker.internal.values.coordinates.keypoints")
local masks = require("stoker.internal.values.mask.set")
local mix = require("stoker.internal.read.annotations.mix")
local pairs = require("stoker.internal.base.traversal").pairs
local schema = require("stoker.internal.base.schema")
local segmentation = require("stoker.internal.values.mask.segmentation")
local strings = require("stoker.internal.values.strings")
local tables = require("stoker.internal.base.tables")
local tensor = require("stoker.internal.values.tensor")

---@class stoker.Annotations
---@field paths stoker.Strings each sample's image
---@field sizes stoker.Tensor its width and height, or zeros where the annotation does not say
---@field spans stoker.Tensor its first row, and how many it has
---@field rows stoker.Tensor boxes x 5, or people x joints x columns
---@field classes string[]? of a set of boxes
---@field category_ids (integer|string)[]? COCO's id for each class
---@field segmentations stoker.Strings? each row's, packed
---@field crowds stoker.Tensor? for each row, 1 if it is a crowd
---@field fractional boolean? whether boxes are fractions of the image's size
---@field skeleton stoker.Skeleton? of a set of people
---@field regions stoker.Tensor? where each sample is one person: a centre and a size
---@field ids stoker.Tensor|stoker.Strings? each sample's image id
---@field scores stoker.Tensor? a detector's confidence
---@field sources stoker.Strings? the dataset that each MIX sample came from

---@class stoker.annotations
local annotations = {
  coco = require("stoker.internal.read.annotations.coco.boxes"),
  coco_people = coco_people.labelled,
  coco_detections = coco_people.detected,
  mpii = require("stoker.internal.read.annotations.mpii"),
  mix = mix.read,
  mix_from_coco = mix.from_coco,
  voc = require("stoker.internal.read.annotations.voc"),
  lines = require("stoker.internal.read.annotations.lines"),
  yolo = require("stoker.internal.read.annotations.yolo"),
}

-- Pose files put pixel centres at whole numbers, and stoker half a pixel further.
local HALF = 0.5
local LOAD_RULES = { exif = { type = "boolean", default = true } }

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

---A mask for each of a sample's boxes, on a picture of the given size.
---@param set stoker.Annotations
---@param i integer
---@param width integer
---@param height integer
---@param ... nil
---@return stoker.Masks
function annotations.masks(set, i, width, height, ...)
  local what = "annotations.masks"
  check.no_more(what, 4, ...)
  check_sample(set, i, what)
  width, height = check.side(width, what .. ": the width"), check.side(height, what .. ": the height")
  if not set.segmentations then
    errors.raise("%s: the set was not read with masks = true", what)
  end
  local list, first, count = {}, unpack(set.spans[i]:totable())
  for k = 1, count do
    list[k] = segmentation.unpack(set.segmentations[first + k - 1], width, height, "object " .. k, set.paths[i])
  end
  return masks(list, width, height)
end

---@param stated integer[]
---@param width integer
---@param height integer
---@return boolean
local function agrees(stated, width, height)
  return (stated[1] == 0 or stated[1] == width) and (stated[2] == 0 or stated[2] == height)
end

---What a picture's orientation has to do with its not having the stated size, if anything.
---@param path string
---@param stated integer[]
---@param exif boolean
---@return string
local function explain_size(path, stated, exif)
  local width, height = image.size(path, { exif = not exif })
  if agrees(stated, width, height) then
    return exif and "; that is its size before its EXIF orientation turns it, so set exif = false"
      or "; that is its size once its EXIF orientation turns it, so set exif = true"
  elseif width ~= image.size(path, { exif = exif }) then
    return "; it has an EXIF orientation, but fits neither with nor without that"
  end
  return agrees(stated, height, width) and "; the sides are exchanged, as when a copy loses its EXIF orientation" or ""
end

---A sample's image, and its boxes or keypoints. An image of another size than was annotated is bad data.
---@param set stoker.Annotations
---@param i integer
---@param options { exif: boolean? }? false if the labels were drawn on the pixels as they are stored
---@return any image
---@return any labels
---@return stoker.Masks? masks if the set has them
function annotations.load(set, i, options)
  check_sample(set, i, "annotations.load")
  options = schema.apply(options, LOAD_RULES, "annotations.load")
  local path, stated = set.paths[i], set.sizes[i]:totable()
  local picture = image.load(path, options)
  local width, height = picture:width(), picture:height()
  if not agrees(stated, width, height) then
    local cause = "the image is %dx%d, but its annotation says %dx%d%s"
    errors.bad_data(path, cause:format(width, height, stated[1], stated[2], explain_size(path, stated, options.exif)))
  end
  local labels = annotations.labels(set, i, width, height)
  if set.segmentations then
    return picture, labels, annotations.masks(set, i, width, height)
  end
  return picture, labels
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
---@param key string of a tensor or of strings; ids may be the one in one set, and the other in another
---@return stoker.Tensor|stoker.Strings
local function concatenate(sets, key)
  local parts, all_tensors = {}, true
  for i, set in ipairs(sets) do
    parts[i], all_tensors = set[key], all_tensors and tensor.is(set[key])
  end
  if all_tensors then
    return tensor.concat(parts)
  end
  local joined = strings()
  for _, part in ipairs(parts) do
    for i = 1, #part do
      joined:append(tensor.is(part) and ("%d"):format(part[i]) or part[i])
    end
  end
  return joined
end

---The samples of several sets of one format, in order. Given functions that read them, it lists the bad labels of all.
---@param sets (stoker.Annotations|fun(): stoker.Annotations)[]
---@return stoker.Annotations
function annotations.concat(sets)
  check.no_gaps(sets, "annotations.concat")
  sets = faults.together(check.type(sets, "annotations.concat: the sets", "table"))
  check_set(sets[1], "annotations.concat")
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
