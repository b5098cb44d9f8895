-- COCO's people: those with keypoints, and a detector's output.

local builder = require("stoker.internal.read.annotations.builder")
local faults = require("stoker.internal.read.annotations.faults")
local images = require("stoker.internal.read.annotations.coco.images")
local json = require("stoker.internal.read.json")
local listed_paths = require("stoker.internal.read.text.listed_paths")
local records = require("stoker.internal.read.annotations.records")
local schema = require("stoker.internal.base.schema")
local skeletons = require("stoker.internal.read.annotations.skeletons")
local tables = require("stoker.internal.base.tables")
local tensor = require("stoker.internal.values.tensor")

local people = {}

local PERSON, JOINTS = 1, #skeletons.coco.names
local BBOX = { type = "float64", shape = { 4 } }
local LENIENT = { lenient = true }
local RULES = {
  folder = images.FOLDER,
  exclude = { type = "table", default = {} },
  bad_labels = faults.rule,
  allow_urls = listed_paths.rule,
}

---@class stoker.PeopleOptions
---@field folder string|function?
---@field exclude (integer|string)[]?
---@field bad_labels "raise"|"skip"?
---@field allow_urls boolean?

---How many of a record's joints are labelled, by both its own count and its flags.
---@param columns table
---@param record integer
---@return integer count
---@return string? fault
local function labelled_joints(columns, record)
  local joints, count = columns.keypoints:data() + (record - 1) * JOINTS * 3, 0
  for at = 0, 3 * JOINTS - 1, 3 do
    local joint = joints + at
    if not records.fill_joint(joint, 3, joint[2] > 0 or joint[2] ~= joint[2] and joint[0] > 0) then
      return 0, "keypoints has null, NaN or Infinity in a labelled joint"
    elseif joint[2] ~= 0 and joint[2] ~= 1 and joint[2] ~= 2 then
      return 0, ("keypoints has the visibility %g, not 0, 1 or 2"):format(joint[2])
    elseif builder.is_too_far(joint[0], joint[1]) then
      return 0, "keypoints has an impossibly large coordinate"
    end
    count = count + math.min(joint[2], 1)
  end
  local stated = columns.num_keypoints[record]
  return stated < 0 and count or math.min(count, stated)
end

---@class stoker.internal.CocoPeople
---@field images stoker.internal.CocoImages
---@field columns table of the annotations
---@field faults stoker.JsonFaults of the annotations
---@field judge fun(record: integer): integer?, string?

---The ground truth of people. Its `judge` gives a record's image and any fault. It gives neither for a crowd, an
---image that is unknown or excluded, or a person with too few labelled joints.
---@param path string
---@param fewest_joints integer
---@param options table
---@return stoker.internal.CocoPeople
function people.read(path, fewest_joints, options)
  local lists, unreadable = json.tables(path, {
    images = images.FIELDS,
    annotations = {
      image_id = "id",
      iscrowd = { type = "uint8", default = 0 },
      bbox = BBOX,
      num_keypoints = { type = "int32", default = -1 },
      keypoints = { type = "float32", shape = { JOINTS, 3 }, default = 0 },
    },
  }, LENIENT)
  ---@cast unreadable -nil
  local columns, index = lists.annotations, images.index(path, lists.images, unreadable.images, options)
  local no_image = records.unreadable(unreadable.annotations, { "image_id" })
  local causes = records.unreadable(unreadable.annotations, { "iscrowd", "keypoints" })
  local function judge(record)
    local image = index.position[columns.image_id[record]]
    if no_image[record] then
      return nil, records.place("annotations", record, no_image[record])
    elseif not image or columns.iscrowd[record] ~= 0 then
      return nil
    end
    local count, cause = labelled_joints(columns, record)
    cause = causes[record] or cause
    if cause then
      return image, records.place("annotations", record, cause)
    elseif count >= fewest_joints then
      return image, index.faults[image]
    end
  end
  return { images = index, columns = columns, faults = unreadable.annotations, judge = judge }
end

---Adds a record's bbox to `regions`, as a centre and a size.
---@param set stoker.internal.SetBuilder
---@param regions number[]
---@param bbox stoker.Tensor
---@param unreadable string?
---@return string? fault
local function add_region(set, regions, bbox, unreadable)
  local x, y, width, height = unpack(bbox:totable())
  local fault = unreadable or builder.box_fault(x, y, x + width, y + height) or (width + height < 1e-3 and "is empty")
  if fault then
    return "bbox " .. fault
  end
  set:note_scale(x, y, width, height)
  builder.append(regions, x + width / 2, y + height / 2, width, height)
end

---One sample for each person who has a labelled joint.
---@param path string
---@param options stoker.PeopleOptions?
---@return stoker.Annotations
function people.labelled(path, options)
  options = schema.apply(options, RULES, "annotations.coco_people")
  local truth = people.read(path, 1, options)
  local set, regions, ids = builder.new(path, "person with labelled keypoints", options.bad_labels), {}, {}
  for record = 1, #truth.columns.image_id do
    local image, fault = truth.judge(record)
    if image and not fault then
      local cause = add_region(set, regions, truth.columns.bbox[record], truth.faults.bbox[record])
      fault = cause and records.place("annotations", record, cause)
    end
    if fault then
      set.faults:add(path, fault)
    elseif image then
      local file, width, height = truth.images:describe(image)
      set:add_sample(file, width, height, record, 1)
      ids[#ids + 1] = truth.images.ids[image]
    end
  end
  return set:finish({
    skeleton = skeletons.coco,
    rows = truth.columns.keypoints,
    regions = builder.tensor(regions, "float64"):view(-1, 4),
    ids = images.id_column(ids),
  })
end

---One sample for each person that a detector found on an image of the ground truth.
---@param path string
---@param ground_truth string
---@param options stoker.PeopleOptions?
---@return stoker.Annotations
function people.detected(path, ground_truth, options)
  options = schema.apply(options, RULES, "annotations.coco_detections")
  local fields = tables.merged(images.FIELDS, { file_name = { type = "string", default = "" } })
  local truth, truth_faults = json.tables(ground_truth, { images = fields }, LENIENT)
  local index = images.index(ground_truth, truth.images, assert(truth_faults).images, options)
  fields = { image_id = "id", category_id = "id", bbox = BBOX, score = { type = "float64", default = 1 } }
  local found, unreadable = json.records(path, fields, LENIENT)
  ---@cast unreadable -nil
  local causes = records.unreadable(unreadable, { "image_id", "category_id" })
  local set = builder.new(path, "person on an image of " .. ground_truth, options.bad_labels)
  local regions, ids, scores = {}, {}, {}
  for record, id in ipairs(found.image_id) do
    local image, score = found.category_id[record] == PERSON and index.position[id], found.score[record]
    local cause = causes[record]
    if image and not cause and not index.faults[image] then
      cause = (unreadable.score[record] or score ~= score) and "score is not a number"
        or add_region(set, regions, found.bbox[record], unreadable.bbox[record])
    end
    if cause then
      set.faults:add(path, records.place(nil, record, cause))
    elseif image and index.faults[image] then
      set.faults:add(ground_truth, index.faults[image])
    elseif image then
      local file, width, height = index:describe(image)
      set:add_sample(file, width, height, 1, 1)
      ids[#ids + 1], scores[#scores + 1] = id, score
    end
  end
  return set:finish({
    skeleton = skeletons.coco,
    rows = tensor.zeros("float32", 1, JOINTS, 3),
    regions = builder.tensor(regions, "float64"):view(-1, 4),
    ids = images.id_column(ids),
    scores = builder.tensor(scores, "float64"),
  })
end

return people
