-- COCO's JSON files: boxes, people with keypoints, and a detector's output.

local builder = require("stoker.internal.read.annotations.builder")
local check = require("stoker.internal.base.check")
local handles = require("stoker.internal.base.handles")
local json = require("stoker.internal.read.json")
local lists = require("stoker.internal.read.text.lists")
local schema = require("stoker.internal.base.schema")
local skeletons = require("stoker.internal.read.annotations.skeletons")
local tables = require("stoker.internal.base.tables")
local tensor = require("stoker.internal.values.tensor")

local coco = {}

local PERSON, JOINTS = 1, #skeletons.coco.names

local SIDE = { type = "int32", default = 0 }
local IMAGE = { id = "int64", file_name = "string", width = SIDE, height = SIDE }
local BBOX = { type = "float64", shape = { 4 } }
local CROWD = { type = "uint8", default = 0 }

coco.FOLDER = { type = "path|function", default = "" }
local PEOPLE_RULES = { folder = coco.FOLDER, exclude = { type = "table", default = {} } }

---Where each id is among the records, which must not repeat one.
---@param path string
---@param list string
---@param ids stoker.Tensor
---@param excluded integer[]? ids to leave out
---@return table<integer, integer>
local function index_ids(path, list, ids, excluded)
  local positions = {}
  for i, id in ipairs(ids:totable()) do
    if positions[id] then
      builder.bad_record(path, list, i, "id %d is also that of record %d", id, positions[id])
    end
    positions[id] = i
  end
  for _, id in ipairs(excluded or {}) do
    positions[check.integer(id, "annotations: an excluded image id")] = nil
  end
  return positions
end

---@param images table
---@param i integer
---@param folder string|fun(name: string): string
---@return string path
---@return integer width
---@return integer height
function coco.image(images, i, folder)
  local name = images.file_name[i]
  if name == "" then
    name = ("COCO_val2014_%012d.jpg"):format(images.id[i])
  end
  folder = type(folder) == "function" and folder(name) or folder
  return lists.path(name, check.path(folder, "annotations: the folder")), images.width[i], images.height[i]
end

---Chains the records of each image: `first[image]` is its first, and `following[record]` the next.
---@param image_of integer[] for each record; 0 leaves it out
---@return integer[] first
---@return integer[] following
function coco.group(image_of)
  local first, following = {}, {}
  for record = 1, #image_of do
    following[record] = false
  end
  for record = #image_of, 1, -1 do
    following[record], first[image_of[record]] = first[image_of[record]] or false, record
  end
  return first, following
end

---@param path string
---@param records table
---@param key string
---@param positions table<integer, integer>
---@param list string
---@return integer[]
local function resolve(path, records, key, positions, list)
  local resolved = records[key]:totable()
  for record, id in ipairs(resolved) do
    resolved[record] = positions[id]
      or builder.bad_record(path, "annotations", record, "%s %d is not among the %s", key, id, list)
  end
  return resolved
end

---Classes are numbered in the order of their ids, which have gaps.
---@param path string
---@param categories table
---@return table<integer, integer> class_of
---@return string[] names
---@return integer[] ids
local function number_classes(path, categories)
  local positions, class_of, names = index_ids(path, "categories", categories.id), {}, {}
  local ids = tables.sorted_keys(positions)
  for class, id in ipairs(ids) do
    class_of[id], names[class] = class, categories.name[positions[id]]
  end
  return class_of, names, ids
end

---One sample for each image, with its boxes.
---@param path string
---@param options { folder: string|function?, keep_crowds: boolean? }?
---@return stoker.Annotations
function coco.boxes(path, options)
  local rules = { folder = coco.FOLDER, keep_crowds = { type = "boolean", default = true } }
  options = schema.apply(options, rules, "annotations.coco")
  local file = json.tables(path, {
    images = IMAGE,
    categories = { id = "int64", name = "string" },
    annotations = { image_id = "int64", category_id = "int64", bbox = BBOX, iscrowd = CROWD },
  }, { optional = { "annotations" } })
  local images, records = file.images, file.annotations
  local class_of, names, category_ids = number_classes(path, file.categories)
  local classes = resolve(path, records, "category_id", class_of, "categories")
  local first, following =
    coco.group(resolve(path, records, "image_id", index_ids(path, "images", images.id), "images"))

  local set, bboxes, crowds = builder.new(path, "images"), records.bbox:data(), records.iscrowd:data()
  for image = 1, #images.id do
    set:add_sample(coco.image(images, image, options.folder))
    local record = first[image]
    while record do
      local at = (record - 1) * 4
      local x, y, width, height = bboxes[at], bboxes[at + 1], bboxes[at + 2], bboxes[at + 3]
      if width > 1 and height > 1 and (options.keep_crowds or crowds[record - 1] == 0) then
        local fault = builder.box_fault(x, y, x + width, y + height)
        if fault then
          builder.bad_record(path, "annotations", record, "bbox %s", fault)
        end
        set:add_box(x, y, x + width, y + height, classes[record])
      end
      record = following[record]
    end
  end
  handles.hold(records)
  return set:finish({ classes = names, category_ids = category_ids, ids = images.id })
end

---How many of a record's joints are labelled, by both its own count and its flags.
---@param path string
---@param records table
---@param record integer
---@return integer
local function labelled_joints(path, records, record)
  local joints, count = records.keypoints:data() + (record - 1) * JOINTS * 3, 0
  for joint = 0, JOINTS - 1 do
    local flag = joints[3 * joint + 2]
    if flag ~= 0 and flag ~= 1 and flag ~= 2 then
      builder.bad_record(path, "annotations", record, "keypoints has the visibility %g, not 0, 1 or 2", flag)
    elseif builder.is_too_far(joints[3 * joint], joints[3 * joint + 1]) then
      builder.bad_record(path, "annotations", record, "keypoints has an impossibly large coordinate")
    end
    count = count + math.min(flag, 1)
  end
  local stated = records.num_keypoints[record]
  return stated < 0 and count or math.min(count, stated)
end

---The ground truth of people, and a function that gives a record's image. It gives none for a crowd, an image
---that is unknown or excluded, or a person with too few labelled joints.
---@param path string
---@param fewest_joints integer
---@param excluded integer[]?
---@return table images
---@return table records
---@return fun(record: integer): integer?
function coco.read_people(path, fewest_joints, excluded)
  local file = json.tables(path, {
    images = IMAGE,
    annotations = {
      image_id = "int64",
      iscrowd = CROWD,
      bbox = BBOX,
      num_keypoints = { type = "int32", default = -1 },
      keypoints = { type = "float32", shape = { JOINTS, 3 }, default = 0 },
    },
  })
  local records, positions = file.annotations, index_ids(path, "images", file.images.id, excluded)
  local function image_of(record)
    local image = records.iscrowd[record] == 0 and positions[records.image_id[record]]
    return image and labelled_joints(path, records, record) >= fewest_joints and image or nil
  end
  return file.images, records, image_of
end

---A record's bbox as a centre and a size.
---@param path string
---@param list string?
---@param records table
---@param record integer
---@return number, number, number, number
local function region(path, list, records, record)
  local bbox = records.bbox:data() + (record - 1) * 4
  local x, y, width, height = bbox[0], bbox[1], bbox[2], bbox[3]
  local fault = builder.box_fault(x, y, x + width, y + height) or (width + height < 1e-3 and "is empty")
  if fault then
    builder.bad_record(path, list, record, "bbox %s", fault)
  end
  return x + width / 2, y + height / 2, width, height
end

---One sample for each person who has a labelled joint.
---@param path string
---@param options { folder: string|function?, exclude: integer[]? }?
---@return stoker.Annotations
function coco.people(path, options)
  options = schema.apply(options, PEOPLE_RULES, "annotations.coco_people")
  local images, records, image_of = coco.read_people(path, 1, options.exclude)
  local set, regions, ids = builder.new(path, "person with labelled keypoints"), {}, {}
  for record = 1, #records.image_id do
    local image = image_of(record)
    if image then
      local file, width, height = coco.image(images, image, options.folder)
      set:add_sample(file, width, height, record, 1)
      builder.append(regions, region(path, "annotations", records, record))
      builder.append(ids, images.id[image])
    end
  end
  return set:finish({
    skeleton = skeletons.coco,
    rows = records.keypoints,
    regions = builder.tensor(regions, "float64"):view(-1, 4),
    ids = builder.tensor(ids, "int64"),
  })
end

---One sample for each person that a detector found on an image of the ground truth.
---@param path string
---@param ground_truth string
---@param options { folder: string|function?, exclude: integer[]? }?
---@return stoker.Annotations
function coco.detections(path, ground_truth, options)
  options = schema.apply(options, PEOPLE_RULES, "annotations.coco_detections")
  local fields = { id = "int64", file_name = { type = "string", default = "" }, width = SIDE, height = SIDE }
  local images = json.tables(ground_truth, { images = fields }).images
  local positions = index_ids(ground_truth, "images", images.id, options.exclude)
  local records = json.records(path, {
    image_id = "int64",
    category_id = "int64",
    bbox = BBOX,
    score = { type = "float64", default = 1 },
  })
  local set, regions, ids, scores = builder.new(path, "person on an image of " .. ground_truth), {}, {}, {}
  for record = 1, #records.image_id do
    local image = positions[records.image_id[record]]
    if image and records.category_id[record] == PERSON then
      local file, width, height = coco.image(images, image, options.folder)
      set:add_sample(file, width, height, 1, 1)
      builder.append(regions, region(path, nil, records, record))
      builder.append(ids, images.id[image])
      builder.append(scores, records.score[record])
    end
  end
  return set:finish({
    skeleton = skeletons.coco,
    rows = tensor.zeros("float32", 1, JOINTS, 3),
    regions = builder.tensor(regions, "float64"):view(-1, 4),
    ids = builder.tensor(ids, "int64"),
    scores = builder.tensor(scores, "float64"),
  })
end

return coco
