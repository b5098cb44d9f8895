-- The functions and methods that make and change values, with their defaults and with every option.

local ffi = require("ffi")
local files = require("spec.support.files")
local stoker = require("stoker")

local image, random, targets, tensor = stoker.image, stoker.random, stoker.targets, stoker.tensor

local folder = ...
local PICTURE = folder .. "/inputs/photos/train/cat/b.png"
local GLASS = folder .. "/inputs/glass/train/Images/"

local cases = {}

local function values()
  return setmetatable({ folder = folder }, { __index = dofile(folder .. "/scripts/spatial.lua") }):values(1)
end

local function corner(value)
  return value:crop(10, 12, 8, 6)
end

local function glass_file(suffix)
  return GLASS .. stoker.lists.paths(folder .. "/inputs/glass/train.txt")[1]:gsub("%.jpg$", suffix)
end

cases["loading"] = function()
  local mask, flow = glass_file("_mask.png"), glass_file("_flow.flo")
  return {
    corner(image.load(PICTURE)),
    corner(image.load(PICTURE, { channels = 4, exif = false, depth = 16 })),
    corner(image.decode(files.read(PICTURE), { channels = 1, exif = false, depth = 8, name = "a" })),
    { image.size(PICTURE, { exif = false }) },
    stoker.mask.load(mask):pad(1, 0, 0, 0),
    stoker.mask.load(mask, { fill = 3, exif = false }):pad(1, 0, 0, 0),
    stoker.mask.decode(files.read(mask), { fill = 3, exif = false, name = "a" }):pad(1, 0, 0, 0),
    corner(stoker.flow.load(flow)):pad(1, 0, 0, 0),
    corner(stoker.flow.load(flow, { fill = 3 })):pad(1, 0, 0, 0),
    corner(stoker.flow.decode(files.read(flow), { fill = 3, name = "a" })):pad(1, 0, 0, 0),
  }
end

cases["saving"] = function()
  local picture, path = values().image, files.temporary_folder() .. "/a.png"
  picture:save(path, { quality = 50 })
  return {
    image.load(path),
    image.decode(picture:encode("png")),
    image.decode(picture:encode("jpeg", { quality = 50 })):width(),
  }
end

cases["filters and borders"] = function()
  local sample, results = values(), {}
  for filter in
    ("bilinear bicubic nearest opencv_bilinear opencv_bicubic opencv_nearest torch7 torch7_nearest"):gmatch("%S+")
  do
    results[filter] =
      { sample.image:resize(5, 13, filter), sample.mask:resize(5, 13, filter), sample.flow:resize(5, 3, filter) }
  end
  for mode in ("constant edge reflect symmetric"):gmatch("%S+") do
    results[mode] = sample.image:crop(0, 0, 4, 3):pad(2, 1, 0, 2, { mode = mode, fill = 9 })
  end
  results.box = sample.image:resize(5, 4, "bilinear", { 1.5, 2, 9, 6.5 })
  results.warp = sample.image:warp({ 0.9, 0.2, 1, -0.1, 1.1, 0.5 }, 6, 5, { filter = "bicubic", fill = 9 })
  return results
end

cases["image methods"] = function()
  local a, b = values().image:crop(0, 0, 6, 5), values().image:crop(7, 4, 6, 5)
  local grey = a:select({ 2 })
  -- stylua: ignore
  return {
    a:transpose(), a:paste(b, 3, -2), a:float():uint8(), a:linear(0.5, 20), a:mix({ { 0.2, 0.5, 0.3 } }),
    a:grayscale(), a:brightness(1.2), a:contrast(0.7), a:saturation(1.3), a:hue(0.2), a:noise("gaussian", 9, 3),
    a:clamp(60, 120), a:add(b), a:sub(9), a:mul(0.5), a:div(2), a:cmin(b), a:cmax(b), a:blend(b, 0.3), a:blur(3, 0.8),
    a:blur({ 3, 5 }, 1, "constant"), a:erode(2), a:dilate(3), image.concat({ a, grey }), image.from(a:tensor()),
    grey:eq(99), grey:ne(99), grey:lt(99), grey:le(99), grey:gt(99), grey:ge(99), image.new(2, 1, 0.5, "float32"),
    { a:width(), a:height(), a:channels(), a:uint16():dtype() },
  }
end

cases["masks, flows and trimaps"] = function()
  local sample = values()
  local mask, other = sample.mask, sample.mask:hflip()
  local flow = stoker.flow.from(sample.flow:tensor(), { fill = 3, valid = mask })
  local object = stoker.mask.from(tensor.zeros("uint8", 4, 5):fill(1), { fill = 0 }):pad(3, 2, 2, 3)
  -- stylua: ignore
  return {
    mask:linear(0.5, 1), mask:erode(2), mask:dilate(2), mask:union(other), mask:intersection(other),
    mask:difference(other), mask:invert(), { object:bounding_box() }, mask:image():tensor(), flow, flow:valid(),
    flow:image():tensor(), stoker.trimap.new(object:erode(3), object), stoker.trimap.from_box(object, object:erode(2)),
    stoker.trimap.from_alpha(object:image():mul(255), 2, 3), stoker.trimap.from_alpha(object:image():mul(255), 3),
  }
end

cases["boxes and clips"] = function()
  local sample = values()
  local clip = stoker.clip.concat({ sample.clip, sample.clip:hflip() }):crop(0, 0, 3, 2)
  local function is_first(_, i)
    return i == 1
  end
  -- stylua: ignore
  return {
    stoker.boxes({}, 8, 8, { columns = 6 }), sample.boxes:crop(4, 0, 5, 5):clip(), sample.boxes:filter(is_first),
    stoker.boxes.concat({ sample.boxes, sample.boxes }):count(), clip:arrange({ length = 2 }), clip:frames(),
    clip:arrange({ length = 2, layout = "clip" }), clip:map(function(frame, by) return frame:add(by) end, 9),
  }
end

cases["targets"] = function()
  local joints = stoker.keypoints({ { 3, 4, 2, 10 }, { 20, 12, 1, 30 }, { 9, 14, 2, 5 } }, 24, 16)
  local boxes = stoker.boxes({ { 2, 3, 20, 30, 1 }, { 9, 9, 19, 22, 2 } }, 32, 32)
  local limbs, plain = { { 1, 2 }, { 1, 3 } }, targets.heatmaps(joints, { size = 3 })
  local yolo = { classes = 2, strides = { 16 }, anchors = { { { 9, 12 }, { 20, 25 } } } }
  yolo.threshold, yolo.smoothing, yolo.list_length = 0.1, 0.2, 3
  return {
    targets.stack({ plain, plain }):size(),
    targets.concat({ plain, targets.limb_fields(joints, { limbs = limbs }) }),
    targets.heatmaps(joints, { size = 5, sigma = 0.7, peak = 9, stride = 2, min_visibility = 2 }),
    targets.limb_fields(
      joints,
      { limbs = limbs, half_width = 2, magnitude = 9, depth = true, stride = 2, min_visibility = 2 }
    ),
    { targets.yolo(boxes, { classes = 2 }) },
    { targets.yolo(boxes, yolo) },
  }
end

cases["tensors"] = function()
  local function new()
    return tensor.from({ { 1.5, -2, 3 }, { 4, 5.25, 6 } })
  end
  local t, array = new(), ffi.new("int32_t[4]", { 1, 2, 3, 4 })
  -- stylua: ignore
  return {
    t + 1, t - t, t * 2, t / 2, t ^ 2, -t, #t, t[2][3], t[{ {}, { 2, -1 } }], t[t:gt(2)], t:size(), t:stride(),
    t:narrow(2, 2, 2), t:select(2, 1), t:view(-1, 2), t:permute(2, 1), t:transpose(1, 2), t:unsqueeze(1):squeeze(),
    t:index(2, { 3, 1 }), t:to("uint8"), t:clone("float16"), new():round(), new():abs():sqrt():clamp(1.3, 2),
    t:sum(), t:mean(1), t:std(), { t:min(2) }, t:max(), t:summary(), tensor.concat({ t, t }, 2),
    tensor.from_bytes("\1\2\3\4", "uint16", "big"), tensor.zeros("int16", { 2, 1 }),
    tensor.wrap(array, "int32", { 2, 2 }, { owner = array, read_only = true }):is_read_only(),
    tensor.from_dlpack(t:to_dlpack()), tensor.from_dlpack(t:to_dlpack({ versioned = true }), { versioned = true }),
    stoker.split_and_load(t, 2), stoker.split_and_load(t:view(6), { "a", "b" }, { multiplier = 2, even_split = false }),
  }
end

cases["strings"] = function()
  local strings, visited = stoker.strings({ "a" }):append("b"), {}
  for i, text in ipairs(strings) do
    visited[i] = text
  end
  return { #strings, strings[2], visited, strings }
end

cases["random numbers"] = function()
  random.seed(7)
  -- stylua: ignore
  return {
    random.uniform(), random.uniform(2, 5), random.integer(-3, 2 ^ 40), random.chance(0.5), random.normal(),
    random.normal(3, 2), random.beta(1.5, 1.5), random.beta(0.2, 0.3), random.choice({ 4, 5, 6 }),
    random.permutation(9), random.uniform(),
  }
end

cases["video segments"] = function()
  random.seed(7)
  local results = { stoker.video.segments({})(9) }
  for _, rule in ipairs({ "revised", "early" }) do
    for _, training in ipairs({ false, true }) do
      local options = { num_segments = 3, new_length = 2, rule = rule, training = training }
      if rule == "revised" then
        options.new_step, options.temporal_jitter = 2, true
      end
      local choose = stoker.video.segments(options)
      results[#results + 1] = { choose(2), choose(5), choose(100) }
    end
  end
  return results
end

cases["constants"] = function()
  local limits = stoker.limits.get()
  return {
    skeletons = { stoker.skeletons.coco, stoker.skeletons.mpii, stoker.skeletons.mix },
    imagenet = { stoker.imagenet.mean, stoker.imagenet.std },
    extensions = stoker.folders.image_extensions,
    limits = stoker.limits.set(limits),
    training = { stoker.is_training("Trainval"), stoker.is_training("val") },
  }
end

return cases
