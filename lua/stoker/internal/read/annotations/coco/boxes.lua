-- A COCO file's images, each with its boxes and, if asked, their masks.

local bboxes = require("stoker.internal.read.annotations.coco.bboxes")
local builder = require("stoker.internal.read.annotations.builder")
local categories = require("stoker.internal.read.annotations.coco.categories")
local faults = require("stoker.internal.read.annotations.faults")
local images = require("stoker.internal.read.annotations.coco.images")
local json = require("stoker.internal.read.json")
local listed_paths = require("stoker.internal.read.text.listed_paths")
local masks = require("stoker.internal.read.annotations.coco.masks")
local notices = require("stoker.internal.base.notices")
local records = require("stoker.internal.read.annotations.records")
local schema = require("stoker.internal.base.schema")
local tensor = require("stoker.internal.values.tensor")

local RULES = {
  folder = images.FOLDER,
  keep_crowds = { type = "boolean", default = true },
  masks = { type = "boolean", default = false },
  bad_labels = faults.rule,
  allow_urls = listed_paths.rule,
}

---@class stoker.CocoOptions
---@field folder string|function?
---@field keep_crowds boolean?
---@field masks boolean?
---@field bad_labels "raise"|"skip"?
---@field allow_urls boolean?

---@class stoker.internal.CocoBoxes
---@field set stoker.internal.SetBuilder
---@field columns table of the annotations
---@field faults stoker.JsonFaults of the annotations
---@field keeps_crowds boolean
---@field class_of table<integer|string, integer>
---@field bbox_of fun(record: integer): string?, number?, number?, number?, number?
---@field inverted integer how many boxes were dropped for a negative side
---@field image_of integer[] for each annotation, the position of the image that keeps its box, or 0
---@field counts integer[] how many boxes each image keeps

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

---@param file stoker.internal.CocoBoxes
---@param record integer
---@return boolean is_kept
---@return string? fault
local function judge_box(file, record)
  local crowds = file.columns.iscrowd
  if crowds and file.faults.iscrowd[record] then
    return false, "iscrowd " .. file.faults.iscrowd[record]
  elseif crowds and not file.keeps_crowds and crowds[record] ~= 0 then
    return false
  end
  local fault, x, y, width, height = file.bbox_of(record)
  if not (x and y and width and height) then
    return false, fault
  end
  file.set:note_scale(x, y, width, height)
  if width <= 1 or height <= 1 then
    file.inverted = file.inverted + ((width < 0 or height < 0) and 1 or 0)
    return false
  end
  fault = builder.box_fault(x, y, x + width, y + height)
  fault = fault and "bbox " .. fault or id_fault(file, record, "category_id", file.class_of, "categories")
  return not fault, fault
end

---Fills in `image_of` and `counts`, and gives each image the first fault of its annotations.
---@param file stoker.internal.CocoBoxes
---@param index stoker.internal.CocoImages
local function assign_boxes(file, index)
  local counts = file.counts
  for image = 1, #index.ids do
    counts[image] = 0
  end
  for record, id in ipairs(file.columns.image_id) do
    local cause = id_fault(file, record, "image_id", index.position, "images")
    local image, is_kept = index.position[id], false
    if cause then
      local further = id_fault(file, record, "category_id", file.class_of, "categories")
      cause = further and cause .. ", and " .. further or cause
      file.set.faults:add_stray(file.set.file, records.place("annotations", record, cause))
    else
      is_kept, cause = judge_box(file, record)
      if is_kept and file.columns.segmentation then
        cause = masks.fault(file.columns, file.faults, record, index:size(image))
      end
      counts[image] = counts[image] + (is_kept and 1 or 0)
      if cause and not index.faults[image] then
        index.faults[image] = records.place("annotations", record, cause)
      end
    end
    file.image_of[record] = is_kept and image or 0
  end
end

---Goes through the annotations in the file's order, which is much faster than image by image.
---@param file stoker.internal.CocoBoxes
---@param next_row table<integer, integer|false> for each image that is a sample, from 0; this uses it up
---@param count integer
---@return stoker.Tensor rows
---@return stoker.Tensor records the annotation that each came from
local function gather_rows(file, next_row, count)
  local rows, sources = tensor.zeros("float64", count, 5), tensor.zeros("int32", count)
  local data, record_of = rows:data(), sources:data()
  for record, image in ipairs(file.image_of) do
    if next_row[image] then
      local at, _, x, y, width, height = 5 * next_row[image], file.bbox_of(record)
      data[at], data[at + 1], data[at + 2], data[at + 3] = x, y, x + width, y + height
      record_of[next_row[image]] = record
      data[at + 4], next_row[image] = file.class_of[file.columns.category_id[record]], next_row[image] + 1
    end
  end
  return rows, sources
end

---@param path string
---@param options stoker.CocoOptions?
---@return stoker.Annotations
return function(path, options)
  options = schema.apply(options, RULES, "annotations.coco")
  local fields = { image_id = "id", category_id = "id", bbox = bboxes.FIELD }
  fields.iscrowd = (options.masks or not options.keep_crowds) and { type = "uint8", default = 0 } or nil
  fields.segmentation = options.masks and masks.FIELD or nil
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
    keeps_crowds = options.keep_crowds,
    class_of = numbered.class_of,
    bbox_of = bboxes.reader(path, lists.annotations.bbox, unreadable.annotations.bbox),
    inverted = 0,
    image_of = lists.annotations.image_id, -- Each id is replaced once it is read, to save memory.
    counts = {},
  }
  assign_boxes(file, index)
  local starts, total = {}, 0
  for image, id in ipairs(index.ids) do
    starts[image] = not index.faults[image] and total
    if index.faults[image] then
      set.faults:add(path, index.faults[image])
    else
      local picture, width, height = index:describe(image)
      set:add_sample(picture, width, height, total + 1, file.counts[image])
      ids[#ids + 1], total = id, total + file.counts[image]
    end
  end
  if file.inverted > 0 then
    notices.warn("%s: boxes with a negative width or height were dropped, %d in all", path, file.inverted)
  end
  local rows, sources = gather_rows(file, starts, total)
  local made = { rows = rows, classes = numbered.names, category_ids = numbered.ids, ids = images.id_column(ids) }
  if options.masks then
    made.segmentations, made.crowds = masks.gather(path, lists.annotations, sources)
  end
  return set:finish(made)
end
