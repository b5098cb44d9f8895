-- What scripts/scene.lua can do to a sample: each new transform and argument, with the keys that it is tried on.

local stoker = require("stoker")

local T, geometry, video = stoker.transforms, stoker.geometry, stoker.video

local MOVING, OBJECTS, COLOUR = "image alpha trimap masks boxes people pin", "masks boxes labels people", "image"
local SIZE, SMALLER = { 5, 7 }, T.CenterCrop({ 6, 8 })

local steps = {}

local function step(name, keys, apply)
  steps[name] = { keys = keys, apply = apply }
end

---Adds a transform with its defaults, with every argument by position, and with every argument by name.
---@param required integer how many of the arguments have no default
---@param ... any the name and the value of each argument, in their order
local function add(name, keys, required, ...)
  local list, values, named = { ... }, {}, {}
  for i = 1, #list, 2 do
    values[#values + 1], named[list[i]] = list[i + 1], list[i + 1]
  end
  local ways = { [name] = { unpack(values, 1, required) } }
  ways[name .. ", by position"], ways[name .. ", by name"] =
    #values > required and values or nil, values[1] and { named }
  for label, arguments in pairs(ways) do
    step(label, keys, function(sample, ctx)
      return T[name](unpack(arguments))(sample, ctx)
    end)
  end
end

local FILTER = "opencv_bicubic"

add("CropAround", MOVING, 1, "size", SIZE, "mask_key", "trimap", "label", 2, "min_pixels", 12, "fallback", "anywhere")
add("Letterbox", MOVING, 1, "size", { 8, 7 }, "fill", 9, "interpolation", FILTER)
add("ResizeToCover", MOVING, 1, "size", { 4, 8 }, "interpolation", "lanczos")
add("RandomResize", MOVING, 2, "min_size", 4, "max_size", 8, "interpolation", "bicubic", "antialias", false)
add(
  "RandomShortestSize",
  MOVING,
  1,
  "min_size",
  { 4, 6 },
  "max_size",
  7,
  "interpolation",
  "bicubic",
  "antialias",
  false
)
-- stylua: ignore
add("ScaleJitter", MOVING, 1, "target_size", { 6, 5 }, "scale_range", { 0.7, 1.3 }, "interpolation", "bicubic",
  "antialias", false)
add("RandomZoomOut", "grey boxes", 0, "fill", 9, "side_range", { 1, 1.4 }, "p", 0.8)
add("RandomPerspective", MOVING, 0, "distortion_scale", 0.7, "p", 0.8, "interpolation", FILTER, "fill", 9)
add(
  "ElasticTransform",
  "grey trimap boxes people",
  0,
  "alpha",
  { 9, 5 },
  "sigma",
  1.5,
  "interpolation",
  FILTER,
  "fill",
  9
)
add("Resize", COLOUR, 1, "size", 6, "interpolation", "bicubic", "max_size", 7, "antialias", false)
-- stylua: ignore
add("RandomResizedCrop", COLOUR, 1, "size", 4, "scale", { 0.5, 1 }, "ratio", { 0.8, 1.2 }, "interpolation", "bilinear",
  "antialias", false)
-- stylua: ignore
add("RandomCrop", "trimap", 1, "size", 3, "padding", 1, "pad_if_needed", false, "fill", 0, "padding_mode", "edge",
  "cat_max_ratio", 0.7, "ignore_index", 2, "mask_key", "trimap")

-- stylua: ignore
add("RandomIoUCrop", OBJECTS, 0, "min_scale", 0.5, "max_scale", 0.9, "min_aspect_ratio", 0.8, "max_aspect_ratio", 1.9,
  "sampler_options", { 0.1, 0.3 }, "trials", 9)
add("SanitizeBoundingBoxes", OBJECTS, 0, "min_size", 2, "min_area", 12, "labels_getter", "labels")
add("SanitizeKeyPoints", OBJECTS, 0, "labels_getter", "labels")
add("ClampKeyPoints", "people", 0)
add("ConvertBoundingBoxFormat", "boxes", 1, "format", "CXCYWH")

step("ConvertBoundingBoxFormat, then moving", "boxes", T.Compose({ T.ConvertBoundingBoxFormat("XYWH"), SMALLER }))
step("ClampBoundingBoxes", "boxes", T.Compose({ SMALLER, T.ClampBoundingBoxes() }))
step("ClampBoundingBoxes, off", "boxes", T.Compose({ SMALLER, T.ClampBoundingBoxes({ clamping_mode = false }) }))
step("SetClampingMode", "boxes", T.Compose({ T.SetClampingMode({ clamping_mode = "soft" }), SMALLER, T.Pad(2) }))
step("SetClampingMode, off", "boxes", T.Compose({ T.SetClampingMode(false), SMALLER, T.ClampBoundingBoxes("auto") }))

add("JPEG", COLOUR, 1, "quality", { 30, 90 })
-- stylua: ignore
add("Lighting", COLOUR, 0, "alphastd", 0.4, "eigval", { 0.3, 0.2, 0.1 },
  "eigvec", { { 1, 0, 0.2 }, { 0, 1, 0 }, { -0.3, 0, 1 } })
add("Normalize", COLOUR, 2, "mean", 0.4, "std", 0.25, "inplace", true)
add("RandomChannelPermutation", COLOUR, 0)
-- stylua: ignore
add("RandomPhotometricDistort", COLOUR, 0, "brightness", { 0.5, 0.9 }, "contrast", { 1, 1.4 },
  "saturation", { 0.2, 0.7 }, "hue", { 0.1, 0.2 }, "p", 0.8)
add("RandomAdjustSharpness", COLOUR, 1, "sharpness_factor", 3, "p", 0.9)
add("RandomAutocontrast", COLOUR, 0, "p", 0.9)
add("RandomEqualize", "large", 0, "p", 0.9)
add("RandomInvert", "image alpha pin", 0, "p", 0.9)
add("RandomPosterize", COLOUR, 1, "bits", 3, "p", 0.9)
add("RandomSolarize", COLOUR, 1, "threshold", 120, "p", 0.9)
-- stylua: ignore
add("RandomErasing", COLOUR, 0, "p", 0.9, "scale", { 0.1, 0.4 }, "ratio", { 0.5, 2 }, "value", 0, "inplace", true,
  "mode", "rand", "count", { 1, 2 })
step("RandomErasing, with noise", COLOUR, T.RandomErasing({ p = 1, value = "random" }))

add("RandomGaussianNoise", COLOUR, 0, "sigma", { 0.1, 0.2 }, "gray_prob", 0.7)
add("RandomPoissonNoise", COLOUR, 0, "scale", { 0.5, 1 }, "gray_prob", 0.7)
-- stylua: ignore
add("RandomBlur", COLOUR, 0, "kernel_size", { 3, 5 }, "sigma", { 0.5, 1 }, "kernel_prob", { 0, 1, 0, 2, 1, 2 },
  "betag", { 1, 2 }, "betap", { 0.5, 3 }, "sinc_prob", 0.3, "cutoff", { 1, 2 })

add("AutoAugment", "image people", 0, "policy", "svhn", "interpolation", "nearest", "fill", 9)
-- stylua: ignore
add("RandAugment", "image people", 0, "num_ops", 3, "magnitude", 4, "num_magnitude_bins", 11,
  "interpolation", "nearest", "fill", 9)
add("TrivialAugmentWide", "image people", 0, "num_magnitude_bins", 11, "interpolation", "bilinear", "fill", 9)
-- stylua: ignore
add("AugMix", COLOUR, 0, "severity", 5, "mixture_width", 2, "chain_depth", 1, "alpha", 0.7, "all_ops", false,
  "interpolation", "nearest", "fill", 9)
step("AutoAugment, for CIFAR-10", COLOUR, T.AutoAugment("cifar10"))
step("RandAugment, as timm's", "image people", T.RandAugment("rand-m9-n1-p0.9-mstd0.5-mmax12-inc1"))
step("RandAugment, as timm's, by name", COLOUR, T.RandAugment({ config = "rand-m7-n1-t3a" }))

add("ToDtype", COLOUR, 1, "dtype", "float32", "scale", true)
add("ConvertImageDtype", "grey", 0, "dtype", "uint8")
add("RGB", "grey", 0)
add("Identity", MOVING, 0)
add("UniformTemporalSubsample", "clip", 1, "num_samples", 2)

local WHITENING = { transformation_matrix = { { 0, 0.5 }, { 1, 0.25 } }, mean_vector = { 3, 5 } }
step("LinearTransformation", "grey", T.Compose({ T.CenterCrop({ 1, 2 }), T.LinearTransformation(WHITENING) }))

-- stylua: ignore
step("Lambda", "grey trimap target", T.Compose({
  T.Lambda(function(value) return value:vflip() end, "mask"),
  T.Lambda(function(value) return value + 1 end, "number"),
}))

-- stylua: ignore
step("Joint", MOVING, T.Joint(function(width, height, ctx)
  local rows = stoker.random.integer(ctx.epoch, height)
  return function(value) return value:crop(0, 0, width, rows):transpose() end
end))

-- stylua: ignore
step("Joint, drawing for each value", "grey trimap boxes", T.Joint(function()
  return function(value) return value:crop(stoker.random.integer(0, 4), 0, 3, 4) end
end))

step("Pad, with a fill for each kind", "grey trimap", T.Pad({ 1, -2 }, { fill = { image = 9, mask = 7 } }))
step("RandomHorizontalFlip", MOVING, T.RandomHorizontalFlip())

step("geometry.affine, sheared", MOVING, function(sample)
  local matrix =
    geometry.affine({ from = { 7, 5 }, to = { 4, 3 }, scale = { 0.7, 0.9 }, shear = { 13, -6 }, angle = 11 })
  return stoker.spatial.map(sample, function(value)
    return value:warp(matrix, 8, 6, { mode = "reflect" })
  end)
end)

step("geometry.perspective", MOVING, function(sample)
  local width, height = stoker.spatial.size(sample)
  local corners = { { 0, 0 }, { width, 0 }, { width, height }, { 0, height } }
  local matrix = geometry.perspective(corners, { { 0.7, 0.3 }, { 7.6, 1.1 }, { 6.9, 5.8 }, { 0.2, 5.1 } })
  return stoker.spatial.map(sample, function(value)
    return value:perspective(matrix, 8, 6)
  end)
end)

step("geometry.mosaic, with masks", "", function(_, _, dataset)
  local tiles = {}
  for i = 1, 4 do
    local values = dataset:values(i)
    tiles[i] = { image = values.image, boxes = values.boxes, masks = values.masks }
  end
  local _, boxes, masks = geometry.mosaic(tiles, 12)
  return { boxes = boxes, masks = masks }
end)

step("video.ease", "clip", function(sample)
  local function brighten(frame, factor)
    return frame:brightness(factor)
  end
  local clips = { SMALLER(sample.clip) }
  return { video.ease(clips, { 0.5 }, { 1.5 }, brighten), (video.ease(clips, { 1 }, { 0 }, brighten, "sine_in")) }
end)

return steps
