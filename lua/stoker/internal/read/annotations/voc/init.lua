-- A Pascal VOC folder: an XML file and a picture for each sample.

local C = require("stoker.internal.base.runtime")
local Tensor = require("stoker.internal.values.tensor.class")
local builder = require("stoker.internal.read.annotations.builder")
local check = require("stoker.internal.base.check")
local classes = require("stoker.internal.read.annotations.classes")
local errors = require("stoker.internal.base.errors")
local faults = require("stoker.internal.read.annotations.faults")
local ffi = require("ffi")
local layout = require("stoker.internal.read.annotations.voc.layout")
local owned = require("stoker.internal.base.owned")
local preloading = require("stoker.internal.read.preloading")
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
  bad_labels = faults.rule,
}

---A name is the class that is spelt so, or else the only one that differs from it in case.
---@param names string[]
---@return fun(name: string): integer?, string? class or why there is none
local function class_finder(names)
  local exact, folded = {}, {}
  for class, name in ipairs(names) do
    local earlier = folded[name:lower()]
    exact[name], folded[name:lower()] = class, (earlier == nil or names[earlier] == name) and class
  end
  return function(name)
    local class = exact[name] or folded[name:lower()]
    if class then
      return class
    elseif class == false then
      return nil, "differs only in case from more than one class"
    end
    local has_combining_accent = name:find("\204")
    return nil, "is not one of the classes" .. (has_combining_accent and "; its accents are decomposed (NFD)" or "")
  end
end

---@param path string
---@param find_class fun(name: string): integer?, string?
---@param keep_difficult boolean
---@return { width: integer, height: integer, filename: string, [integer]: number[] } boxes
local function read_objects(path, find_class, keep_difficult)
  local voc = ffi.new("stk_voc") --[[@as any]]
  errors.checked(C.stk_voc_read(path, voc), WHAT)
  local flat, names = Tensor.wrap(voc.objects), owned.list(voc.names, WHAT)
  local boxes = { width = voc.width, height = voc.height, filename = ffi.string(voc.filename) }
  for i, object in ipairs(flat:view(#names, C.STK_VOC_COLUMNS):totable()) do
    local x1, y1, x2, y2, difficult, line = unpack(object)
    if keep_difficult or difficult ~= 1 then
      local fault, class, no_class = builder.box_fault(x1, y1, x2, y2), find_class(names[i])
      if not class then
        errors.bad_line(path, line, "%s %s", check.show(names[i]), no_class)
      elseif fault then
        errors.bad_line(path, line, "the box %s", fault)
      end
      boxes[#boxes + 1] = { x1, y1, x2, y2, class }
    end
  end
  return boxes
end

---@class stoker.VocOptions
---@field split string
---@field classes string[]|string?
---@field keep_difficult boolean?
---@field keep_empty boolean?
---@field bad_labels "raise"|"skip"?

---@param root string
---@param options stoker.VocOptions
---@return stoker.Annotations
return function(root, options)
  local given = schema.apply(options, RULES, WHAT)
  local names, found =
    classes.read(given.classes, WHAT), layout.find(check.path(root, WHAT .. ": the folder"), given.split)
  local set, find_class = builder.new(found.source, "image with a box", given.bad_labels), class_finder(names)
  preloading.each(found.ids, found:guesses(), function(id)
    local boxes = set.faults:attempt(read_objects, found:annotation(id), find_class, given.keep_difficult)
    if boxes and (#boxes > 0 or given.keep_empty) then
      set:add_boxes(found:picture(id, boxes.filename), boxes, boxes.width, boxes.height)
    end
  end)
  return set:finish({ classes = names })
end
