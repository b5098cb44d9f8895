-- Boxes in a text file that has one line for each image.

local builder = require("stoker.internal.read.annotations.builder")
local check = require("stoker.internal.base.check")
local classes = require("stoker.internal.read.annotations.classes")
local decimal = require("stoker.internal.read.annotations.decimal")
local errors = require("stoker.internal.base.errors")
local faults = require("stoker.internal.read.annotations.faults")
local listed_paths = require("stoker.internal.read.text.listed_paths")
local lists = require("stoker.internal.read.text.lists")
local paths = require("stoker.internal.base.paths")
local places = require("stoker.internal.read.annotations.places")
local schema = require("stoker.internal.base.schema")

local RULES = {
  classes = { type = "table|integer|path", required = true, min = 1, max = classes.MOST },
  root = { type = "path", default = "" },
  bad_labels = faults.rule,
  allow_urls = listed_paths.rule,
}

---A path with spaces ends at its closing quote, or else with its extension.
---@param content string
---@return string path, string rest
local function split_path(content)
  local last = select(2, content:find('^".-"%f[%s%z]')) or select(2, content:find("%.%a%w*%f[%s%z]"))
  if not last or (paths.is_web(content) and content:find("^%S*%?")) then
    last = #content:match("^%S*")
  end
  return content:sub(1, last), content:sub(last + 1)
end

---@param path string
---@param line integer
---@param content string
---@param class_count integer
---@return { image: string, [integer]: number[] }
local function parse_line(path, line, content, class_count)
  local image, fields = split_path(content)
  if image:find("[,;][%d.]+[,;][%d.]+[,;]") then
    errors.bad_line(path, line, "expected a path, a space and then the boxes, but found %s", check.show(image))
  end
  local boxes = { image = image }
  for field in fields:gmatch("%S+") do
    local box, count = {}, 0
    for number in (field .. ","):gmatch("([^,]*),") do
      box[#box + 1], count = decimal(number), count + 1
    end
    local fault = (count ~= 5 or #box ~= 5) and "is not x1,y1,x2,y2,class" or builder.box_fault(unpack(box))
    if fault then
      errors.bad_line(path, line, "the box %s %s", check.show(field), fault)
    end
    box[5] = classes.from_zero(path, line, box[5], class_count)
    boxes[#boxes + 1] = box
  end
  return boxes
end

---Reads lines of an image's path followed by "x1,y1,x2,y2,class" for each box.
---@param path string
---@param options { classes: string[]|integer|string, root: string?, bad_labels: "raise"|"skip"?, allow_urls: boolean? }
---@return stoker.Annotations
return function(path, options)
  options = schema.apply(options, RULES, "annotations.lines")
  local set, names = builder.new(path, "images", options.bad_labels), classes.read(options.classes, "annotations.lines")
  local folder = paths.split(check.path(path, "annotations.lines: the path"))
  local find = places.finder(path, { options.root, folder }, options.allow_urls)
  for line, content in lists.lines(path) do
    local boxes = set.faults:attempt(parse_line, path, line, content, #names)
    if boxes then
      listed_paths.check(boxes.image, options.allow_urls, path, line)
      set:add_boxes(find(boxes.image), boxes)
    end
  end
  return set:finish({ classes = names })
end
