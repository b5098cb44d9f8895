-- The expected pictures are torchvision's own: see fixtures/torchvision/generate.py.

local stoker = require("stoker")
local T = stoker.transforms

local FOLDER = "spec/fixtures/torchvision/"

-- A name, the transform, and the largest difference allowed.
local CASES = {
  { "resize_shorter", T.Resize(9), 1 },
  { "resize_bicubic", T.Resize({ 25, 12 }, { interpolation = "bicubic" }), 1 },
  { "resize_max_size", T.Resize(15, { max_size = 18 }), 1 },
  { "center_crop", T.CenterCrop({ 12, 14 }), 0 },
  { "center_crop_padded", T.CenterCrop({ 20, 10 }), 0 },
  { "pad_constant", T.Pad({ 1, 2, 3, 4 }, { 10, 20, 30 }), 0 },
  { "pad_edge", T.Pad({ 3, 2 }, { padding_mode = "edge" }), 0 },
  { "pad_reflect", T.Pad(3, 0, "reflect"), 0 },
  { "pad_symmetric", T.Pad({ padding = 3, padding_mode = "symmetric" }), 0 },
  { "resized_crop_fallback", T.RandomResizedCrop(10, { 2, 2 }, { 0.5, 0.5 }), 1 },
  { "flips", T.Compose({ T.RandomHorizontalFlip(1), T.RandomVerticalFlip(1) }), 0 },
  { "rotation", T.RandomRotation({ 25, 25 }, { fill = 99 }), 0 },
  { "rotation_bilinear", T.RandomRotation({ -40, -40 }, "bilinear", { center = { 7, 9 } }), 1 },
  { "rotation_expanded", T.RandomRotation({ 33, 33 }, { expand = true }), 0 },
  { "rotation_right_angle", T.RandomRotation({ 90, 90 }, { expand = true }), 0 },
  { "affine", T.RandomAffine({ 20, 20 }, nil, { 1.2, 1.2 }, { 10, 10, -15, -15 }, "bilinear"), 1 },
  { "brightness", T.ColorJitter({ 1.3, 1.3 }), 1 },
  { "contrast", T.ColorJitter({ contrast = { 0.6, 0.6 } }), 1 },
  { "saturation", T.ColorJitter(0, 0, { 1.5, 1.5 }), 1 },
  { "hue", T.ColorJitter({ hue = { 0.2, 0.2 } }), 1 },
  { "grayscale", T.Grayscale(), 1 },
  { "random_grayscale", T.RandomGrayscale(1), 1 },
  { "blur", T.GaussianBlur(5, 1.3), 1 },
  { "blur_oblong", T.GaussianBlur({ 3, 9 }, { 2, 2 }), 1 },
  { "normalize", T.Compose({ T.ToTensor(), T.Normalize({ 0.5, 0.4, 0.3 }, { 0.2, 0.3, 0.4 }) }), 1e-5 },
  { "ten_crop", T.Compose({ T.TenCrop({ 4, 6 }), stoker.clip }), 0 },
}

describe("compared with torchvision,", function()
  for _, case in ipairs(CASES) do
    local name, transform, allowed = unpack(case)
    it(name .. " agrees", function()
      local expected = stoker.npy.load(FOLDER .. name .. ".npy")
      local actual = transform(stoker.image.load(FOLDER .. "source.png")):tensor()
      assert.equal(tostring(expected:size()), tostring(actual:size()))
      assert.equal(expected:dtype(), actual:dtype())
      assert.near(0, (actual:to("float32") - expected:to("float32")):abs():max(), allowed)
    end)
  end

  it("RandomResizedCrop draws the same crops on average", function()
    stoker.random.seed(1)
    local crop, frame = T.RandomResizedCrop(1), stoker.keypoints({ { 0, 0 }, { 1, 1 } }, 500, 375)
    local draws, means = 20000, { 0, 0, 0, 0 }
    for _ = 1, draws do
      local origin, unit = unpack(crop(frame):totable())
      local width, height = 1 / (unit[1] - origin[1]), 1 / (unit[2] - origin[2])
      for i, value in ipairs({ -origin[2] * height, -origin[1] * width, height, width }) do
        means[i] = means[i] + value / draws
      end
    end
    for i, expected in ipairs({ 52.3, 108.6, 270.4, 282.1 }) do
      assert.near(expected, means[i], 2)
    end
  end)
end)
