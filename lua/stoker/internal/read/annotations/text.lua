-- Boxes in text files: one line for each image, or YOLO's one file for each image.

local builder = require("stoker.internal.read.annotations.builder")
local check = require("stoker.internal.base.check")
local class_names = require("stoker.internal.read.annotations.classes")
local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local folders = require("stoker.internal.read.folders")
local lists = require("stoker.internal.read.text.lists")
local schema = require("stoker.internal.base.schema")
local tables = require("stoker.internal.base.tables")

local text = {}

local MOST_CLASSES = 2 ^ 20

local RULES = {
  classes = { type = "table|integer|path", required = true, min = 1, max = MOST_CLASSES },
  root = { type = "path", default = "" },
}
local YOLO_RULES = tables.merged(RULES, { require_labels = { type = "boolean", default = false } })

---The numbers that `pattern` finds, or nil if one is not a finite decimal.
---@param fields string
---@param pattern string
---@return number[]?
local function parse_numbers(fields, pattern)
  local numbers = {}
  for field in fields:gmatch(pattern) do
    local number = not field:find("[^%d.eE+-]") and tonumber(field)
    if not number or math.abs(number) == math.huge then
      return nil
    end
    numbers[#numbers + 1] = number
  end
  return numbers
end

---The files count classes from 0.
---@param path string
---@param line integer
---@param written number
---@param count integer
---@return integer
local function class_number(path, line, written, count)
  if written < 0 or written >= count or written % 1 ~= 0 then
    errors.bad_line(path, line, "the class must be a whole number from 0 to %d, but is %.14g", count - 1, written)
  end
  return written + 1
end

---A path with spaces ends at its closing quote, or else with its extension.
---@param content string
---@return string path, string rest
local function split_path(content)
  local last = select(2, content:find('^".-"%f[%s%z]')) or select(2, content:find("%.%a%w*%f[%s%z]"))
  last = last or #content:match("^%S*")
  return content:sub(1, last), content:sub(last + 1)
end

---Reads lines of an image's path followed by "x1,y1,x2,y2,class" for each box.
---@param path string
---@param options { classes: string[]|integer|string, root: string? }
---@return stoker.Annotations
function text.lines(path, options)
  options = schema.apply(options, RULES, "annotations.lines")
  local set, names = builder.new(path, "images"), class_names(options.classes, "annotations.lines")
  for line, content in lists.lines(path) do
    local image, fields = split_path(content)
    if image:find("[,;][%d.]+[,;][%d.]+[,;]") then
      errors.bad_line(path, line, "expected a path, a space and then the boxes, but found %s", check.show(image))
    end
    set:add_sample(lists.path(image, options.root))
    for field in fields:gmatch("%S+") do
      local box = parse_numbers(field .. ",", "([^,]*),") or {}
      local fault = #box ~= 5 and "is not x1,y1,x2,y2,class" or builder.box_fault(unpack(box))
      if fault then
        errors.bad_line(path, line, "the box %s %s", check.show(field), fault)
      end
      set:add_box(box[1], box[2], box[3], box[4], class_number(path, line, box[5], #names))
    end
  end
  return set:finish({ classes = names })
end

---@param numbers number[] a class, then a centre and a size or the vertices of a polygon
---@return number, number, number, number
local function yolo_corners(numbers)
  if #numbers == 5 then
    local x, y, width, height = unpack(numbers, 2)
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2
  end
  local x1, y1, x2, y2 = 1, 1, 0, 0
  for i = 2, #numbers, 2 do
    x1, x2 = math.min(x1, numbers[i]), math.max(x2, numbers[i])
    y1, y2 = math.min(y1, numbers[i + 1]), math.max(y2, numbers[i + 1])
  end
  return x1, y1, x2, y2
end

---@param set stoker.internal.SetBuilder
---@param path string
---@param class_count integer
local function add_yolo_boxes(set, path, class_count)
  local seen = {}
  for line, content in lists.lines(path) do
    local numbers = parse_numbers(content, "%S+") or {}
    if #numbers < 5 or #numbers % 2 == 0 then
      local expected = 'expected "class cx cy w h" or a class and a polygon, but found %s'
      errors.bad_line(path, line, expected, check.show(content))
    end
    for i = 2, #numbers do
      if numbers[i] < 0 or numbers[i] > 1 then
        errors.bad_line(path, line, "%.14g is not a fraction of the image's size, from 0 to 1", numbers[i])
      end
    end
    local key = table.concat(numbers, " ")
    if not seen[key] then
      seen[key] = true
      local x1, y1, x2, y2 = yolo_corners(numbers)
      set:add_box(x1, y1, x2, y2, class_number(path, line, numbers[1], class_count))
    end
  end
end

---@param image string
---@return string
local function yolo_label_path(image)
  local mirrored = ("/" .. image):gsub("^(.*)/images/", "%1/labels/")
  return (mirrored:sub(2):gsub("%.[^./]*$", "")) .. ".txt"
end

---@param image string
---@return string? path
local function find_yolo_labels(image)
  local path = yolo_label_path(image)
  local shouted = path:sub(1, -#"txt" - 1) .. "TXT"
  return files.exists(path) and path or files.exists(shouted) and shouted or nil
end

---Reads the labels of the images in a folder or a list.
---@param source string
---@param options { classes: string[]|integer|string, root: string?, require_labels: boolean? }
---@return stoker.Annotations
function text.yolo(source, options)
  options = schema.apply(options, YOLO_RULES, "annotations.yolo")
  local set, names = builder.new(source, "images"), class_names(options.classes, "annotations.yolo")
  local images = files.is_folder(source) and folders.scan(source, { extensions = folders.image_extensions })
    or lists.paths(source, { root = options.root })
  local labelled = false
  for i = 1, #images do
    set:add_sample(images[i])
    local labels = find_yolo_labels(images[i])
    if labels then
      add_yolo_boxes(set, labels, #names)
      labelled = true
    end
  end
  if options.require_labels and #images > 0 and not labelled then
    errors.bad_data(source, "none of its images has a label file, such as " .. yolo_label_path(images[1]))
  end
  return set:finish({ classes = names, fractional = true })
end

return text
