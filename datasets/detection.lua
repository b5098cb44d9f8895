-- Objects with boxes, from VOC, COCO, YOLO or one-line-per-image annotations, as YOLO trains on them, or
-- as torchvision's detectors take them, with masks too.

local stoker = require("stoker")
local T, annotations, geometry, random = stoker.transforms, stoker.annotations, stoker.geometry, stoker.random
local join = stoker.files.resolve

local CENTRED_BOXES = { as = "boxes", format = "cxcywh" }

local Detection = {
  accepts = {
    root = { type = "path", required = true, help = "the folder that the other paths are relative to" },
    format = { one_of = { "voc", "coco", "yolo", "lines" }, help = "the annotation format; a data.yaml means yolo" },
    annotations = { type = "path|table", help = "the annotations, or several to join, if not in the customary place" },
    images = { type = "path", help = "COCO: the image folder, if it is not in its customary place" },
    classes = { type = "table|integer|path", help = "the class names, their count, or a file of them" },
    size = { type = "integer", default = 416, min = 1, help = "the side of the input, without multiscale" },
    targets = {
      one_of = { "grids", "boxes", "yolov5", "faster_rcnn", "mask_rcnn" },
      default = "grids",
      help = "the form of the labels",
    },
    anchors = { type = "table", help = "for each of the three grids, a list of { width, height }" },
    augment = { type = "boolean", help = "flip, crop, shift and mix; by default, in training" },
    mixup = { type = "number", default = 0.5, min = 0, max = 1, help = "the chance of blending two images" },
    mosaic = { type = "boolean", default = false, help = "tile four images, in place of crop, shift and letterbox" },
    crop_all_sides = { type = "boolean", default = true, help = "false spares the right and bottom, as the original" },
    keep_difficult = { type = "boolean", default = false, help = "VOC: keep objects marked difficult" },
    keep_crowds = { type = "boolean", default = true, help = "COCO: keep the boxes of crowds" },
    long_rows = { one_of = { "polygon", "box" }, help = "YOLO: what a row of more than five numbers is" },
    kpt_shape = { type = "table", help = "YOLO: rows are boxes with so many keypoints, such as { 17, 3 }" },
    label_base = { one_of = { 0, 1 }, default = 1, help = "the number of the first class" },
    exif = { type = "boolean", default = true, help = "turn photographs upright; false if labelled as stored" },
    bad_labels = { one_of = { "raise", "skip" }, default = "raise", help = "skip leaves their samples out" },
    allow_urls = { type = "boolean", default = false, help = "fetch the URLs that the annotations give as paths" },
  },
  final_geometry = true,
  fields = {
    labels = {
      optional = true,
      collate = "concat",
      preview = { as = "boxes", format = "cxcywh", relative = true, column = 3, label = 2 },
    },
    boxes_8 = { optional = true, preview = CENTRED_BOXES },
    boxes_16 = { optional = true, preview = CENTRED_BOXES },
    boxes_32 = { optional = true, preview = CENTRED_BOXES },
  },
}

-- torchvision's detectors take lists, and scale the pictures themselves.
local IS_FOR_TORCHVISION = { faster_rcnn = true, mask_rcnn = true }
local TORCHVISION_FIELDS = {
  images = { collate = "list", preview = "image" },
  targets = { collate = "list", preview = { { as = "boxes", key = "boxes" }, { as = "masks", key = "masks" } } },
}
local YOLO_OPTIONS = { "size", "anchors", "mixup", "mosaic", "crop_all_sides" }
local drop_empty_boxes = T.SanitizeBoundingBoxes()

local GREY = 128 / 255
local STRIDES = { 8, 16, 32 }
local YAML_NAMES = { "data.yaml", "data.yml", "dataset.yaml", "dataset.yml" }

---@param path any
---@return boolean
local function is_yaml(path)
  return type(path) == "string" and select(2, stoker.files.split(path)):lower():find("%.ya?ml$") ~= nil
end

---The first of some paths that is in the root.
---@param root string
---@param names string[]
---@return string?
local function first_present(root, names)
  for _, name in ipairs(names) do
    if stoker.files.exists(join(root, name)) then
      return name
    end
  end
end

---Each tool has its own customary places for a split's images, and for the class names.
---@param options table
---@param split string
---@param given string?
---@return string source
---@return string[]|integer|string? classes
local function find_yolo(options, split, given)
  local root, classes = options.root, options.classes
  if not (classes or is_yaml(given)) then
    classes = first_present(root, YAML_NAMES) or first_present(root, { "obj.names", "classes.txt" })
    given = given or is_yaml(classes) and classes or nil
  end
  local usual = { "images/" .. split, is_yaml(classes) and classes or "data.yaml", split .. ".txt", split .. "/images" }
  return given or first_present(root, usual) or usual[1], classes
end

---@param options table
---@param split string
---@param given string? relative to the root
---@return stoker.Annotations
local function read(options, split, given)
  local root, format, classes = options.root, options.format, options.classes
  if format == "yolo" then
    given, classes = find_yolo(options, split, given)
  end
  local selection = { classes = type(classes) == "string" and join(root, classes) or classes }
  selection.bad_labels = options.bad_labels
  if format == "voc" then
    selection.split, selection.keep_difficult = split, options.keep_difficult
    return annotations.voc(join(root, given or ""), selection)
  end
  selection.allow_urls = options.allow_urls
  if format == "coco" then
    selection.folder, selection.keep_crowds = join(root, options.images or split .. "2017"), options.keep_crowds
    selection.masks = options.targets == "mask_rcnn"
    return annotations.coco(join(root, given or ("annotations/instances_" .. split .. "2017.json")), selection)
  end
  selection.root = root
  if format == "yolo" then
    selection.split, selection.require_labels = split, stoker.is_training(split)
    selection.long_rows, selection.kpt_shape = options.long_rows, options.kpt_shape
    return annotations.yolo(join(root, given or ""), selection)
  end
  return annotations.lines(join(root, given or (split .. "_annotation.txt")), selection)
end

---@param options table
---@param split string
function Detection:init(options, split)
  if is_yaml(options.root) and not stoker.files.is_folder(options.root) then
    local folder, name = stoker.files.split(options.root)
    options.root, options.annotations = folder, options.annotations or name
  end
  if not options.format and (is_yaml(options.annotations) or first_present(options.root, YAML_NAMES)) then
    options.format = "yolo"
  end
  assert(options.format, 'the option "format" is required, unless the root has a data.yaml')
  assert(options.format == "coco" or not options.images, "images is an option for COCO only")
  assert(options.format ~= "voc" or not options.allow_urls, "allow_urls is not an option for VOC, which lists no paths")
  assert(options.format ~= "coco" or not options.classes, "classes is not an option for COCO, whose file names them")
  assert(
    options.format == "yolo" or not (options.long_rows or options.kpt_shape),
    "long_rows and kpt_shape are for YOLO only"
  )
  assert(options.format == "coco" or options.targets ~= "mask_rcnn", "mask_rcnn needs the masks of a COCO file")
  if IS_FOR_TORCHVISION[options.targets] then
    for _, name in ipairs(YOLO_OPTIONS) do
      local is_unused = options[name] == self.accepts[name].default or name == "mixup" and options.mixup == 0
      assert(is_unused, name .. " is not an option for " .. options.targets .. ", whose pictures keep their size")
    end
    self.fields, self.final_geometry = TORCHVISION_FIELDS, false
  end
  local sources, sets = type(options.annotations) == "table" and options.annotations or { options.annotations }, {}
  for i = 1, math.max(#sources, 1) do
    sets[i] = function()
      return read(options, split, sources[i])
    end
  end
  self.objects = annotations.concat(sets)
  self.options, self.classes, self.decoding = options, self.objects.classes, { exif = options.exif }
  self.augmenting = options.augment or (options.augment == nil and stoker.is_training(split))
  assert(options.targets ~= "grids" or options.size % 32 == 0, "size must be a multiple of 32 for grid targets")
end

---@return integer
function Detection:size()
  return #self.objects.paths
end

---@param i integer
---@return integer width, integer height
function Detection:image_size(i)
  return stoker.image.size(self.objects.paths[i], self.decoding)
end

---@param i integer
---@return string
function Detection:will_read(i)
  return self.objects.paths[i]
end

---@param image any
---@param boxes stoker.Boxes
---@return any image
---@return stoker.Boxes
local function maybe_flip(image, boxes)
  if random.chance(0.5) then
    return image:hflip(), boxes:hflip()
  end
  return image, boxes
end

---Sample `i` as a float square, randomly changed.
---@param i integer
---@param size integer
---@return any image
---@return stoker.Boxes
function Detection:augmented(i, size)
  if self.options.mosaic then
    local tiles = {}
    for position, turn in ipairs(random.permutation(4)) do
      local image, boxes =
        annotations.load(self.objects, turn == 1 and i or random.integer(1, self:size()), self.decoding)
      tiles[position] = { image = image, boxes = boxes }
    end
    local image, boxes = maybe_flip(geometry.mosaic(tiles, size))
    return image:float(), boxes
  end
  local image, boxes = maybe_flip(annotations.load(self.objects, i, self.decoding))
  if random.chance(0.5) then
    image, boxes = geometry.crop_around(image, boxes, { all_sides = self.options.crop_all_sides })
  end
  if random.chance(0.5) then
    image, boxes = geometry.shift_around(image, boxes)
  end
  image, boxes = geometry.letterbox(image:float(), boxes, size, GREY)
  return image, boxes
end

---Adds the labels to a sample, in the form that was asked for.
---@param sample table
---@param boxes stoker.Boxes with classes and weights
---@param size integer
function Detection:label(sample, boxes, size)
  local options = self.options
  if options.targets == "grids" then
    local grids, lists = stoker.targets.yolo(boxes, { classes = #self.classes, anchors = options.anchors })
    for level, stride in ipairs(STRIDES) do
      sample["grid_" .. stride], sample["boxes_" .. stride] = grids[level], lists[level]
    end
    return
  end
  local rows = boxes:totable()
  for i, box in ipairs(rows) do
    local x1, y1, x2, y2, class, weight = unpack(box)
    class = class - 1 + options.label_base
    rows[i] = options.targets == "boxes" and { x1, y1, x2, y2, class, weight }
      or { 0, class, (x1 + x2) / 2 / size, (y1 + y2) / 2 / size, (x2 - x1) / size, (y2 - y1) / size }
  end
  if options.targets == "boxes" then
    sample.boxes = stoker.boxes(rows, size, size, { columns = 6 })
  else
    sample.labels = stoker.tensor.from(rows):view(#rows, 6)
  end
end

---Sample `i` as torchvision's R-CNNs take it. They refuse a box without area, and their class 0 is the background.
---@param i integer
---@return table
function Detection:for_torchvision(i)
  local objects, corners, labels, crowds = self.objects, {}, {}, {}
  local image, boxes, masks = annotations.load(objects, i, self.decoding)
  for k, box in ipairs(boxes:clip():totable()) do
    corners[k], labels[k] = { unpack(box, 1, 4) }, box[5]
    crowds[k] = objects.crowds and objects.crowds[objects.spans[i][1] + k - 1]
  end
  return drop_empty_boxes({
    images = image,
    targets = {
      boxes = stoker.boxes(corners, image:width(), image:height()),
      labels = stoker.tensor.from(labels, "int64"),
      masks = masks,
      iscrowd = objects.crowds and stoker.tensor.from(crowds, "int64"),
      image_id = objects.ids and objects.ids[i] or i,
    },
  })
end

---@return stoker.Transform?
function Detection:preprocess()
  if IS_FOR_TORCHVISION[self.options.targets] then
    return self.augmenting and T.Compose({ T.RandomHorizontalFlip(), T.ToTensor() }) or T.ToTensor()
  end
end

---@param i integer
---@param ctx table
---@return table
function Detection:get(i, ctx)
  if IS_FOR_TORCHVISION[self.options.targets] then
    assert(not ctx.size, "the loader's multiscale and buckets do not apply to pictures that keep their size")
    return self:for_torchvision(i)
  end
  local size, sample = ctx.size or self.options.size, {}
  assert(type(size) == "number", "this recipe's input is square, so it takes multiscale but not buckets")
  local image, boxes, placement
  if self.augmenting then
    image, boxes = self:augmented(i, size)
  else
    image, boxes = annotations.load(self.objects, i, self.decoding)
    image, boxes, placement = geometry.letterbox(image:float(), boxes, size, GREY)
    sample.letterbox = stoker.tensor.from({ placement.scale, placement.x, placement.y })
  end
  if self.augmenting and random.chance(self.options.mixup) then
    local other_image, other_boxes = self:augmented(random.integer(1, self:size()), size)
    image, boxes = geometry.mixup(image, boxes, other_image, other_boxes, random.beta(1.5, 1.5))
  else
    boxes = geometry.weigh(boxes, 1)
  end
  sample.images = image
  self:label(sample, boxes, size)
  return sample
end

---Numbers each YOLOv5 label with its sample's position in the batch, which only the batch knows.
---@param batch table
---@param info table
function Detection:finish(batch, info)
  local row = 0
  for position, extent in ipairs(batch.labels and info.sizes.labels or {}) do
    batch.labels:narrow(1, row + 1, extent[1]):select(2, 1):fill(position - 1 + self.options.label_base)
    row = row + extent[1]
  end
end

return Detection
