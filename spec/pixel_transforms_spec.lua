-- Worked by hand. augment_peers_spec.lua compares the same transforms with torchvision.

local expect = require("spec.support.expect")
local pixels = require("spec.support.pixels")
local stoker = require("stoker")

local T, image, random = stoker.transforms, stoker.image, stoker.random

local function row_after(transform, row, dtype)
  return (pixels.numbers(transform(pixels.image({ row }, dtype))))
end

describe("the transforms of tones", function()
  it("change bytes, words and floats", function()
    assert.same({ 255, 155, 0 }, row_after(T.RandomInvert(1), { 0, 100, 255 }))
    assert.same({ 0, 64, 192 }, row_after(T.RandomPosterize(2, 1), { 63, 100, 255 }))
    assert.same({ 0, 49152 }, row_after(T.RandomPosterize(2, 1), { 16383, 65535 }, "uint16"))
    assert.same({ 0.25, 0.75 }, row_after(T.RandomPosterize(2, 1), { 0.4, 1 }, "float32"))
    assert.same({ 99, 155, 0 }, row_after(T.RandomSolarize(100, 1), { 99, 100, 255 }))
    assert.same({ 0.25, 0.25 }, row_after(T.RandomSolarize(0.5, 1), { 0.25, 0.75 }, "float32"))
    assert.same({ 0, 51, 255 }, row_after(T.RandomAutocontrast(1), { 10, 27, 95 }))
    assert.same({ 0, 13107, 65535 }, row_after(T.RandomAutocontrast(1), { 10, 27, 95 }, "uint16"))
    assert.same({ 7, 7 }, row_after(T.RandomAutocontrast(1), { 7, 7 }))
  end)

  it("equalize by rank, and sharpen all but the edge", function()
    local halves = image.new(51, 10, 40):paste(image.new(51, 5, 50), 0, 0)
    assert.same({ 255, 0 }, (pixels.numbers(T.RandomEqualize(1)(halves):crop(0, 4, 1, 2))))
    local dot = pixels.image({ { 0, 0, 0 }, { 0, 130, 0 }, { 0, 0, 0 } })
    assert.same({ 0, 0, 0, 0, 210, 0, 0, 0, 0 }, (pixels.numbers(T.RandomAdjustSharpness(2, 1)(dot))))
  end)

  it("act with their probability, and spare masks", function()
    random.seed(1)
    local picture, invert, inverted = image.new(1, 1, 0), T.RandomInvert(0.3), 0
    local sample = { picture, stoker.mask.from(picture) }
    for _ = 1, 2000 do
      local result = invert(sample)
      assert.equal(sample[2], result[2])
      inverted = inverted + (rawequal(result[1], picture) and 0 or 1)
    end
    assert.near(600, inverted, 80)
  end)

  it("refuse levels that the image does not have", function()
    expect.error("from 0 to 1, got 128", T.RandomSolarize(128, 1), image.new(1, 1, 0, "float32"))
    expect.error("before Normalize", T.RandomInvert(1), image.new(1, 1, 0):normalize(0.5, 1))
  end)
end)

describe("RandomErasing", function()
  it("paints one rectangle alike in every frame", function()
    random.seed(1)
    local picture = image.new(40, 30, { 9, 9, 9 })
    local frames = T.RandomErasing(1, { 0.25, 0.25 }, { 0.75, 0.75 }, { 1, 2, 3 })(stoker.clip({ picture, picture }))
      :frames()
    local erased = frames[1]:tensor()
    assert.is_true(erased:equal(frames[2]:tensor()))
    assert.same({ 300, 15, 20 }, { erased[2]:eq(2):sum(), erased[3]:eq(3):max(2):sum(), erased[1]:eq(1):max(1):sum() })
  end)

  it("has timm's modes", function()
    random.seed(1)
    local function erased(options)
      options.p, options.scale, options.ratio = 1, { 0.5, 0.5 }, { 1, 1 }
      local values = T.RandomErasing(options)(image.new(100, 100, 50, "float32")):tensor()
      return values[values:lt(50)]
    end
    for _, noise in ipairs({ erased({ value = "random" }), erased({ mode = "pixel" }) }) do
      assert.equal(71 * 71, #noise)
      assert.near(0, noise:mean(), 0.05)
      assert.near(1, noise:std(), 0.05)
    end
    local color = erased({ mode = "rand" })
    assert.is_true(color:min() == color:max() and color:min() ~= 0)
    local several = #erased({ count = 8 })
    assert.is_true(several > 25 * 25 and several <= 8 * 25 * 25)
  end)
end)

describe("the conversions", function()
  it("scale only when asked", function()
    assert.same({ 0, 255 }, row_after(T.ToDtype("float32"), { 0, 255 }))
    assert.same({ 0, 1 }, row_after(T.ToDtype("float32", true), { 0, 255 }))
    assert.same({ 0, 65535 }, row_after(T.ConvertImageDtype("uint16"), { 0, 255 }))
    assert.same({ 5, 6, 5, 6, 5, 6 }, row_after(T.RGB(), { 5, 6 }))
    assert.same({ 13, 18 }, row_after(T.LinearTransformation({ { 1, 2 }, { 3, 4 } }, { 4, 2 }), { 5, 6 }))
  end)

  it("permute channels in all six ways", function()
    random.seed(1)
    local counts, permute = {}, T.RandomChannelPermutation()
    for _ = 1, 1200 do
      local order = permute(image.new(1, 1, { 97, 98, 99 })):tensor():bytes()
      counts[order] = (counts[order] or 0) + 1
    end
    for _, order in ipairs({ "abc", "acb", "bac", "bca", "cab", "cba" }) do
      assert.near(200, counts[order], 50)
    end
  end)

  it("subsample each segment of a clip", function()
    local frames = {}
    for i = 1, 10 do
      frames[i] = image.new(1, 1, i)
    end
    local subsample = T.UniformTemporalSubsample(3)
    assert.same({ 1, 5, 10 }, (pixels.numbers(subsample(stoker.clip(frames)))))
    local segments = stoker.clip(frames):arrange({ length = 5, layout = "clip" })
    assert.same({ { 1, 3, 5, 6, 8, 10 }, "2x1x3x1x1" }, { pixels.numbers(subsample(segments)) })
  end)

  it("apply a function to the values that it is for", function()
    local sample = { input = image.new(2, 2, 0), about = { class = 3 } }
    local named = T.Lambda(tostring, "number")(sample)
    assert.same({ "3", true }, { named.about.class, image.is(named.input) })
    assert.equal(tostring(sample.input), T.Lambda(tostring)(sample).input)
    assert.equal(3, T.Lambda(tostring, "image")(T.Identity()(sample)).about.class)
  end)
end)

describe("a transform's constructor", function()
  it("names a wrong argument", function()
    expect.error("bits must be a whole number from 0 to 8", T.RandomPosterize, 9)
    expect.error("quality must be a whole number", T.JPEG, { 50, 60.5 })
    expect.error("value must be a number, one for each channel", T.RandomErasing, { value = "noise" })
    expect.error("value cannot be given with mode", T.RandomErasing, { value = 1, mode = "pixel" })
    expect.error("the loader's dtype setting", T.ToDtype, "float16")
    expect.error("transformation_matrix must be square", T.LinearTransformation, { { 1, 2 } }, { 1 })
    expect.error("each type must be", T.Lambda, tostring, "picture")
    expect.error('has the key "p"', T.RandomApply, { T.Identity(), p = 0.1 })
    expect.error('has the key "max_size"', T.Resize, { size = { 8, max_size = 9 } })
    expect.error('has the key "fill"', T.Pad, { padding = { 1, 2, fill = 9 } })
    expect.error("argument 2", T.RandomOrder, {}, 0.5)
    expect.error("argument 3", T.On, "input", T.Identity(), T.Identity())
    expect.error("argument 2", T.Joint, print, print)
  end)

  it("refuses, for every parameter of every transform, a value that none could take", function()
    local descriptions = require("stoker.internal.augment.descriptions")
    local REQUIRED = {
      bits = 4,
      degrees = 5,
      dtype = "uint8",
      kernel_size = 3,
      keys = "input",
      mean_vector = { 1 },
      quality = 50,
      transform = {},
      transformation_matrix = { { 1 } },
      transforms = { {} },
    }
    local signatures = descriptions.signatures()
    for name in pairs(T) do
      assert.is_true(signatures[name] ~= nil or name == "Joint" or name == "Lambda", name)
      for _, parameter in ipairs(signatures[name] or {}) do
        for _, wrong in ipairs({ io.stdout, { 1, 1, stray = 1 }, 0 / 0 }) do
          local step = { name = name, [parameter.name] = wrong }
          for _, other in ipairs(signatures[name]) do
            step[other.name] = step[other.name] or other.required and (REQUIRED[other.name] or 8) or nil
          end
          local is_built, message = pcall(descriptions.build, step)
          assert(
            not is_built and not message:find("attempt to") and not message:find("mixes a batch"),
            ("%s takes %s for %s"):format(name, wrong, parameter.name)
          )
        end
      end
    end
  end)
end)
