-- The new kinds of value, and the new methods of the old ones.

local stoker = require("stoker")

local mattes = ... .. "/inputs/mattes/"
local kernels, mask, tensor, trimap = stoker.kernels, stoker.mask, stoker.tensor, stoker.trimap

local cases = {}

local function picture()
  return stoker.image.load("spec/releases/0.1.0/inputs/photos/train/cat/b.png"):crop(9, 20, 7, 5)
end

local function matte()
  return stoker.alpha.load(mattes .. "grey.png"):crop(1, 0, 7, 5)
end

local function labels()
  return trimap.from_alpha(matte(), 1)
end

cases["image, tones"] = function()
  local image = picture()
  return {
    lut = image:lut(function(level)
      return 255 - level / 2
    end),
    curves = image:float():lut({ { 0, 0.6, 1 }, { 0, 0.5, 1 }, { 1, 0.4, 0 } }, "float32"),
    gamma = image:gamma(0.7, 1.1),
    hsv = image:hsv(0.2, 0.8, 1.1),
    to_hsv = image:to_hsv(),
    from_hsv = image:from_hsv(),
    invert = image:invert(),
    posterize = image:posterize(3),
    solarize = image:solarize(120),
    autocontrast = image:compute():autocontrast(),
    equalize = stoker.image.load("spec/releases/0.1.0/inputs/photos/train/cat/b.png"):equalize():crop(0, 0, 7, 5),
    sharpness = image:sharpness(2.5),
    jpeg = image:jpeg(40),
    poisson = image:noise("poisson", 4, 7),
  }
end

cases["image, statistics"] = function()
  return { picture():histogram(), picture():histogram(labels()), picture():mean(), picture():mean(labels()) }
end

cases["image, neighbourhoods"] = function()
  local image = picture()
  return {
    convolve = image:convolve({ { 0.5, 0 }, { 0.125, 0.25 } }),
    edge = image:convolve(tensor.from({ { 0.25, 0, 0.75 } }), "edge"),
    unsharp = { image:unsharp(3, 1, 0.5), image:unsharp(3, 1, 2, 4) },
    ellipse = image:erode(4, "ellipse"),
    disk = image:dilate(2.9, "disk"),
    blend = image:blend(image:hflip(), matte()),
  }
end

cases["image, filters"] = function()
  local resized = {}
  for filter in ("lanczos hamming box nearest-exact opencv_lanczos opencv_area torch7_bicubic"):gmatch("%S+") do
    resized[filter] = picture():resize(4, 8, filter)
  end
  return resized
end

cases["maps"] = function()
  local mixed = picture():map(function(r, g, b, opacity, label)
    return (r + g) / 2 * opacity, b + label
  end, matte(), labels())
  local halves = labels():map(function(label)
    return label / 2
  end, { dtype = "float32", fill = -1 })
  return { mixed, halves:pad(1, 0, 0, 0) }
end

cases["kernels"] = function()
  local shape = { angle = 30, beta = 1.5 }
  return {
    kernels.gaussian(3, 0.8),
    kernels.gaussian(3, { 2, 1 }, shape),
    kernels.plateau(3, 1, shape),
    kernels.sinc(3, 2),
  }
end

cases["warps"] = function()
  local field = stoker.image.new(7, 5, { 0.3, -0.2 }, "float32"):noise("uniform", 0.2, 7)
  local vectors = tensor.zeros("float32", 2, 5, 7):fill(1.5)
  local values = { picture(), labels(), stoker.flow.from(vectors), stoker.boxes.from({ { 1, 1, 4, 3 } }, 7, 5) }
  local results = { sparse = stoker.flow.from(vectors, { sparse = true, fill = 0 }):resize(9, 6) }
  for i, value in ipairs(values) do
    local warped = value:perspective({ 0.9, 0.1, 0.3, 0, 1.1, -0.2, 0.01, 0.02, 1 }, 6, 4, { mode = "edge" })
    results[i] = { value:transpose(), warped, value:displace(field, { filter = "bilinear", fill = 0 }) }
  end
  return results
end

cases["steps"] = function()
  local seen, Probe = {}, {}
  stoker.spatial.define(Probe, {
    size = function()
      return 8, 6
    end,
    move = function(probe, step)
      local about = { point = { step:point(1, 2) }, mirrors = step:mirrors(), has_field = step.field ~= nil }
      for key in ("name width height matrix homography filter fill mode box"):gmatch("%S+") do
        about[key] = step[key]
      end
      seen[#seen + 1] = about
      return probe
    end,
  })
  local probe = setmetatable({}, Probe)
  probe:crop(1, 2, 3, 4):hflip():vflip():transpose():resize(4, 2, "bicubic", { 1, 1, 5, 4 })
  probe:pad(1, 2, 3, 4, { fill = 9, mode = "edge" }):warp({ 1, 0, 2, 0, -1, 3 }, 5, 5, { filter = "nearest" })
  probe:perspective({ 1, 0, 0, 0, 1, 0, 0.1, 0, 1 }, 5, 5):displace(stoker.image.new(8, 6, { 1, 0 }, "float32"))
  return { seen, stoker.spatial.is(probe), stoker.spatial.is({}) }
end

cases["alpha"] = function()
  local alpha, rgba = matte(), mattes .. "rgba.png"
  local path = require("spec.support.files").temporary_folder() .. "/alpha.png"
  alpha:compute():save(path)
  return {
    saved = stoker.alpha.load(path, { exif = false }),
    channel = stoker.alpha.load(rgba),
    luma = stoker.alpha.decode(stoker.files.read(rgba), { alpha_channel = false, name = "a" }),
    from = stoker.alpha.from(tensor.from({ { 0, 0.25 }, { 1, 0.5 } })),
    is = { stoker.alpha.is(alpha), stoker.alpha.is(alpha:image()) },
    changed = {
      alpha:invert(),
      alpha:union(alpha:hflip()),
      alpha:blur(3, 1),
      alpha:erode(2),
      alpha:dilate(3, "ellipse"),
      alpha:map(function(opacity, other)
        return 1.5 * opacity - other / 4
      end, alpha:hflip()),
    },
    compared = { alpha:eq(1), alpha:ne(0), alpha:lt(0.5), alpha:le(0), alpha:gt(0.5), alpha:ge(1) },
  }
end

cases["trimap"] = function()
  local alpha = stoker.alpha.load(mattes .. "grey.png")
  return {
    trimap.load(mattes .. "trimap.png", { exif = false }),
    trimap.from_alpha(alpha, 2, 3, "ellipse"),
    trimap.from_distance(alpha, 1, 1.5),
    trimap.one_hot(labels()),
  }
end

cases["mask"] = function()
  local values, path = labels(), require("spec.support.files").temporary_folder() .. "/mask.png"
  local counts, present = values:compute():histogram()
  values:remap({ [0] = 300, [2] = 5 }):save(path)
  stoker.random.seed(7)
  return {
    saved = mask.load(path),
    default = values:remap({ 4 }, 9),
    any = { values:any(), values:eq(9):any() },
    histogram = { present, counts[0], counts[1], counts[2] },
    pixels = { { values:random_pixel(2) }, { values:random_pixel() } },
    one_hot = { values:one_hot(2):hflip(), values:one_hot(3):image() },
    compared = { values:eq(1), values:ne(1), values:lt(1), values:le(1), values:gt(1), values:ge(values:hflip()) },
    ellipse = values:dilate(3, "ellipse"),
    painted = mask.load(mattes .. "rgba.png", { alpha_channel = true }),
    compressed = mask.from_rle({ size = { 4, 3 }, counts = "2340" }),
    polygons = mask.from_polygons({ { { 1, 0 }, { 6, 1 }, { 2, 4 } } }, 7, 5),
  }
end

cases["masks"] = function()
  local set = stoker.masks.concat({ stoker.masks.from({ labels():eq(2), labels():eq(1) }), stoker.masks({}, 7, 5) })
  return {
    all = set,
    about = { set:count(), set:areas(), stoker.masks.is(set) },
    second = set:get(2),
    union = set:union(),
    difference = set:difference(labels():hflip()),
    boxes = set:boxes(stoker.boxes({ { 0, 0, 1, 1, 5 }, { 0, 0, 1, 1, 6 } }, 7, 5)),
    kept = set:filter(function(_, i)
      return i == 2
    end),
  }
end

cases["clips"] = function()
  local clip, alphas = stoker.clip.from({ picture(), picture():vflip() }), stoker.clip({ matte(), matte():hflip() })
  local numbered = clip:map(function(frame, number)
    return frame:brightness(1 / number)
  end)
  return { clip:blend(picture():hflip(), alphas), numbered, alphas, stoker.clip({ labels(), labels() }):tensor() }
end

cases["keypoints"] = function()
  local person = stoker.keypoints.from({ { 1, 2 }, { 3, 4 }, { 5, 1 } }, 7, 5, { pairs = { { 2, 3 } } })
  local kept = person:filter(function(_, i)
    return i > 1
  end)
  return { kept:count(), kept:hflip(), stoker.keypoints.concat({ kept, person }):hflip() }
end

cases["tensor"] = function()
  local matrix = tensor.from({ { 1, 2 }, { 3, 5 } })
  return { matrix:mm(matrix), matrix:clone():lerp(matrix * 3, 0.25) }
end

cases["video.easing"] = function()
  local shares = { linear = stoker.video.easing("linear")(0.3), step = stoker.video.easing("step")(0.3) }
  for curve in ("quad cubic quartic quintic sine circular exponential elastic back bounce"):gmatch("%S+") do
    for _, name in ipairs({ curve .. "_in", curve .. "_out", curve .. "_in_out" }) do
      shares[name] = stoker.video.easing(name)(0.3)
    end
  end
  return shares
end

return cases
