-- The MIX format of SMAP, which has every person of an image with depths, and COCO converted to it.
-- In the file a joint is x, y, Z, v, X, Y, Z, fx, fy, cx, cy. A set has v third, as all keypoints do.

local builder = require("stoker.internal.read.annotations.builder")
local check = require("stoker.internal.base.check")
local coco_images = require("stoker.internal.read.annotations.coco.images")
local coco_people = require("stoker.internal.read.annotations.coco.people")
local faults = require("stoker.internal.read.annotations.faults")
local json = require("stoker.internal.read.json")
local listed_paths = require("stoker.internal.read.text.listed_paths")
local pairs = require("stoker.internal.base.traversal").pairs
local places = require("stoker.internal.read.annotations.places")
local records = require("stoker.internal.read.annotations.records")
local schema = require("stoker.internal.base.schema")
local skeletons = require("stoker.internal.read.annotations.skeletons")
local strings = require("stoker.internal.values.strings")
local tables = require("stoker.internal.base.tables")

local mix = {}

local JOINTS, COLUMNS = #skeletons.mix.names, 11
local ROOT, FOCAL_LENGTH = 2, 7 -- From 0.

local RULES = {
  folders = { type = "table", required = true },
  validation = { type = "boolean", default = false },
  bad_labels = faults.rule,
  allow_urls = listed_paths.rule,
}

---@class stoker.MixOptions
---@field folders table<string, string>
---@field validation boolean?
---@field bad_labels "raise"|"skip"?
---@field allow_urls boolean?

---Moves the visibility of one record's joints to the third column, and returns what is wrong with them, if anything.
---@param joints any
---@param people integer
---@return string?
local function arrange(joints, people)
  for joint = 0, people * JOINTS - 1 do
    local row = joints + joint * COLUMNS
    row[2], row[3] = row[3], row[2]
    if not records.fill_joint(row, COLUMNS, row[2] > 0 or row[2] ~= row[2] and row[0] > 0) then
      return "has null, NaN or Infinity in a labelled joint"
    elseif row[2] < 0 or row[2] > 2 then
      return ("has the visibility %g, not 0, 1 or 2"):format(row[2])
    elseif joint % JOINTS == ROOT and row[2] >= 1 and row[3] ~= 0 and row[FOCAL_LENGTH] <= 0 then
      return "has a root with a depth but no focal length"
    end
  end
end

---One sample for each image that is, or is not, for validation.
---@param path string
---@param options stoker.MixOptions
---@return stoker.Annotations
function mix.read(path, options)
  options = schema.apply(options, RULES, "annotations.mix")
  local finders = {}
  for name, folder in pairs(options.folders) do
    check.path(folder, "annotations.mix: a folder")
    finders[tostring(name):upper()] = places.finder(path, { folder }, options.allow_urls)
  end
  local file, unreadable = json.tables(path, {
    root = {
      dataset = "string",
      img_paths = "string",
      img_width = records.SIDE,
      img_height = records.SIDE,
      isValidation = "float64",
      bodys = { type = "float32", shape = { JOINTS, COLUMNS }, ragged = true },
    },
  }, { lenient = true })
  ---@cast unreadable -nil
  local scenes, causes =
    file.root, records.unreadable(unreadable.root, { "isValidation", "dataset", "img_paths", "bodys" })
  local set, sources, bodies, first = builder.new(path, nil, options.bad_labels), strings(), scenes.bodys.values, 1
  for record, people in ipairs(scenes.bodys.counts:totable()) do
    local flag, source = scenes.isValidation[record], scenes.dataset[record]:upper()
    local cause = flag ~= flag and "isValidation is not a number" or causes[record]
    if (flag ~= 0) == options.validation or flag ~= flag or unreadable.root.isValidation[record] then
      local fault = arrange(bodies:data() + (first - 1) * JOINTS * COLUMNS, people)
      if not (cause or finders[source]) then
        cause = ("dataset %s is not one of %s"):format(
          check.show(source),
          table.concat(tables.sorted_keys(finders), ", ")
        )
      end
      if cause or fault then
        set.faults:add(path, records.place("root", record, cause or ("bodys " .. fault)))
      else
        local picture = finders[source](scenes.img_paths[record])
        set:add_sample(picture, scenes.img_width[record], scenes.img_height[record], first, people)
        sources:append(source)
      end
    end
    first = first + people
  end
  return set:finish({ skeleton = skeletons.mix, rows = bodies, sources = sources })
end

local FEWEST_KEYPOINTS, NECK_RISE = 3, 0.185

local COCO_JOINT = {}
for joint, name in ipairs(skeletons.coco.names) do
  COCO_JOINT[name] = joint
end

---@param joints number[][]
---@param part string
---@return number[]
local function midpoint(joints, part)
  local left, right = joints[COCO_JOINT["left_" .. part]], joints[COCO_JOINT["right_" .. part]]
  return { (left[1] + right[1]) / 2, (left[2] + right[2]) / 2, math.min(left[3], right[3]) }
end

---@param numbers number[]
---@param joints number[][] one COCO person
---@param width integer
---@param height integer
local function append_converted(numbers, joints, width, height)
  local pelvis, chest = midpoint(joints, "hip"), midpoint(joints, "shoulder")
  local made = { pelvis = pelvis, head = { 0, 0, 0 } }
  made.neck = {
    chest[1] + NECK_RISE * (chest[1] - pelvis[1]),
    chest[2] + NECK_RISE * (chest[2] - pelvis[2]),
    math.min(chest[3], pelvis[3]),
  }
  for _, name in ipairs(skeletons.mix.names) do
    local joint = made[name] or joints[COCO_JOINT[name]]
    builder.append(numbers, joint[1], joint[2], joint[3], 0, 0, 0, 0, width, width, width / 2, height / 2)
  end
end

---A COCO keypoints file as a MIX set: the images that have a person with a few keypoints.
---@param path string
---@param options { folder: string|function?, bad_labels: "raise"|"skip"?, allow_urls: boolean? }?
---@return stoker.Annotations
function mix.from_coco(path, options)
  local rules = { folder = coco_images.FOLDER, bad_labels = faults.rule, allow_urls = listed_paths.rule }
  options = schema.apply(options, rules, "annotations.mix_from_coco")
  local truth, kept_on, fault_of = coco_people.read(path, FEWEST_KEYPOINTS, options), {}, {}
  local set = builder.new(path, ("person with at least %d keypoints"):format(FEWEST_KEYPOINTS), options.bad_labels)
  for record = 1, #truth.columns.image_id do
    local image, fault = truth.judge(record)
    kept_on[record] = image or 0
    if image then
      fault_of[image] = fault_of[image] or fault
    elseif fault then
      set.faults:add_stray(path, fault)
    end
  end
  local sources, numbers, people = strings(), {}, 0
  local first, following = coco_images.group(kept_on)
  for image = 1, #truth.images.ids do
    local record, before = first[image], people
    if fault_of[image] then
      set.faults:add(path, fault_of[image])
    elseif record then
      local file, width, height = truth.images:describe(image)
      while record do
        append_converted(numbers, truth.columns.keypoints[record]:totable(), width, height)
        record, people = following[record], people + 1
      end
      set:add_sample(file, width, height, before + 1, people - before)
      sources:append("COCO")
    end
  end
  local rows = builder.tensor(numbers, "float32"):view(-1, JOINTS, COLUMNS)
  return set:finish({ skeleton = skeletons.mix, rows = rows, sources = sources })
end

return mix
