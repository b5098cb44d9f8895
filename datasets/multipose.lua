-- Every person in a picture, with depths, from a mix of 2-D and 3-D data, as SMAP trains on it.

local stoker = require("stoker")
local annotations, geometry, random, targets = stoker.annotations, stoker.geometry, stoker.random, stoker.targets
local floor, join, uniform = math.floor, stoker.files.resolve, stoker.random.uniform

local Multipose = {
  accepts = {
    root = { type = "path", required = true, help = "the folder that the other paths are relative to" },
    annotations = { type = "path|table", default = {}, help = "MIX files: the 3-D ones, or the one to test on" },
    coco = { type = "path", help = "training: COCO as a MIX file" },
    coco_keypoints = { type = "path", help = "training: COCO's own keypoints file, to convert" },
    folders = { type = "table", default = {}, help = "the image folder of each source, if it is not root" },
    validation = { type = "boolean", help = "take the records marked isValidation; by default, outside training" },
    use_augmentation = { type = "boolean", help = "rotate, zoom, jitter and flip; by default, in training" },
    with_mds = { type = "boolean", default = false, help = "only visible limbs on the coarse levels" },
    unrotated_center = { type = "boolean", default = false, help = "centre as the original loader did" },
    with_joints = { type = "boolean", default = false, help = "also yield the keypoints" },
    exif = { type = "boolean", default = true, help = "turn photographs upright; false if labelled as stored" },
    bad_labels = { one_of = { "raise", "skip" }, default = "raise", help = "skip leaves their samples out" },
    allow_urls = { type = "boolean", default = false, help = "fetch the URLs that the annotations give as paths" },
  },
  final_geometry = true,
  fields = {
    images = { preview = { order = "bgr" } },
    joints = { optional = true, preview = { edges = stoker.skeletons.mix.limbs } },
    labels = {
      optional = true,
      preview = {
        { as = "heatmaps", select = { 1, { 1, 15 } }, title = "heatmaps" },
        { as = "limbs", select = { 1, { 16, 57 } }, step = 3, title = "limbs" },
      },
    },
  },
}

local WIDTH, HEIGHT, STRIDE, GREY = 832, 512, 4, 128
local MEAN, STD = { 0.406, 0.456, 0.485 }, { 0.225, 0.224, 0.229 } -- Blue, green, red.
local KERNEL_SIZES, LIMB_HALF_WIDTHS = { 15, 11, 9, 7, 5 }, { 3, 2, 1, 1, 1 }
local SKELETON, PELVIS, MOST_PEOPLE = stoker.skeletons.mix, 3, 20
local VISIBILITY, DEPTH, FOCAL_LENGTH = 3, 4, 8 -- Columns of a joint.
local HALF = 0.5 -- The published recipe has pixel centres at whole numbers.

---@param options table
---@param split string
function Multipose:init(options, split)
  self.options, self.training, self.skeleton = options, stoker.is_training(split), SKELETON
  self.augmenting = options.use_augmentation or (options.use_augmentation == nil and self.training)
  self.decoding = { exif = options.exif }
  local root, sets = options.root, {}
  local validation = options.validation or (options.validation == nil and not self.training)
  local selection = { folders = { COCO = root, MUCO = root, CMUP = root, H36M = root }, validation = validation }
  selection.bad_labels, selection.allow_urls = options.bad_labels, options.allow_urls
  for source, folder in pairs(options.folders) do
    selection.folders[tostring(source):upper()] = join(root, folder)
  end
  local function reader(read, file, settings)
    return function()
      return read(join(root, file), settings)
    end
  end
  for _, file in ipairs(type(options.annotations) == "table" and options.annotations or { options.annotations }) do
    table.insert(sets, 1, reader(annotations.mix, file, selection))
  end
  if self.training and options.coco then
    table.insert(sets, reader(annotations.mix, options.coco, selection))
  end
  if self.training and options.coco_keypoints then
    local conversion =
      { folder = selection.folders.COCO, bad_labels = options.bad_labels, allow_urls = options.allow_urls }
    table.insert(sets, reader(annotations.mix_from_coco, options.coco_keypoints, conversion))
  end
  assert(#sets > 0, 'no annotation file was given: set the option "annotations"')
  self.scenes = annotations.concat(sets)
  assert(#self.scenes.paths > 0, "no annotated image has isValidation " .. (validation and "other than 0" or "0"))
end

---@return integer
function Multipose:size()
  return #self.scenes.paths
end

---@param i integer
---@return integer width, integer height
function Multipose:image_size(i)
  return stoker.image.size(self.scenes.paths[i], self.decoding)
end

---@param i integer
---@return string
function Multipose:will_read(i)
  return self.scenes.paths[i]
end

---@param x number
---@return integer
local function truncate(x)
  return (math.modf(x))
end

---Halves go to the even neighbour. No side is less than a pixel.
---@param x number
---@return integer
local function round_side(x)
  return math.max(x % 2 == 0.5 and floor(x) or floor(x + 0.5), 1)
end

---Turns a picture on a canvas that holds all of it.
---@param image any
---@param joints stoker.Keypoints
---@param angle number
---@return any image
---@return stoker.Keypoints
local function rotate(image, joints, angle)
  local cosine, sine = math.abs(math.cos(math.rad(angle))), math.abs(math.sin(math.rad(angle)))
  local width = math.max(floor(image:width() * cosine + image:height() * sine), 1)
  local height = math.max(floor(image:width() * sine + image:height() * cosine), 1)
  local middle = { floor(image:width() / 2) + HALF, floor(image:height() / 2) + HALF }
  local matrix = geometry.affine({ from = middle, to = { width / 2 + HALF, height / 2 + HALF }, angle = angle })
  return image:warp(matrix, width, height, { filter = "opencv_bicubic", fill = GREY }),
    joints:warp(matrix, width, height)
end

---Scales a picture and moves its pixel `centre` to the middle of the network's input, give or take `jitter`.
---@param image any
---@param joints stoker.Keypoints
---@param scale number
---@param centre integer[]
---@param jitter number
---@return any image
---@return stoker.Keypoints
local function fit(image, joints, scale, centre, jitter)
  local x = WIDTH / 2 - truncate(scale * centre[1] + truncate(uniform(-jitter, jitter)))
  local y = HEIGHT / 2 - truncate(scale * centre[2] + truncate(uniform(-jitter, jitter)))
  local width, height = round_side(scale * image:width()), round_side(scale * image:height())
  image = image:resize(width, height, "opencv_bilinear", { 0, 0, width / scale, height / scale })
  joints =
    joints:warp(geometry.affine({ from = { HALF, HALF }, to = { x + HALF, y + HALF }, scale = scale }), WIDTH, HEIGHT)
  return geometry.place(image, x, y, WIDTH, HEIGHT, GREY), geometry.hide_outside(joints, "pixel")
end

---@param joints stoker.Keypoints
---@param with_mds boolean
---@return stoker.Target
local function draw_labels(joints, with_mds)
  local levels = {}
  for level, half_width in ipairs(LIMB_HALF_WIDTHS) do
    levels[level] = targets.concat({
      targets.heatmaps(joints, { size = KERNEL_SIZES[level], stride = STRIDE, peak = 255 }),
      targets.limb_fields(joints, {
        limbs = SKELETON.limbs,
        half_width = half_width,
        stride = STRIDE,
        magnitude = 127,
        depth = true,
        min_visibility = with_mds and half_width > 1 and 2 or 1,
      }),
    })
  end
  return targets.stack(levels)
end

---Which maps the loss may use: 15 heatmaps, the x and y of 14 limbs, and then their depths.
---@param from_coco boolean COCO has no head, so no limb to it, and no depths
---@return stoker.Tensor
local function valid_maps(from_coco)
  local valids = stoker.tensor.zeros("float32", 57, 1):fill(1)
  for _, span in ipairs(from_coco and { { 2, 2 }, { 16, 17 }, { 44, 57 } } or {}) do
    valids[{ span }]:fill(0)
  end
  return valids
end

---The row and column of each pelvis, and its depth as a network of any focal length sees it; farthest first.
---@param people number[][][]
---@param scale number
---@return stoker.Tensor
local function root_depths(people, scale)
  local rows = {}
  for person = 1, math.min(#people, MOST_PEOPLE) do
    local root = people[person][PELVIS]
    if root[VISIBILITY] >= 1 then
      local depth = root[DEPTH] == 0 and 0 or root[DEPTH] / (root[FOCAL_LENGTH] * scale)
      rows[person] = { (root[2] - HALF) / STRIDE, (root[1] - HALF) / STRIDE, depth }
    end
  end
  local sorted = {}
  for person = 1, MOST_PEOPLE do
    local row, at = rows[person] or { 0, 0, 0 }, person
    while at > 1 and sorted[at - 1][3] < row[3] do
      at = at - 1
    end
    table.insert(sorted, at, row)
  end
  return stoker.tensor.from(sorted)
end

---The joints in the file's own columns and coordinates, padded with zeros.
---@param people number[][][]
---@return stoker.Tensor
local function padded_bodies(people)
  local bodies = stoker.tensor.zeros("float32", MOST_PEOPLE, #SKELETON.names, 11)
  for person = 1, math.min(#people, MOST_PEOPLE) do
    for _, joint in ipairs(people[person]) do
      joint[1], joint[2], joint[3], joint[4] = joint[1] - HALF, joint[2] - HALF, joint[DEPTH], joint[VISIBILITY]
    end
    bodies[person]:copy(people[person])
  end
  return bodies
end

---@param i integer
---@return table
function Multipose:get(i)
  local original, joints = annotations.load(self.scenes, i, self.decoding)
  local image, from_coco, augmenting = original, self.scenes.sources[i] == "COCO", self.augmenting
  if augmenting then
    image, joints = rotate(image, joints, uniform(-10, 10))
  end
  local zoom = augmenting and from_coco and uniform(0.8, 1.1) or 1
  local scale = math.min(WIDTH / image:width(), HEIGHT / image:height()) * zoom
  local centred = self.options.unrotated_center and original or image
  local centre = { floor(centred:width() / 2), floor(centred:height() / 2) }
  image, joints = fit(image, joints, scale, centre, augmenting and 40 or 0)
  if augmenting and random.chance(0.5) then
    image, joints = image:hflip(), geometry.hide_outside(joints:hflip(), "pixel")
  end

  local sample = { images = image:select({ 3, 2, 1 }):float():normalize(MEAN, STD) }
  sample.joints = self.options.with_joints and joints or nil
  if self.training then
    sample.valids, sample.labels = valid_maps(from_coco), draw_labels(joints, self.options.with_mds)
    sample.rdepth = root_depths(joints:totable(), scale)
  else
    sample.bodys, sample.scales = padded_bodies(joints:totable()), scale
    sample.paths = stoker.files.redact(self.scenes.paths[i])
    sample.original_sizes = stoker.tensor.from({ original:width(), original:height() }, "int64")
    sample.network_sizes = stoker.tensor.from({ WIDTH, HEIGHT }, "int64")
  end
  return sample
end

return Multipose
