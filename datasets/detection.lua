-- Objects with boxes, from VOC, COCO, YOLO or one-line-per-image annotations, as YOLO trains on them.

local stoker = require("stoker")
local annotations, geometry, random = stoker.annotations, stoker.geometry, stoker.random
local join = stoker.files.join

local CENTRED_BOXES = { as = "boxes", format = "cxcywh" }

local Detection = {
  accepts = {
    root = { type = "path", required = true, help = "the folder that the other paths are relative to" },
    format = { one_of = { "voc", "coco", "yolo", "lines" }, required = true, help = "the annotation format" },
    annotations = { type = "path|table", help = "the annotations, or several to join, if not in the customary place" },
    images = { type = "path", help = "COCO: the image folder, if it is not in its customary place" },
    classes = { type = "table|integer|path", help = "the class names, their count, or a file of them" },
    size = { type = "integer", default = 416, min = 1, help = "the side of the input, without multiscale" },
    targets = { one_of = { "grids", "boxes", "yolov5" }, default = "grids", help = "the form of the labels" },
    anchors = { type = "table", help = "for each of the three grids, a list of { width, height }" },
    augment = { type = "boolean", help = "flip, crop, shift and mix; by default, in training" },
    mixup = { type = "number", default = 0.5, min = 0, max = 1, help = "the chance of blending two images" },
    mosaic = { type = "boolean", default = false, help = "tile four images, in place of crop, shift and letterbox" },
    crop_all_sides = { type = "boolean", default = true, help = "false spares the right and bottom, as the original" },
    keep_difficult = { type = "boolean", default = false, help = "VOC: keep objects marked difficult" },
    keep_crowds = { type = "boolean", default = true, help = "COCO: keep the boxes of crowds" },
    label_base = { one_of = { 0, 1 }, default = 1, help = "the number of the first class" },
  },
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

local GREY = 128 / 255
local STRIDES = { 8, 16, 32 }

---@param options table
---@param split string
---@param given string? relative to the root
---@return stoker.Annotations
local function read(options, split, given)
  local root, format = options.root, options.format
  local classes = type(options.classes) == "string" and join(root, options.classes) or options.classes
  if format == "voc" then
    local selection = { split = split, classes = classes, keep_difficult = options.keep_difficult }
    return annotations.voc(join(root, given or ""), selection)
  elseif format == "coco" then
    local selection = { folder = join(root, options.images or split .. "2017"), keep_crowds = options.keep_crowds }
    return annotations.coco(join(root, given or ("annotations/instances_" .. split .. "2017.json")), selection)
  elseif format == "yolo" then
    local selection = { classes = classes, root = root, require_labels = stoker.is_training(split) }
    return annotations.yolo(join(root, given or ("images/" .. split)), selection)
  end
  return annotations.lines(join(root, given or (split .. "_annotation.txt")), { classes = classes, root = root })
end

---@param options table
---@param split string
function Detection:init(options, split)
  assert(options.format == "coco" or not options.images, "images is an option for COCO only")
  assert(options.format ~= "coco" or not options.classes, "classes is not an option for COCO, whose file names them")
  local sources, sets = type(options.annotations) == "table" and options.annotations or { options.annotations }, {}
  for i = 1, math.max(#sources, 1) do
    sets[i] = read(options, split, sources[i])
  end
  self.objects = annotations.concat(sets)
  self.options, self.classes = options, self.objects.classes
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
  return stoker.image.size(self.objects.paths[i])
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
      local image, boxes = annotations.load(self.objects, turn == 1 and i or random.integer(1, self:size()))
      tiles[position] = { image = image, boxes = boxes }
    end
    local image, boxes = maybe_flip(geometry.mosaic(tiles, size))
    return image:float(), boxes
  end
  local image, boxes = maybe_flip(annotations.load(self.objects, i))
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

---@param i integer
---@param ctx table
---@return table
function Detection:get(i, ctx)
  local size, sample = ctx.size or self.options.size, {}
  local image, boxes, placement
  if self.augmenting then
    image, boxes = self:augmented(i, size)
  else
    image, boxes = annotations.load(self.objects, i)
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
