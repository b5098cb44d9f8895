-- The MIX format of SMAP, which has every person of an image with depths, and COCO converted to it.
-- In the file a joint is x, y, Z, v, X, Y, Z, fx, fy, cx, cy. A set has v third, as all keypoints do.

local builder = require("stoker.internal.read.annotations.builder")
local check = require("stoker.internal.base.check")
local coco = require("stoker.internal.read.annotations.coco")
local json = require("stoker.internal.read.json")
local lists = require("stoker.internal.read.text.lists")
local pairs = require("stoker.internal.base.traversal").pairs
local schema = require("stoker.internal.base.schema")
local skeletons = require("stoker.internal.read.annotations.skeletons")
local strings = require("stoker.internal.values.strings")
local tables = require("stoker.internal.base.tables")

local mix = {}

local JOINTS, COLUMNS = #skeletons.mix.names, 11
local ROOT, FOCAL_LENGTH = 2, 7 -- From 0.

local RULES = { folders = { type = "table", required = true }, validation = { type = "boolean", default = false } }

---Moves the visibility of one record's joints to the third column, and returns what is wrong with them, if anything.
---@param joints any
---@param people integer
---@return string?
local function arrange(joints, people)
  for joint = 0, people * JOINTS - 1 do
    local row = joints + joint * COLUMNS
    row[2], row[3] = row[3], row[2]
    if row[2] < 0 or row[2] > 2 then
      return ("has the visibility %g, not 0, 1 or 2"):format(row[2])
    elseif joint % JOINTS == ROOT and row[2] >= 1 and row[3] ~= 0 and row[FOCAL_LENGTH] <= 0 then
      return "has a root with a depth but no focal length"
    end
  end
end

---One sample for each image that is, or is not, for validation.
---@param path string
---@param options { folders: table<string, string>, validation: boolean? }
---@return stoker.Annotations
function mix.read(path, options)
  options = schema.apply(options, RULES, "annotations.mix")
  local folders = {}
  for name, folder in pairs(options.folders) do
    folders[tostring(name):upper()] = check.path(folder, "annotations.mix: a folder")
  end
  local records = json.tables(path, {
    root = {
      dataset = "string",
      img_paths = "string",
      img_width = "int32",
      img_height = "int32",
      isValidation = "float64",
      bodys = { type = "float32", shape = { JOINTS, COLUMNS }, ragged = true },
    },
  }).root
  local set, sources, bodies, first = builder.new(path), strings(), records.bodys.values, 1
  for record, people in ipairs(records.bodys.counts:totable()) do
    if (records.isValidation[record] ~= 0) == options.validation then
      local source = records.dataset[record]:upper()
      if not folders[source] then
        local known = table.concat(tables.sorted_keys(folders), ", ")
        builder.bad_record(path, "root", record, "dataset %s is not one of %s", check.show(source), known)
      end
      local fault = arrange(bodies:data() + (first - 1) * JOINTS * COLUMNS, people)
      if fault then
        builder.bad_record(path, "root", record, "bodys %s", fault)
      end
      local file = lists.path(records.img_paths[record], folders[source])
      set:add_sample(file, records.img_width[record], records.img_height[record], first, people)
      sources:append(source)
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
---@param options { folder: string|function? }?
---@return stoker.Annotations
function mix.from_coco(path, options)
  options = schema.apply(options, { folder = coco.FOLDER }, "annotations.mix_from_coco")
  local images, records, image_of = coco.read_people(path, FEWEST_KEYPOINTS)
  local kept_on = {}
  for record = 1, #records.image_id do
    kept_on[record] = image_of(record) or 0
  end
  local set = builder.new(path, ("person with at least %d keypoints"):format(FEWEST_KEYPOINTS))
  local sources, numbers, people = strings(), {}, 0
  local first, following = coco.group(kept_on)
  for image = 1, #images.id do
    local record, before = first[image], people
    local file, width, height = coco.image(images, image, options.folder)
    while record do
      append_converted(numbers, records.keypoints[record]:totable(), width, height)
      record, people = following[record], people + 1
    end
    if people > before then
      set:add_sample(file, width, height, before + 1, people - before)
      sources:append("COCO")
    end
  end
  local rows = builder.tensor(numbers, "float32"):view(-1, JOINTS, COLUMNS)
  return set:finish({ skeleton = skeletons.mix, rows = rows, sources = sources })
end

return mix
