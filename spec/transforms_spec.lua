local stoker = require("stoker")
local T, image, tensor = stoker.transforms, stoker.image, stoker.tensor

local function row_image(values)
  return image.from(tensor.from({ values }, "uint8"))
end

local function row_of(picture)
  return picture:tensor():totable()[1][1]
end

local function blank(width, height)
  return image.new(width, height, { 0, 128, 255 })
end

local function origin_after(transform, width, height, ctx)
  local moved = transform(stoker.keypoints({ { 0, 0 } }, width, height), ctx)
  local point = moved:totable()[1]
  return { 0 - point[1], 0 - point[2], moved:width(), moved:height() }
end

local function tally(times, draw)
  local counts = {}
  for _ = 1, times do
    local outcome = draw()
    counts[outcome] = (counts[outcome] or 0) + 1
  end
  return counts
end

local function append(letter)
  return function(text)
    return text .. letter
  end
end

describe("transforms", function()
  before_each(function()
    stoker.random.seed(7)
  end)

  describe("give the worked values", function()
    it("of scaling and centre cropping, with halves to even", function()
      for _, case in ipairs({
        { 500, 375, 341, 256, 58, 16 },
        { 375, 500, 256, 341, 16, 58 },
        { 640, 427, 383, 256, 80, 16 },
      }) do
        assert.same({ 0, 0, case[3], case[4] }, origin_after(T.Resize(256), case[1], case[2]))
        assert.same({ case[5], case[6], 224, 224 }, origin_after(T.CenterCrop(224), case[3], case[4]))
      end
    end)

    it("of the resized crop's fallback", function()
      assert.same({ 486, 0, 27, 20 }, origin_after(T.RandomResizedCrop({ 20, 27 }), 1000, 20))
    end)

    it("of padding", function()
      local row = row_image({ 1, 2, 3, 4, 5, 6 })
      assert.same({ 4, 3, 2, 1, 1, 2, 3, 4, 5, 6, 6, 5, 4, 3 }, row_of(T.Pad({ 4, 0 }, 0, "symmetric")(row)))
      assert.same({ 5, 4, 3, 2, 1, 2, 3, 4, 5, 6, 5, 4, 3, 2 }, row_of(T.Pad({ 4, 0 }, 0, "reflect")(row)))
    end)

    it("of resampling", function()
      local row = row_image({ 0, 100, 200, 50 })
      assert.same({ 71, 121 }, row_of(T.Resize({ 1, 2 })(row)))
      assert.same({ 50, 125 }, row_of(T.Resize({ 1, 2 }, "opencv_bilinear")(row)))
      assert.same({ 41, 134 }, row_of(T.Resize({ 1, 2 }, { interpolation = "opencv_bicubic" })(row)))
    end)

    it("of normalising", function()
      local result = T.Normalize({ 0.485, 0.456, 0.406 }, { 0.229, 0.224, 0.225 })(blank(1, 1)):tensor():totable()
      for channel, expected in ipairs({ -2.117904, 0.205182, 2.64 }) do
        assert.near(expected, result[channel][1][1], 1e-5)
      end
    end)
  end)

  describe("draw", function()
    it("every crop offset equally often", function()
      local crop = T.RandomCrop(32, 1)
      local counts = tally(4500, function()
        return table.concat(origin_after(crop, 32, 32), " ")
      end)
      for x = -1, 1 do
        for y = -1, 1 do
          assert.near(500, counts[("%d %d 32 32"):format(x, y)], 80)
        end
      end
    end)

    it("flips, options, choices and orders with their probabilities", function()
      local flip = T.RandomHorizontalFlip(0.2)
      assert.near(
        400,
        tally(2000, function()
          return origin_after(flip, 5, 5)[1]
        end)[-5],
        70
      )

      local function outcomes(transform)
        return tally(3000, function()
          return transform("")
        end)
      end
      local a, b, c = append("a"), append("b"), append("c")
      assert.near(900, outcomes(T.RandomApply({ a, b }, 0.3)).ab, 100)
      assert.near(1000, outcomes(T.RandomChoice({ a, b, c })).c, 100)
      local weighted = outcomes(T.RandomChoice({ a, b, c }, { 1, 0, 3 }))
      assert.near(750, weighted.a, 100)
      assert.is_nil(weighted.b)
      for _, count in pairs(outcomes(T.RandomOrder({ a, b, c }))) do
        assert.near(500, count, 80)
      end
    end)

    it("whole shifts within the given fractions", function()
      local shift = T.RandomAffine(0, { 0.1, 0 })
      local counts = tally(2000, function()
        return origin_after(shift, 20, 20)[1]
      end)
      for x, expected in pairs({ [-2] = 250, [-1] = 500, [0] = 500, [1] = 500, [2] = 250 }) do
        assert.near(expected, counts[x], 80)
      end
    end)

    it("noise on the scale of 0 to 1, whatever the type", function()
      local grey = image.new(100, 100, { 100 })
      for _, case in ipairs({ { grey, 255 }, { grey:float(), 1 } }) do
        local normal = T.GaussianNoise(0.1, 0.05)(case[1]):tensor():to("float32") / case[2]
        assert.near(100 / 255 + 0.1, normal:mean(), 0.003)
        assert.near(0.05, normal:std(), 0.003)
        local uniform = T.UniformNoise(0.2)(case[1]):tensor():to("float32") / case[2]
        assert.near(100 / 255 - 0.2, uniform:min(), 0.005)
        assert.near(100 / 255 + 0.2, uniform:max(), 0.005)
      end
      assert.equal(1, T.GaussianNoise(0, 1)(grey:float()):tensor():max())
      assert.is_true(T.GaussianNoise(0, 1, false)(grey:float()):tensor():max() > 2)
    end)

    it("once for all the values of a sample", function()
      local picture = image.load("spec/fixtures/torchvision/source.png")
      local augment = T.Compose({ T.RandomResizedCrop(8), T.ColorJitter(0.4, 0.4, 0.4, 0.1), T.GaussianBlur(3) })
      local result = augment({ a = picture, more = { picture, stoker.clip({ picture }) } })
      assert.equal(result.a:tensor():bytes(), result.more[1]:tensor():bytes())
      assert.equal(result.a:tensor():bytes(), result.more[2]:tensor():bytes())
      assert.not_equal(result.a:tensor():bytes(), augment(picture):tensor():bytes())
    end)
  end)

  describe("on a table", function()
    local sample
    before_each(function()
      sample = {
        input = blank(8, 6),
        target = 3,
        weights = tensor.from({ 1, 2 }),
        labels = { mask = stoker.mask.from(tensor.zeros("uint8", 6, 8):fill(9)), name = "x" },
      }
    end)

    it("leave the original alone and pass other values through", function()
      local result = T.Compose({ T.CenterCrop(4), T.ColorJitter({ 2, 2 }), T.ToTensor() })(sample)
      assert.same(
        { 8, 8, 4, 4 },
        { sample.input:width(), sample.labels.mask:width(), result.input:width(), result.labels.mask:width() }
      )
      assert.same({ 3, "x", "float32" }, { result.target, result.labels.name, result.input:dtype() })
      assert.is_true(rawequal(sample.weights, result.weights))
      assert.equal(9, result.labels.mask:tensor():max())
    end)

    it("pad a mask with its own fill", function()
      local result = T.RandomCrop({ 6, 20 }, { pad_if_needed = true, fill = 7 })(sample)
      assert.same({ 20, 6 }, { result.input:width(), result.input:height() })
      assert.equal(255, result.labels.mask:tensor():max())
      assert.equal(7, result.input:tensor()[3]:min())
    end)

    it("can be restricted with On", function()
      local one = T.On("input", T.Resize(3))(sample)
      assert.same({ 4, 8 }, { one.input:width(), one.labels.mask:width() })
      sample.other = blank(2, 2)
      local two = T.On({ "input", "labels" }, T.Resize(3))(sample)
      assert.same({ 4, 4, 2 }, { two.input:width(), two.labels.mask:width(), two.other:width() })
      assert.error_matches(function()
        T.On("image", T.ToTensor())(sample)
      end, 'no "image", only "input", "labels"')
    end)

    it("turn each value into a list of crops, which later transforms reach", function()
      local result = T.Compose({ T.FiveCrop(2), T.ToTensor() })(sample)
      assert.same(
        { 5, 5, "float32", 3 },
        { #result.input, #result.labels.mask, result.input[5]:dtype(), result.target }
      )
    end)

    it("name the first two sizes that differ", function()
      sample.labels.boxes = stoker.boxes({}, 9, 6)
      for letter in ("jklmnopq"):gmatch(".") do
        sample[letter] = sample.input
      end
      for _, transform in ipairs({
        T.Resize(3),
        T.Pad(1),
        T.RandomCrop(2, 1),
        T.RandomVerticalFlip(0),
        T.RandomRotation(9),
      }) do
        assert.error_matches(function()
          transform(sample)
        end, '"input" is 8x6, but "labels.boxes" is 9x6')
      end
    end)

    it("refuse one that contains itself", function()
      sample.labels.parent = sample
      assert.error_matches(function()
        T.ToTensor()(sample)
      end, "contain itself")
    end)
  end)

  it("take their size from ctx if it is omitted or a function", function()
    assert.same({ 0, 0, 64, 32 }, origin_after(T.Resize(), 20, 10, { size = 32 }))
    assert.same({ 0, 0, 64, 32 }, origin_after(T.Resize({ interpolation = "nearest" }), 20, 10, { size = 32 }))
    local half = T.Compose({ T.CenterCrop(function(ctx)
      return { ctx.size / 2, ctx.size }
    end) })
    assert.same({ 6, 3, 8, 4 }, origin_after(half, 20, 10, { size = 8 }))
    assert.error_matches(function()
      T.RandomResizedCrop()(blank(4, 4), {})
    end, "needs ctx.size")
  end)

  it("report mistakes when they are made", function()
    for _, case in ipairs({
      { "size must be a whole number", T.Resize, 2.5 },
      { 'did you mean "interpolation"', T.Resize, 2, { interpolate = "nearest" } },
      { "interpolation must be one of", T.Resize, 2, "cubic" },
      { "both by position and by name", T.Resize, 2, { size = 3 } },
      { "takes at most 1 arguments", T.CenterCrop, 2, 3 },
      { "padding must be a number", T.Pad, { 1, 2, 3 } },
      { "p must be a number from 0 to 1", T.RandomHorizontalFlip, 50 },
      { "scale must be { least, most }", T.RandomResizedCrop, 2, { 1, 0.5 } },
      { '"degrees" is required', T.RandomAffine },
      { "hue must be a number from 0 to 0.5", T.ColorJitter, { hue = 0.6 } },
      { "odd number", T.GaussianBlur, 4 },
      { "mean has 1 numbers, but std has 2", T.Normalize, { 1 }, { 1, 1 } },
      { "std must not be 0", T.Normalize, { 1 }, { 0 } },
      { "item 1 must be a transform", T.Compose, { nil, T.ToTensor() } },
      { "one list of transforms", T.Compose, T.ToTensor(), T.ToTensor() },
      { "2 weights for 1 transforms", T.RandomChoice, { T.ToTensor() }, { 1, 2 } },
      { "a crop of 5x5 does not fit in 4x9", T.RandomCrop(5), blank(4, 9) },
      { "item 2 returned nothing", T.Compose({ T.ToTensor(), function() end }), {} },
    }) do
      assert.error_matches(function()
        case[2](unpack(case, 3))
      end, case[1], nil, true)
    end
  end)
end)
