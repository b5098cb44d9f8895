-- One person in each sample, from COCO keypoints or MPII, as MSPN trains on them.

local stoker = require("stoker")
local annotations, geometry, random, targets = stoker.annotations, stoker.geometry, stoker.random, stoker.targets
local join, uniform = stoker.files.resolve, stoker.random.uniform

local Pose = {
  accepts = {
    root = { type = "path", required = true, help = "the folder that the other paths are relative to" },
    format = { one_of = { "coco", "mpii" }, default = "coco", help = "the annotation format and its recipe" },
    annotations = { type = "path", help = "the JSON file, if it is not in its customary place" },
    images = { type = "path", help = "the image folder, if it is not in its customary place" },
    detections = { type = "path", help = "COCO evaluation: a detector's boxes, in place of the true ones" },
    exclude = { type = "table", help = "COCO: ids of images to leave out" },
    upper_body_chance = { type = "number", default = 0.6915, min = 0, max = 1, help = "of the upper half-body" },
    with_joints = { type = "boolean", default = false, help = "also yield the keypoints" },
    exif = { type = "boolean", default = true, help = "turn photographs upright; false if labelled as stored" },
    bad_labels = { one_of = { "raise", "skip" }, default = "raise", help = "skip leaves their samples out" },
    allow_urls = { type = "boolean", default = false, help = "fetch the URLs that the annotations give as paths" },
  },
  final_geometry = true,
  fields = {
    images = { preview = { order = "bgr" } },
    labels = { optional = true, preview = { as = "heatmaps", select = { 3 } } },
  },
}

local MEAN, STD = { 0.406, 0.456, 0.485 }, { 0.225, 0.224, 0.229 } -- Blue, green, red.
local KERNEL_SIZES = { 15, 11, 9, 7, 5 }
local PIXELS_PER_SCALE = 200
local HALF = 0.5 -- The published recipe has pixel centres at whole numbers.

-- Growths are across and down. A list of two numbers is a range to draw from.
local RECIPES = {
  coco = {
    width = 192,
    height = 256,
    training_growth = { { 1.05, 1.05 * 1.6 }, { 1.05, 1.05 * 1.8 } },
    evaluation_growth = { 1.09, 1.135 },
    half_body = { more_than = 3, chance = 0.3, growth = { { 1, 1.6 }, { 1, 1.8 } } },
    zoom = { 0.8 * 0.75, 0.8 * 1.25 },
    angle = { -45, 45 },
  },
  mpii = {
    width = 256,
    height = 256,
    training_growth = { 1.25, 1.25 },
    evaluation_growth = { 1.25, 1.25 },
    half_body = { more_than = 8, chance = 0.5, growth = { { 1, 1.6 }, { 1, 1.6 } } },
    zoom = { 0.75, 1.25 },
    angle = { -60, 60 },
  },
}

---@param amount number|number[]
---@return number
local function draw(amount)
  return type(amount) == "table" and uniform(amount[1], amount[2]) or amount --[[@as number]]
end

---@param options table
---@param split string
---@param training boolean
---@return stoker.Annotations
local function read_people(options, split, training)
  local root, selection = options.root, { bad_labels = options.bad_labels, allow_urls = options.allow_urls }
  if options.format == "mpii" then
    assert(not (options.detections or options.exclude), "detections and exclude are options for COCO only")
    local file = join(root, options.annotations or ("annot/" .. split .. ".json"))
    selection.folder, selection.require_joints = join(root, options.images or "images"), training
    return annotations.mpii(file, selection)
  end
  local file = join(root, options.annotations or ("annotations/person_keypoints_" .. split .. "2014.json"))
  selection.exclude = options.exclude
  function selection.folder(name)
    return join(root, options.images or (name:find("val") and "val2014" or "train2014"))
  end
  if options.detections and not training then
    return annotations.coco_detections(join(root, options.detections), file, selection)
  end
  return annotations.coco_people(file, selection)
end

---@param options table
---@param split string
function Pose:init(options, split)
  self.options, self.recipe, self.training = options, RECIPES[options.format], stoker.is_training(split)
  self.people = read_people(options, split, self.training)
  self.skeleton, self.decoding = self.people.skeleton, { exif = options.exif }
end

---@return integer
function Pose:size()
  return #self.people.paths
end

---One picture has several samples, so the paths alone do not tell them apart.
---@return table
function Pose:fingerprint()
  return { self.people.paths, self.people.regions }
end

---@param i integer
---@return integer width, integer height
function Pose:image_size(i)
  return stoker.image.size(self.people.paths[i], self.decoding)
end

---@param i integer
---@return string
function Pose:will_read(i)
  return self.people.paths[i]
end

---@param region stoker.Region
---@param growth table
---@return stoker.Region
function Pose:grow(region, growth)
  return geometry.grow(region, draw(growth[1]), draw(growth[2]), self.recipe.width / self.recipe.height)
end

---An image and its joints, warped so that `region` fills the network's input.
---@param image any
---@param joints stoker.Keypoints
---@param region stoker.Region
---@param angle number anticlockwise
---@param mirror boolean
---@return any image
---@return stoker.Keypoints
function Pose:frame(image, joints, region, angle, mirror)
  local width, height = self.recipe.width, self.recipe.height
  local matrix = geometry.affine({
    from = { region.x, region.y },
    to = { width / 2 + HALF, height / 2 + HALF },
    scale = width / region.width,
    angle = -angle,
    mirror = mirror,
  })
  image = image:warp(matrix, width, height, { filter = "opencv_bilinear", fill = 0 })
  return image:select({ 3, 2, 1 }):float():normalize(MEAN, STD),
    geometry.hide_outside(joints:warp(matrix, width, height))
end

---@param i integer
---@return table sample
---@return stoker.Keypoints
function Pose:training_sample(i)
  local recipe, image, joints = self.recipe, annotations.load(self.people, i, self.decoding)
  local region = self:grow(annotations.region(self.people, i), recipe.training_growth)
  local half = geometry.half_body(joints, {
    upper = self.skeleton.upper,
    more_than = recipe.half_body.more_than,
    chance = recipe.half_body.chance,
    upper_chance = self.options.upper_body_chance,
  })
  region = half and self:grow(half, recipe.half_body.growth) or region
  local zoom, angle = draw(recipe.zoom), random.chance(0.5) and draw(recipe.angle) or 0
  image, joints = self:frame(image, joints, geometry.grow(region, zoom, zoom), angle, random.chance(0.5))

  local levels = {}
  for level, size in ipairs(KERNEL_SIZES) do
    levels[level] = targets.heatmaps(joints, { size = size, stride = 4, peak = 255 })
  end
  return { images = image, valids = joints:tensor():narrow(2, 3, 1), labels = targets.stack(levels) }, joints
end

---@param i integer
---@return table sample
---@return stoker.Keypoints
function Pose:evaluation_sample(i)
  local people, image, joints = self.people, annotations.load(self.people, i, self.decoding)
  local region, id = self:grow(annotations.region(people, i), self.recipe.evaluation_growth), people.ids[i]
  image, joints = self:frame(image, joints, region, 0, false)
  local sample = {
    images = image,
    scores = stoker.tensor.from(people.scores and people.scores[i] or 1),
    centers = stoker.tensor.from({ region.x - HALF, region.y - HALF }),
    scales = stoker.tensor.from({ region.width / PIXELS_PER_SCALE, region.height / PIXELS_PER_SCALE }),
    image_ids = type(id) == "number" and stoker.tensor.from(id, "int64") or id,
  }
  return sample, joints
end

---@param i integer
---@return table
function Pose:get(i)
  local make = self.training and self.training_sample or self.evaluation_sample
  local sample, joints = make(self, i)
  sample.joints = self.options.with_joints and joints or nil
  return sample
end

return Pose
