-- What scripts/spatial.lua can do to a sample: each transform, and each function of stoker.geometry.

local stoker = require("stoker")

local T, geometry, video = stoker.transforms, stoker.geometry, stoker.video

local steps = {}

---Adds a transform with its defaults, with every argument by position, and with the optional ones by name.
---@param label string the module and the name
---@param required any[]
---@param ... any the name and the value of each optional argument, in their order
local function add(label, required, ...)
  local module, name = label:match("(%w+)%.(%w+)")
  local optional, positional, named = { ... }, { unpack(required) }, {}
  for i = 1, #optional, 2 do
    positional[#positional + 1], named[optional[i]] = optional[i + 1], optional[i + 1]
  end
  local function step(arguments)
    return function(sample, ctx)
      return ({ T = T, video = video })[module][name](unpack(arguments))(sample, ctx)
    end
  end
  steps[label] = step(required)
  if #optional > 0 then
    steps[label .. ", by position"] = step(positional)
    steps[label .. ", by name"] = step(table.move({ named }, 1, 1, #required + 1, { unpack(required) }))
  end
end

local SIZE = { 5, 7 }

add("T.Resize", { 6 }, "interpolation", "bicubic", "max_size", 7)
add("T.CenterCrop", { { 5, 17 } })
add("T.RandomCrop", { SIZE }, "padding", { 1, 2 }, "pad_if_needed", true, "fill", 9, "padding_mode", "reflect")
add("T.RandomResizedCrop", { SIZE }, "scale", { 0.4, 0.9 }, "ratio", { 0.5, 2 }, "interpolation", "opencv_bilinear")
add("T.Pad", { { 1, 0, 2, 1 } }, "fill", 9, "padding_mode", "symmetric")
add("T.RandomHorizontalFlip", {}, "p", 0.9)
add("T.RandomVerticalFlip", {}, "p", 0.9)
add("T.RandomRotation", { 40 }, "interpolation", "bilinear", "expand", false, "center", { 4, 3 }, "fill", 9)
-- stylua: ignore
add("T.RandomAffine", { 30 }, "translate", { 0.1, 0.2 }, "scale", { 0.8, 1.3 }, "shear", { -9, 5, -4, 12 },
  "interpolation", "bilinear", "fill", 9, "center", { 4, 3 })
add("T.FiveCrop", { { 2, 3 } })
add("T.TenCrop", { { 2, 3 } }, "vertical_flip", true)

add("T.ToTensor", {})
add("T.Normalize", { { 0.4, 0.5, 0.6 }, { 0.22, 0.23, 0.24 } })
add("T.ColorJitter", {}, "brightness", 0.2, "contrast", 0.3, "saturation", 0.4, "hue", 0.1)
add("T.Grayscale", {}, "num_output_channels", 3)
add("T.RandomGrayscale", {}, "p", 0.6)
add("T.GaussianBlur", { 3 }, "sigma", { 0.5, 0.9 })
add("T.GaussianNoise", {}, "mean", 0.1, "sigma", 0.05, "clip", false)
add("T.UniformNoise", {}, "amount", 0.3, "clip", false)

local SEVERAL = { T.RandomHorizontalFlip(), T.RandomRotation(20), T.RandomAffine(0, { 0.3, 0.3 }) }

add("T.Compose", { SEVERAL })
add("T.RandomApply", { SEVERAL }, "p", 0.8)
add("T.RandomChoice", { SEVERAL }, "p", { 1, 2, 5 })
add("T.RandomOrder", { SEVERAL })
add("T.On", { { "image", "boxes" }, T.RandomCrop(SIZE) })

-- stylua: ignore
add("video.MultiScaleCrop", { SIZE }, "scale_ratios", { 1, 0.8, 0.5 }, "max_distort", 2, "fix_crop", true,
  "more_fix_crop", false, "interpolation", "bicubic")

steps["video.MultiScaleCrop, anywhere"] = video.MultiScaleCrop(SIZE, { fix_crop = false })
steps["video.CenterCrop"] = T.On("clip", video.CenterCrop(SIZE))
steps["video.ThreeCrop"] = T.On("clip", video.ThreeCrop({ 10, 3 }))
steps["video.TenCrop"] = T.On("clip", video.TenCrop({ 2, 3 }))

steps["T.RandomCrop, padding if needed"] = T.RandomCrop({ 12, 3 }, { pad_if_needed = true, fill = 9 })
steps["T.RandomRotation, expanding"] = T.RandomRotation({ 20, 20 }, { expand = true })
steps["T, required arguments by name"] = T.Compose({
  T.Resize({ size = 8 }),
  T.Pad({ padding = 1 }),
  T.RandomRotation({ degrees = 10 }),
  T.RandomAffine({ degrees = 10 }),
  T.RandomCrop({ size = 8 }),
  T.RandomResizedCrop({ size = 6 }),
  video.MultiScaleCrop({ size = 5 }),
  T.CenterCrop({ size = 4 }),
  T.GaussianBlur({ kernel_size = 3 }),
  T.Normalize({ mean = 0.5, std = 0.25 }),
  T.On("clip", T.Compose({ video.ThreeCrop({ size = { 4, 3 } }), video.CenterCrop({ size = 2 }) })),
  T.On("clip", video.TenCrop({ size = 1 })),
  T.On("image", T.FiveCrop({ size = 2 })),
  T.On("mask", T.TenCrop({ size = 2 })),
})

local function on_each(change)
  return function(sample)
    for key, value in pairs(sample) do
      sample[key] = change(value)
    end
    return sample
  end
end

steps["geometry.affine"] = on_each(function(value)
  return value:warp(geometry.affine({ from = { 7, 5 }, to = { 4, 3 }, scale = 0.7, angle = 25, mirror = true }), 8, 6)
end)

steps["geometry.place"] = on_each(function(value)
  return geometry.place(value, 2, -6, 8, 6, 9)
end)

steps["geometry.grow"] = function(sample)
  local region = { x = 3, y = 4, width = sample.boxes:totable()[1][1], height = 5 }
  return { plain = geometry.grow(region, 1.5, 1.25), to_aspect = geometry.grow(region, 1.5, 1.25, 0.75) }
end

steps["geometry.half_body"] = function(sample)
  local upper, none = { 1, 2, 3, 4, 5 }, { x = 0, y = 0, width = 0, height = 0 }
  local options = { upper = upper, more_than = 4, chance = 0.7, upper_chance = 0.3 }
  return {
    geometry.half_body(sample.keypoints, { upper = upper }),
    geometry.half_body(sample.keypoints, options) or none,
  }
end

steps["geometry.hide_outside"] = function(sample)
  return { geometry.hide_outside(sample.keypoints), geometry.hide_outside(sample.keypoints, "pixel") }
end

steps["geometry.letterbox"] = function(sample)
  return {
    { geometry.letterbox(sample.image, sample.boxes, 9) },
    { geometry.letterbox(sample.image, sample.boxes, 6, 9) },
  }
end

steps["geometry.crop_around"] = function(sample)
  local image, boxes = geometry.crop_around(sample.image, sample.boxes)
  local spared, spared_boxes = geometry.crop_around(sample.image, sample.boxes, { all_sides = false })
  return { geometry.place(image, 0, 0, 14, 10), boxes, geometry.place(spared, 0, 0, 14, 10), spared_boxes }
end

steps["geometry.shift_around"] = function(sample)
  return { geometry.shift_around(sample.image, sample.boxes) }
end

steps["geometry.mixup"] = function(sample)
  return { geometry.mixup(sample.image, sample.boxes, sample.image:hflip(), sample.boxes:hflip(), 0.3) }
end

steps["geometry.weigh"] = function(sample)
  return { geometry.weigh(sample.boxes, 0.25) }
end

steps["geometry.mosaic"] = function(_, _, dataset)
  local tiles = {}
  for i = 1, 4 do
    local values = dataset:values(i)
    tiles[i] = { image = values.image, boxes = values.boxes }
  end
  return { geometry.mosaic(tiles, 12) }
end

return steps
