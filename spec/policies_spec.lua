local expect = require("spec.support.expect")
local files = require("spec.support.files")
local pixels = require("spec.support.pixels")
local stoker = require("stoker")

local T, image, random = stoker.transforms, stoker.image, stoker.random

local MOVING = {
  AutoAugment = T.AutoAugment("svhn"),
  RandAugment = T.RandAugment(),
  TrivialAugmentWide = T.TrivialAugmentWide(),
  timm = T.RandAugment("rand-m9-mstd0.5-inc1", { interpolation = "nearest" }),
}

describe("a policy", function()
  for name, policy in pairs(MOVING) do
    it(name .. " keeps masks, keypoints and frames with the picture", function()
      local spot = image.new(80, 64, 0):paste(image.new(9, 9, 1), 30, 22)
      local picture, moved = spot:linear(200, 20):grayscale(3), 0
      local sample = {
        input = picture,
        frames = stoker.clip({ picture, picture }),
        mask = stoker.mask.from(spot),
        point = stoker.keypoints({ { 34.5, 26.5 } }, 80, 64),
      }
      for seed = 1, 60 do
        random.seed(seed)
        local result = policy(sample)
        assert.equal(result.input:tensor():bytes(), result.frames:frames()[2]:tensor():bytes())
        local inside = result.mask:eq(1):erode(5) -- Sharpening changes the rim.
        local levels = result.input:histogram(inside)[1]
        assert.equal(levels:sum(), levels:max(), "the mask shows one level of the picture")
        local x, y = unpack(result.point:totable()[1])
        if x > 6 and y > 6 and x < 74 and y < 58 and name ~= "timm" then
          assert.equal(1, result.mask:tensor():view(64, 80)[math.floor(y) + 1][math.floor(x) + 1])
        end
        moved = moved + (x ~= 34.5 and 1 or 0)
      end
      assert.is_true(moved > 5)
    end)

    it(name .. " keeps the type and size of any image", function()
      random.seed(1)
      for _, dtype in ipairs({ "uint8", "uint16", "float" }) do
        for _, picture in ipairs({ pixels.random(9, 7, 3), pixels.random(1, 1, 1) }) do
          picture = picture[dtype](picture)
          for _ = 1, 60 do
            local result = policy(picture)
            assert.equal(tostring(picture), tostring(result))
            assert.is_true(dtype ~= "float" or result:tensor():min() >= 0 and result:tensor():max() <= 1.0001)
          end
        end
      end
    end)
  end

  it("AugMix treats frames alike, and refuses labels that cannot follow", function()
    random.seed(1)
    local picture = pixels.random(20, 16, 3)
    local first, second = unpack(T.AugMix()(stoker.clip({ picture, picture })):frames())
    assert.equal(first:tensor():bytes(), second:tensor():bytes())
    assert.are_not.equal(picture:tensor():bytes(), first:tensor():bytes())
    expect.error('"found" cannot follow', T.AugMix(), { input = picture, found = stoker.boxes({}, 20, 16) })
  end)

  it("fills each kind of value with its own number", function()
    local policy, fills = T.RandAugment(30, 30, { fill = { image = 9, mask = 7 } }), {}
    random.seed(1)
    local result = policy({ mask = stoker.mask.from(image.new(16, 16, 1)) })
    for _, label in ipairs(pixels.numbers(result.mask)) do
      fills[label] = true
    end
    fills[1] = nil
    assert.same({ [7] = true }, fills)
  end)

  it("refuses an unfit image, whichever operation it draws", function()
    expect.error("RandAugment must come before Normalize", T.RandAugment(0), image.new(4, 4, 9):normalize(0.5, 1))
    expect.error("RandAugment: expected 1 or 3 channels", T.RandAugment(0), image.new(4, 4, { 1, 2, 3, 4 }))
    expect.error("RandAugment: fill has 3 values", T.RandAugment(0, { fill = { 1, 2, 3 } }), image.new(4, 4, 9))
  end)

  it("names a wrong argument", function()
    expect.error("magnitude must be a whole number from 0 to 30, got 31", T.RandAugment, 2, 31)
    expect.error('unknown option "std"; did you mean "mstd"', T.RandAugment, "rand-m9-std0.5")
    expect.error('the section "inc" is not a name and a number', T.RandAugment, "rand-m9-inc")
    expect.error("m is given twice", T.RandAugment, "rand-m9-m5")
    expect.error("m must be a whole number", T.RandAugment, "rand-m9.5")
    expect.error("n must be a whole number from 0 to 15", T.RandAugment, "rand-tweights-n16")
    expect.error("the configuration must be a string such as", T.RandAugment, "random")
    expect.error("magnitude cannot be given with", T.RandAugment, "rand-m9", 5)
    expect.error("num_ops cannot be given with", T.RandAugment, { config = "rand-n3", num_ops = 2 })
    expect.error("interpolation must be one of", T.AugMix, { interpolation = "hamming" })
    expect.error("policy must be one of", T.AutoAugment, "coco")
    expect.error("severity must be a whole number from 1 to 10", T.AugMix, 11)
    expect.error("fill must be", T.TrivialAugmentWide, { fill = "grey" })
  end)
end)

describe("the ImageNet recipe's options", function()
  local root

  setup(function()
    root = stoker.synthetic.imagefolder(files.temporary_folder(), { train = 6, val = 6, size = 64 })
  end)

  local function bytes(options, settings)
    settings = settings or {}
    options.root, options.size = root, options.size or not settings.transform and 32 or nil
    settings.dataset, settings.options, settings.batch_size, settings.threads = "imagefolder", options, 6, 0
    local loader = stoker.loader(settings)
    local _, batch = loader:run()()
    loader:close()
    return batch.input:bytes()
  end

  local function written_out(filter, policy)
    local crop = { name = "RandomResizedCrop", size = 32, interpolation = filter }
    local normalize = { name = "Normalize", mean = stoker.imagenet.mean, std = stoker.imagenet.std }
    return bytes({}, { transform = { crop, { name = "RandomHorizontalFlip" }, policy, normalize } })
  end

  it("put a filter and a policy into the recipe", function()
    local config, wide = "rand-m9-mstd0.5-inc1", { name = "TrivialAugmentWide", interpolation = "bilinear" }
    local timms = { name = "RandAugment", config = config, interpolation = "bicubic", fill = { 124, 116, 104 } }
    assert.is_true(written_out("bicubic", {}) == bytes({ interpolation = "bicubic" }))
    assert.is_true(written_out("bicubic", timms) == bytes({ interpolation = "bicubic", augment = config }))
    for _, augment in ipairs({ "TrivialAugmentWide", "ta_wide", "trivial_augment", wide, { wide } }) do
      assert.is_true(written_out("bilinear", wide) == bytes({ augment = augment }))
    end
  end)

  it("augment only for training", function()
    assert.is_true(bytes({}, { split = "val" }) == bytes({ augment = "ra" }, { split = "val" }))
    assert.is_false(bytes({}, { split = "val" }) == bytes({ interpolation = "nearest" }, { split = "val" }))
  end)

  it("are never ignored", function()
    expect.error('augment must be "AugMix"', bytes, { augment = "strong" }, { split = "val" })
    expect.error("augment must be a string or a table", bytes, { augment = true })
    expect.error("interpolation must be one of", bytes, { augment = "ra", interpolation = "box" })
    local replaced = { augment = "ra", interpolation = "bicubic", normalize = false, recipe = "opencv", size = 8 }
    for key, value in pairs(replaced) do
      expect.error(('"%s" would have no effect'):format(key), bytes, { [key] = value }, { transform = {} })
    end
  end)

  it("are not taken from a script's own options of the same names", function()
    local picture = stoker.synthetic.texture(40, 30, 1)
    local function result(options)
      stoker.random.seed(1)
      return stoker.imagenet.recipe("train", options)(picture):tensor():bytes()
    end
    for _, own in ipairs({ { augment = true }, { augment = "ra" }, { interpolation = "cubic" } }) do
      assert.is_true(result({}) == result(own))
    end
  end)

  it("work from the command, beside a postprocess", function()
    local output, code = files.shell(table.concat({
      "bin/stoker check imagefolder --batch-size 2 --set size=16 --set root=" .. root,
      "--set 'augment={{name = RandomErasing, scale = {0.1, 0.2}}}'",
      "--postprocess '{name = CutMix, num_classes = 50}'",
    }, " "))
    assert.equal(0, code, output)
    assert.matches("target +50 +float32", output)
  end)
end)
