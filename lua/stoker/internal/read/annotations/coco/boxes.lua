-- A COCO file's images, each with its boxes.

local bboxes = require("stoker.internal.read.annotations.coco.bboxes")
local builder = require("stoker.internal.read.annotations.builder")
local categories = require("stoker.internal.read.annotations.coco.categories")
local faults = require("stoker.internal.read.annotations.faults")
local images = require("stoker.internal.read.annotations.coco.images")
local json = require("stoker.internal.read.json")
local notices = require("stoker.internal.base.notices")
local records = require("stoker.internal.read.annotations.records")
local schema = require("stoker.internal.base.schema")

local RULES = { folder = images.FOLDER, keep_crowds = { type = "boolean", default = true }, bad_labels = faults.rule }

---@class stoker.internal.CocoBoxes
---@field set stoker.internal.SetBuilder
---@field columns table of the annotations
---@field faults stoker.JsonFaults of the annotations
---@field class_of table<integer|string, integer>
---@field bbox_of fun(record: integer): string?, number?, number?, number?, number?
---@field inverted integer how many boxes were dropped for a negative side

---Why an annotation's `key` is not one of `known`, or nil.
---@param file stoker.internal.CocoBoxes
---@param record integer
---@param key string
---@param known table<integer|string, integer>
---@param list string
---@return string?
local function id_fault(file, record, key, known, list)
  local id, unreadable = file.columns[key][record], file.faults[key][record]
  if unreadable or not known[id] then
    return key .. " " .. (unreadable or images.show_id(id) .. " is not among the " .. list)
  end
end

---Replaces each annotation's image id with the image's position, or 0.
---@param file stoker.internal.CocoBoxes
---@param position table<integer|string, integer>
---@return integer[]
local function resolve_images(file, position)
  local resolved = file.columns.image_id
  for record, id in ipairs(resolved) do
    local cause = id_fault(file, record, "image_id", position, "images")
    resolved[record] = cause and 0 or position[id]
    if cause then
      local further = id_fault(file, record, "category_id", file.class_of, "categories")
      cause = further and cause .. ", and " .. further or cause
      file.set.faults:add_stray(file.set.file, records.place("annotations", record, cause))
    end
  end
  return resolved
end

---Adds an annotation's box to `found`, unless it is one to drop.
---@param file stoker.internal.CocoBoxes
---@param record integer
---@param found number[]
---@return string? fault
local function take_box(file, record, found)
  local crowds, id = file.columns.iscrowd, file.columns.category_id[record]
  if crowds and file.faults.iscrowd[record] then
    return "iscrowd " .. file.faults.iscrowd[record]
  elseif crowds and crowds[record] ~= 0 then
    return nil
  end
  local fault, x, y, width, height = file.bbox_of(record)
  if not (x and y and width and height) then
    return fault
  end
  file.set:note_scale(x, y, width, height)
  if width <= 1 or height <= 1 then
    file.inverted = file.inverted + ((width < 0 or height < 0) and 1 or 0)
    return nil
  end
  fault = builder.box_fault(x, y, x + width, y + height)
  local at = #found
  found[at + 1], found[at + 2], found[at + 3], found[at + 4] = x, y, x + width, y + height
  found[at + 5] = file.class_of[id]
  return fault and "bbox " .. fault or id_fault(file, record, "category_id", file.class_of, "categories")
end

---@param path string
---@param options { folder: string|function?, keep_crowds: boolean?, bad_labels: "raise"|"skip"? }?
---@return stoker.Annotations
return function(path, options)
  options = schema.apply(options, RULES, "annotations.coco")
  local fields = { image_id = "id", category_id = "id", bbox = bboxes.FIELD }
  fields.iscrowd = not options.keep_crowds and { type = "uint8", default = 0 } or nil
  local wanted = { images = images.FIELDS, categories = categories.FIELDS, annotations = fields }
  local lists, unreadable = json.tables(path, wanted, { optional = { "annotations" }, lenient = true })
  ---@cast unreadable -nil
  local numbered = categories.number(path, lists.categories, unreadable.categories)
  local index = images.index(path, lists.images, unreadable.images, options)
  local set, ids = builder.new(path, "images", options.bad_labels), {}
  local file = {
    set = set,
    columns = lists.annotations,
    faults = unreadable.annotations,
    class_of = numbered.class_of,
    bbox_of = bboxes.reader(path, lists.annotations.bbox, unreadable.annotations.bbox),
    inverted = 0,
  }
  local first, following = images.group(resolve_images(file, index.position))
  for image, id in ipairs(index.ids) do
    local record, found = first[image], {}
    local fault = index.faults[image] ---@type string?
    while record and not fault do
      local cause = take_box(file, record, found)
      fault, record = cause and records.place("annotations", record, cause) or nil, following[record]
    end
    if fault then
      set.faults:add(path, fault)
    else
      set:add_sample(index:describe(image))
      ids[#ids + 1] = id
      for at = 0, #found - 5, 5 do
        set:add_box(found[at + 1], found[at + 2], found[at + 3], found[at + 4], found[at + 5])
      end
    end
  end
  if file.inverted > 0 then
    notices.warn("%s: boxes with a negative width or height were dropped, %d in all", path, file.inverted)
  end
  return set:finish({ classes = numbered.names, category_ids = numbered.ids, ids = images.id_column(ids) })
end
