-- A Pascal VOC folder: a list of ids, and an XML file and a picture for each.

local C = require("stoker.internal.base.runtime")
local Tensor = require("stoker.internal.values.tensor.class")
local builder = require("stoker.internal.read.annotations.builder")
local check = require("stoker.internal.base.check")
local class_names = require("stoker.internal.read.annotations.classes")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local files = require("stoker.internal.read.files")
local lists = require("stoker.internal.read.text.lists")
local owned = require("stoker.internal.base.owned")
local schema = require("stoker.internal.base.schema")

-- stylua: ignore
local CLASSES = {
  "aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow",
  "diningtable", "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa", "train", "tvmonitor",
}

local WHAT = "annotations.voc"
local RULES = {
  split = { type = "path", required = true },
  classes = { type = "table|path", default = CLASSES },
  keep_difficult = { type = "boolean", default = false },
  keep_empty = { type = "boolean", default = false },
}

---@param path string
---@param class_of table<string, integer>
---@param keep_difficult boolean
---@return number[][] boxes
---@return integer width
---@return integer height
local function read_objects(path, class_of, keep_difficult)
  local voc = ffi.new("stk_voc") --[[@as any]]
  errors.checked(C.stk_voc_read(path, voc), WHAT)
  local flat, names, boxes = Tensor.wrap(voc.objects), owned.list(voc.names, WHAT), {}
  for i, object in ipairs(flat:view(#names, C.STK_VOC_COLUMNS):totable()) do
    local x1, y1, x2, y2, difficult, line = unpack(object)
    local class, fault = class_of[names[i]:lower()], builder.box_fault(x1, y1, x2, y2)
    if not class then
      errors.bad_line(path, line, "%s is not one of the classes", check.show(names[i]))
    elseif fault then
      errors.bad_line(path, line, "the box %s", fault)
    elseif keep_difficult or difficult ~= 1 then
      boxes[#boxes + 1] = { x1, y1, x2, y2, class }
    end
  end
  return boxes, voc.width, voc.height
end

---@param root string the folder that has Annotations, ImageSets and JPEGImages
---@param options { split: string, classes: string[]|string?, keep_difficult: boolean?, keep_empty: boolean? }
---@return stoker.Annotations
return function(root, options)
  options = schema.apply(options, RULES, WHAT)
  local names, class_of = class_names(options.classes, WHAT), {}
  for class, name in ipairs(names) do
    class_of[name:lower()] = class
  end
  local list = files.join(check.path(root, WHAT .. ": the folder"), "ImageSets/Main", options.split .. ".txt")
  local set = builder.new(list, "image with a box")
  for _, id in lists.lines(list) do
    local path = lists.path("Annotations/" .. id .. ".xml", root)
    local boxes, width, height = read_objects(path, class_of, options.keep_difficult)
    if #boxes > 0 or options.keep_empty then
      set:add_sample(lists.path("JPEGImages/" .. id .. ".jpg", root), width, height)
      for _, box in ipairs(boxes) do
        set:add_box(unpack(box))
      end
    end
  end
  return set:finish({ classes = names })
end
