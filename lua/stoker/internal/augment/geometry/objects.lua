-- Augmenting an image together with its boxes, as YOLO detectors do.

local boxes_module = require("stoker.internal.values.coordinates.boxes")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local masks_module = require("stoker.internal.values.mask.set")
local placing = require("stoker.internal.augment.geometry.placing")
local random = require("stoker.internal.base.random")
local schema = require("stoker.internal.base.schema")
local sizes = require("stoker.internal.augment.sizes")

local objects = {}

local FILTER = "opencv_bilinear"
local floor, max, min = math.floor, math.max, math.min

---@param image any
---@param boxes any
---@param what string
---@return integer width
---@return integer height
local function shared_size(image, boxes, what)
  local width, height = placing.size_of(image, what .. ": the image")
  if not boxes_module.is(boxes) then
    check.fail(boxes, what .. ": the boxes", "a stoker.boxes")
  elseif boxes:width() ~= width or boxes:height() ~= height then
    errors.raise("%s: the image is %dx%d, but has %s", what, width, height, tostring(boxes))
  end
  return width, height
end

---The smallest rectangle around all the boxes.
---@param boxes stoker.Boxes
---@return number, number, number, number
local function hull(boxes)
  local left, top, right, bottom = math.huge, math.huge, -math.huge, -math.huge
  for _, box in ipairs(boxes:totable()) do
    left, top, right, bottom = min(left, box[1]), min(top, box[2]), max(right, box[3]), max(bottom, box[4])
  end
  return left, top, right, bottom
end

---A random stretch of pixels, at least one long, from before `low` to after `high`.
---@param low number
---@param high number
---@param side integer
---@return integer first
---@return integer length
local function span_around(low, high, side)
  local first = min(max(floor(random.uniform(0, low)), 0), side - 1)
  return first, min(max(floor(random.uniform(high, side)), first + 1), side) - first
end

---A random crop that keeps every box.
---@param image any
---@param boxes stoker.Boxes
---@param options { all_sides: boolean? }? false leaves the right and the bottom alone
---@return any image
---@return stoker.Boxes
function objects.crop_around(image, boxes, options)
  local width, height = shared_size(image, boxes, "geometry.crop_around")
  options = schema.apply(options, { all_sides = { type = "boolean", default = true } }, "geometry.crop_around")
  if boxes:count() == 0 then
    return image, boxes
  end
  local left, top, right, bottom = hull(boxes)
  local x, kept_width = span_around(left, options.all_sides and right or width, width)
  local y, kept_height = span_around(top, options.all_sides and bottom or height, height)
  return image:crop(x, y, kept_width, kept_height), boxes:crop(x, y, kept_width, kept_height)
end

---A random shift by a real amount that keeps every box. Uncovered pixels are black.
---@param image any
---@param boxes stoker.Boxes
---@return any image
---@return stoker.Boxes
function objects.shift_around(image, boxes)
  local width, height = shared_size(image, boxes, "geometry.shift_around")
  if boxes:count() == 0 then
    return image, boxes
  end
  local left, top, right, bottom = hull(boxes)
  local x, y = random.uniform(1 - left, width - right - 1), random.uniform(1 - top, height - bottom - 1)
  -- Whole pixels and then the fraction: resampling along the axes costs far less than a general warp.
  local placed = placing.place(image, floor(x) + 1, floor(y) + 1, width + 1, height + 1, 0)
  return placed:resize(width, height, FILTER, { 1 - x % 1, 1 - y % 1, width, height }),
    boxes:warp({ 1, 0, x, 0, 1, y }, width, height)
end

---Fits an image in the middle of a square, keeping its shape.
---@param image any
---@param boxes stoker.Boxes
---@param size integer
---@param fill number|number[]? in the image's own units; 0 by default
---@return any image
---@return stoker.Boxes
---@return { scale: number, x: integer, y: integer } placement a point p lands at scale * p + (x, y)
function objects.letterbox(image, boxes, size, fill)
  local width, height = shared_size(image, boxes, "geometry.letterbox")
  check.integer(size, "geometry.letterbox: the size", 1)
  local new_width, new_height = sizes.fitted(width, height, size, size)
  local scale, x, y = size / max(width, height), floor((size - new_width) / 2), floor((size - new_height) / 2)
  return placing.place(image:resize(new_width, new_height, FILTER), x, y, size, size, fill),
    boxes:warp({ scale, 0, x, 0, scale, y }, size, size),
    { scale = scale, x = x, y = y }
end

---Boxes with one more column, which holds `weight`.
---@param boxes stoker.Boxes
---@param weight number
---@return stoker.Boxes
function objects.weigh(boxes, weight)
  shared_size(boxes, boxes, "geometry.weigh")
  check.number(weight, "geometry.weigh: the weight")
  local rows = boxes:totable()
  for _, row in ipairs(rows) do
    row[#row + 1] = weight
  end
  return boxes_module(rows, boxes:width(), boxes:height(), { columns = boxes._shape[2] + 1 })
end

---Blends two images of one size. The boxes of both follow, each with its image's share in a new column.
---@param image any
---@param boxes stoker.Boxes
---@param other_image any
---@param other_boxes stoker.Boxes
---@param share number of the first image
---@return any image
---@return stoker.Boxes
function objects.mixup(image, boxes, other_image, other_boxes, share)
  shared_size(image, boxes, "geometry.mixup")
  shared_size(other_image, other_boxes, "geometry.mixup")
  check.number(share, "geometry.mixup: the share", 0, 1)
  return image:blend(other_image, 1 - share),
    boxes_module.concat({ objects.weigh(boxes, share), objects.weigh(other_boxes, 1 - share) })
end

local MOSAIC_FILL = 114

---@alias stoker.MosaicTile { image: any, boxes: stoker.Boxes, masks: stoker.Masks? }

---A mosaic drops boxes, so whatever else a tile has for each object must go through it too.
---@param tile stoker.MosaicTile
---@param has_masks boolean
local function check_followers(tile, has_masks)
  local masks, boxes = tile.masks, tile.boxes
  if tile.labels ~= nil or tile.keypoints ~= nil then ---@diagnostic disable-line: undefined-field
    errors.raise("geometry.mosaic: a tile's labels or keypoints would be left behind; put labels in the boxes' columns")
  elseif has_masks ~= (masks ~= nil) or masks and not masks_module.is(masks) then
    errors.raise("geometry.mosaic: either every tile's masks are a stoker.masks, or no tile has any")
  elseif masks then
    shared_size(masks, boxes, "geometry.mosaic")
    if masks:count() ~= boxes:count() then
      errors.raise("geometry.mosaic: a tile has %d masks for %d boxes", masks:count(), boxes:count())
    end
  end
end

---Four images on a canvas of twice `size`, each with a corner on one random point.
---@param tiles stoker.MosaicTile[]
---@param size integer
---@return any image
---@return stoker.Boxes
---@return stoker.Masks?
local function lay_out(tiles, size)
  local meet_x, meet_y = floor(random.uniform(size / 2, 3 * size / 2)), floor(random.uniform(size / 2, 3 * size / 2))
  local canvas, placed, placed_masks = nil, {}, {}
  for i, tile in ipairs(tiles) do
    local width, height =
      shared_size(check.type(tile, "geometry.mosaic: a tile", "table").image, tile.boxes, "geometry.mosaic")
    check_followers(tile, tiles[1].masks ~= nil)
    local longest = max(width, height)
    width, height = math.ceil(size * width / longest), math.ceil(size * height / longest)
    local x, y = i % 2 == 1 and meet_x - width or meet_x, i <= 2 and meet_y - height or meet_y
    local image = tile.image:resize(width, height, FILTER)
    canvas = canvas and canvas:paste(image, x, y) or placing.place(image, x, y, 2 * size, 2 * size, MOSAIC_FILL)
    placed[i] = placing.place(tile.boxes:resize(width, height), x, y, 2 * size, 2 * size)
    if tile.masks then
      placed_masks[i] = placing.place(tile.masks:resize(width, height), x, y, 2 * size, 2 * size)
    end
  end
  return canvas, boxes_module.concat(placed):clip(), placed_masks[1] and masks_module.concat(placed_masks)
end

---YOLOv5's mosaic of four uint8 images, randomly zoomed and shifted into a square.
---@param tiles stoker.MosaicTile[] upper left, upper right, lower left, lower right
---@param size integer
---@return any image
---@return stoker.Boxes those of which enough is left
---@return stoker.Masks? masks theirs, if the tiles have masks
function objects.mosaic(tiles, size)
  check.integer(#check.type(tiles, "geometry.mosaic: the tiles", "table"), "geometry.mosaic: the number of tiles", 4, 4)
  local canvas, boxes, masks = lay_out(tiles, check.integer(size, "geometry.mosaic: the size", 1))
  local zoom, before = random.uniform(0.5, 1.5), boxes:totable()
  local centre = { random.uniform(0.4, 0.6) * size, random.uniform(0.4, 0.6) * size }
  local matrix = placing.affine({ from = { size, size }, to = centre, scale = zoom })
  local is_kept = {}
  local kept = boxes:warp(matrix, size, size):clip():filter(function(box, i)
    local width, height = box[3] - box[1], box[4] - box[2]
    local whole = zoom ^ 2 * (before[i][3] - before[i][1]) * (before[i][4] - before[i][2])
    is_kept[i] = min(width, height) > 2
      and max(width, height) < 100 * min(width, height)
      and width * height > 0.1 * whole
    return is_kept[i]
  end)
  local image = canvas:warp(matrix, size, size, { filter = FILTER, fill = MOSAIC_FILL })
  if not masks then
    return image, kept
  end
  return image, kept, masks:warp(matrix, size, size):filter(function(_, i)
    return is_kept[i]
  end)
end

return objects
