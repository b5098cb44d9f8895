-- YOLO's sets: a label file for each image of a folder, of a list, or of a split that data.yaml describes.

local builder = require("stoker.internal.read.annotations.builder")
local check = require("stoker.internal.base.check")
local classes = require("stoker.internal.read.annotations.classes")
local data_yaml = require("stoker.internal.read.annotations.yolo.data_yaml")
local errors = require("stoker.internal.base.errors")
local faults = require("stoker.internal.read.annotations.faults")
local files = require("stoker.internal.read.files")
local folders = require("stoker.internal.read.folders")
local listed_paths = require("stoker.internal.read.text.listed_paths")
local lists = require("stoker.internal.read.text.lists")
local notices = require("stoker.internal.base.notices")
local paths = require("stoker.internal.base.paths")
local places = require("stoker.internal.read.annotations.places")
local preloading = require("stoker.internal.read.preloading")
local rows = require("stoker.internal.read.annotations.yolo.rows")
local schema = require("stoker.internal.base.schema")
local yaml = require("stoker.internal.read.yaml")

local WHAT = "annotations.yolo"
local RULES = {
  classes = { type = "table|integer|path", min = 1, max = classes.MOST },
  root = { type = "path", default = "" },
  split = { type = "string", default = "train" },
  require_labels = { type = "boolean", default = false },
  long_rows = { one_of = { "polygon", "box" } },
  kpt_shape = { type = "table" },
  bad_labels = faults.rule,
  allow_urls = listed_paths.rule,
}

---@class stoker.YoloOptions
---@field classes string[]|integer|string? required, unless the source is a YAML file
---@field root string?
---@field split string? which of a YAML file's
---@field require_labels boolean?
---@field long_rows "polygon"|"box"?
---@field kpt_shape integer[]?
---@field bad_labels "raise"|"skip"?
---@field allow_urls boolean?

---@param sources string[] folders and lists
---@param bases string[] what a list's paths may be relative to, beside its own folder
---@param allow_urls boolean
---@return string[]
local function list_images(sources, bases, allow_urls)
  local images = {}
  for _, source in ipairs(sources) do
    if files.is_folder(source) then
      local found = folders.scan(source, { extensions = folders.image_extensions }):totable()
      table.move(found, 1, #found, #images + 1, images)
    else
      local near = { unpack(bases) }
      near[#near + 1] = paths.split(source)
      local find = places.finder(source, near, allow_urls)
      for line, listed in lists.lines(source) do
        listed_paths.check(listed, allow_urls, source, line)
        images[#images + 1] = find(listed)
      end
    end
  end
  return images
end

---Returns a function from an image's path to that of its labels, less the extension. Ultralytics has those in a tree
---called labels. Where there is no such tree they may be beside the images, as labelImg and CVAT put them.
---@return fun(image: string): string, string?
local function label_stems()
  local has_tree = {}
  return function(image)
    local head, query = paths.detach_query(image)
    local stem = head:gsub("%.[^./]*$", "")
    local above, below = ("/" .. stem):match("^(.*)/images/(.*)$")
    if not above then
      return stem .. query
    end
    local mirrored = (above .. "/labels/" .. below):sub(2)
    local tree = (above .. "/labels/" .. (below:match("^[^/]*/") or "")):sub(2)
    if has_tree[tree] == nil then
      has_tree[tree] = paths.can_list(tree) and places.exists(tree)
    end
    return mirrored .. query, not has_tree[tree] and stem .. query or nil
  end
end

---@param stem string
---@param other_stem string?
---@return string[]
local function label_names(stem, other_stem)
  local names = { paths.extend(stem, ".txt"), paths.extend(stem, ".TXT") }
  if other_stem then
    names[3], names[4] = paths.extend(other_stem, ".txt"), paths.extend(other_stem, ".TXT")
  end
  return names
end

---@param names string[]
---@return string? path
local function find_labels(names)
  for _, path in ipairs(names) do
    if files.exists(path) then
      return path
    end
  end
end

---@param source string
---@param image string the first
---@param is_required boolean
local function report_no_labels(source, image, is_required)
  local cause = "none of its images has a label file, such as " .. paths.extend(label_stems()(image), ".txt")
  if not places.exists(image) then
    cause = ("its first image, %s, is not there, and %s"):format(image, cause)
  end
  if is_required then
    errors.bad_data(source, cause)
  end
  notices.warn("%s: %s", source, cause)
end

---@param options table
---@param data stoker.internal.DataYaml?
---@return integer[]?
local function keypoint_shape(options, data)
  if options.kpt_shape then
    check.integer(options.kpt_shape[1], WHAT .. ": the number of keypoints in kpt_shape", 0, 2 ^ 20)
    check.integer(options.kpt_shape[2], WHAT .. ": the numbers for each keypoint in kpt_shape", 2, 3)
    return options.kpt_shape
  elseif not data and type(options.classes) == "string" and yaml.is_named(options.classes) then
    data = data_yaml.read(options.classes)
  end
  return data and not options.long_rows and data:kpt_shape() or nil
end

---@param source string a folder of images, a list of them, or a YAML file
---@param options stoker.YoloOptions?
---@return stoker.Annotations
return function(source, options)
  local given = schema.apply(options, RULES, WHAT)
  local data = yaml.is_named(check.path(source, WHAT .. ": the source")) and data_yaml.read(source, given.allow_urls)
    or nil
  if not (data or given.classes) then
    errors.raise('%s: the option "classes" is required, unless the source is a data.yaml', WHAT)
  end
  local names, bases = classes.read(given.classes or source, WHAT), data and data:bases(given.root) or { given.root }
  local images = list_images(data and data:sources(given.split, bases) or { source }, bases, given.allow_urls)
  local reader = rows.new(#names, given.long_rows, keypoint_shape(given, data))
  local set, stems_of, any_labels = builder.new(source, "images", given.bad_labels), label_stems(), false
  local function guess(image)
    return label_names(stems_of(image))
  end
  local function read_boxes(image)
    local path = find_labels(guess(image))
    any_labels = any_labels or path ~= nil
    return path and reader:read(path) or {}
  end
  preloading.each(images, { read = guess }, function(image)
    local boxes = set.faults:attempt(read_boxes, image)
    if boxes then
      set:add_boxes(image, boxes)
    end
  end)
  if #set.paths > 0 and not any_labels then
    report_no_labels(source, images[1], given.require_labels)
  end
  reader:warn_of_doubt()
  return set:finish({ classes = names, fractional = true })
end
