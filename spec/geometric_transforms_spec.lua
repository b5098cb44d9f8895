-- The expected means and deviations are torchvision's: see fixtures/warps/draws.py.

local pixels = require("spec.support.pixels")
local stoker = require("stoker")

local T, image, random = stoker.transforms, stoker.image, stoker.random

local function size_of(value)
  return { value:width(), value:height() }
end

local function mask_of(rows)
  return stoker.mask.from(stoker.tensor.from(rows, "uint8"))
end

---Holds the numbers that `draw` gives to their means, within five standard errors, and to their deviations.
local function assert_distribution(draws, draw, means, deviations, spread_tolerance)
  random.seed(1)
  local sums, squares = {}, {}
  for _ = 1, draws do
    for i, value in ipairs(draw()) do
      sums[i], squares[i] = (sums[i] or 0) + value / draws, (squares[i] or 0) + value ^ 2 / draws
    end
  end
  for i, mean in ipairs(means) do
    assert.near(mean, sums[i], 1e-3 + 5 * deviations[i] / math.sqrt(draws), "mean " .. i)
    local deviation = math.sqrt(math.abs(squares[i] - sums[i] ^ 2))
    assert.near(deviations[i], deviation, 1e-3 + spread_tolerance * deviations[i], "deviation " .. i)
  end
end

describe("as torchvision does,", function()
  -- Where the corners (0, 0) and (63, 47) of a picture of 64x48 land, and its new size.
  for name, case in pairs({
    ScaleJitter = {
      T.ScaleJitter({ 100, 60 }),
      { 0, 0, 82.238, 61.228, 83.543, 62.531 },
      { 0, 0, 43.078, 32.137, 43.762, 32.821 },
    },
    RandomShortestSize = {
      T.RandomShortestSize({ 20, 30, 90 }, 100),
      { 0, 0, 54.171, 40.579, 55.031, 41.442 },
      { 0, 0, 31.52, 23.366, 32.02, 23.863 },
    },
    RandomResize = {
      T.RandomResize(10, 14),
      { 0, 0, 14.757, 11.253, 14.992, 11.492 },
      { 0, 0, 1.554, 1.093, 1.579, 1.116 },
    },
    RandomZoomOut = {
      T.RandomZoomOut(),
      { 24.03, 17.619, 87.03, 64.619, 111.905, 83.865 },
      { 38.387, 28.339, 38.387, 28.339, 61.467, 46.049 },
    },
    RandomPerspective = {
      T.RandomPerspective(),
      { 3.984, 2.99, 59.058, 44.059, 64, 48 },
      { 5.302, 4.022, 5.258, 3.96, 0, 0 },
    },
  }) do
    it(name .. " draws", function()
      local corners = stoker.keypoints({ { 0, 0 }, { 63, 47 } }, 64, 48)
      assert_distribution(6000, function()
        local moved = case[1](corners)
        local first, last = unpack(moved:totable())
        return { first[1], first[2], last[1], last[2], moved:width(), moved:height() }
      end, case[2], case[3], 0.05)
    end)
  end

  local Witness = {}
  stoker.spatial.define(Witness, {
    size = function()
      return 64, 48
    end,
    move = function(_, step)
      return setmetatable({ field = step.field }, Witness)
    end,
  })

  -- The squares of a vector, and of its changes 4 pixels across and down.
  for name, case in pairs({
    ["by default"] = {
      T.ElasticTransform(),
      { 0.694, 0.67, 0.202, 0.192, 0.196, 0.197 },
      { 0.975, 0.959, 0.279, 0.267, 0.277, 0.281 },
    },
    ["for each axis"] = {
      T.ElasticTransform({ 30, 80 }, { 2, 4 }),
      { 0.754, 5.484, 1.025, 6.741, 0.382, 2.451 },
      { 1.091, 7.732, 1.382, 9.413, 0.538, 3.344 },
    },
  }) do
    it("ElasticTransform draws " .. name, function()
      assert_distribution(1500, function()
        local u, v = unpack(case[1](setmetatable({}, Witness)).field:crop(30, 22, 5, 5):tensor():totable())
        local x, y = u[1][1], v[1][1]
        return { x ^ 2, y ^ 2, (u[1][5] - x) ^ 2, (v[1][5] - y) ^ 2, (u[5][1] - x) ^ 2, (v[5][1] - y) ^ 2 }
      end, case[2], case[3], 0.25)
    end)
  end

  it("Resize takes the longer side alone", function()
    assert.same({ 30, 21 }, size_of(T.Resize({ max_size = 30 })(image.new(7, 5, 0))))
    assert.same({ 3, 10 }, size_of(T.Resize({ max_size = 10 })(image.new(17, 50, 0))))
    assert.same({ 14, 10 }, size_of(T.Resize({ max_size = 30 })(image.new(7, 5, 0), { size = 10 })))
  end)

  it("negative padding crops", function()
    local labels = mask_of({ { 1, 2, 3, 4 }, { 5, 6, 7, 8 } })
    assert.same({ { 6, 7, 8, 7, 6 } }, T.Pad({ -1, -1, 2, 0 }, 0, "reflect")(labels):tensor():totable())
    assert.error_matches(function()
      T.Pad(-1)(labels)
    end, "Pad: the negative padding leaves nothing of 4x2")
  end)

  it("a fill may differ by kind", function()
    local sample = { image.new(1, 1, { 1, 1 }), mask_of({ { 1 } }) }
    for _, case in ipairs({
      { { image = { 5, 6 }, mask = 7 }, { 1, 5, 1, 6 }, { 1, 7 } },
      { { image = 5 }, { 1, 5, 1, 5 }, { 1, 255 } },
      { { mask = 7 }, { 1, 0, 1, 0 }, { 1, 7 } },
      { { image = 5, others = 3 }, { 1, 5, 1, 5 }, { 1, 3 } },
    }) do
      local padded = T.Pad({ 0, 0, 1, 0 }, { fill = case[1] })(sample)
      assert.same({ case[2], case[3] }, { (pixels.numbers(padded[1])), (pixels.numbers(padded[2])) })
    end
    local turned = T.RandomRotation({ 45, 45 }, { fill = { mask = 7 } })(stoker.mask.from(image.new(9, 9, 1)))
    assert.same({ 1, 7 }, (select(2, turned:histogram())))
  end)
end)

describe("cat_max_ratio", function()
  -- How often each place is chosen for a crop of 4x1.
  local function shares(row, options, sample)
    random.seed(1)
    local crop, found, draws = T.RandomCrop({ 1, 4 }, options), {}, 3000
    sample = sample or {}
    sample.labels, sample.origin = mask_of({ row }), stoker.keypoints({ { 0, 0 } }, #row, 1)
    for _ = 1, draws do
      local x = 1 - crop(sample).origin:totable()[1][1]
      found[x] = (found[x] or 0) + 1 / draws
    end
    return found
  end

  it("draws up to eleven times for a crop in which no class has that share", function()
    local found = shares({ 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2 }, { cat_max_ratio = 0.75 })
    assert.near(1 - 0.9 ^ 11, found[9], 0.03)
    assert.near(0.9 ^ 10 / 10, found[8], 0.015)
  end)

  it("leaves out the ignored label", function()
    local row = { 255, 255, 255, 255, 1, 1, 9, 9 }
    assert.near(1, shares(row, { cat_max_ratio = 0.6 })[5], 0.12)
    assert.near(1, shares(row, { cat_max_ratio = 0.6, ignore_index = 9 })[3], 0.12)
  end)

  it("changes no draw when it is 1, or when the first crop will do", function()
    local row = { 1, 2, 3, 4, 5, 6, 7, 8 }
    assert.same(shares(row), shares(row, { cat_max_ratio = 1 }))
    assert.same(shares(row), shares(row, { cat_max_ratio = 0.5 }))
  end)

  it("must be told which of several masks to count", function()
    local row, depth = { 1, 1, 1, 1, 2, 2 }, mask_of({ { 1, 2, 3, 4, 5, 6 } })
    assert.near(1, shares(row, { cat_max_ratio = 0.75, mask_key = "labels" }, { depth = depth })[3], 0.03)
    assert.error_matches(function()
      shares(row, { cat_max_ratio = 0.75 }, { depth = depth })
    end, '"depth" and "labels" are both masks')
    assert.error_matches(function()
      T.RandomCrop(1, { cat_max_ratio = 0.75 })(image.new(2, 2, 0))
    end, "cat_max_ratio needs a mask")
  end)
end)

describe("a geometric transform", function()
  it("takes pictures as small as one pixel", function()
    for _, made in ipairs({ T.RandomPerspective(1, 1), T.ElasticTransform(), T.ScaleJitter(2), T.RandomZoomOut() }) do
      for seed = 1, 100 do
        random.seed(seed)
        assert.equal(3, made(image.new(random.integer(1, 5), random.integer(1, 5), { 1, 2, 3 })):tensor():size(1))
      end
    end
  end)

  it("names a wrong argument", function()
    for message, call in pairs({
      ["RandomResize: max_size must be above min_size"] = { T.RandomResize, 5, 5 },
      ["RandomShortestSize: min_size must be a whole number"] = { T.RandomShortestSize, { 5, 0.5 } },
      ["ScaleJitter: target_size must be"] = { T.ScaleJitter, { 1, 2, 3 } },
      ["RandomZoomOut: side_range%[1%] must be"] = { T.RandomZoomOut, 0, { 0.5, 2 } },
      ["RandomPerspective: distortion_scale must be"] = { T.RandomPerspective, 1.5 },
      ["RandomPerspective: interpolation must be"] = { T.RandomPerspective, { interpolation = "box" } },
      ["ElasticTransform: sigma must be"] = { T.ElasticTransform, 50, -1 },
      ['Pad: fill: unknown option "masks"'] = { T.Pad, 1, { fill = { masks = 1 } } },
      ["antialias cannot be false"] = { T.Resize, 5, "lanczos", { antialias = false } },
      ["ignore_index has no effect without cat_max_ratio"] = { T.RandomCrop, 5, { ignore_index = 0 } },
    }) do
      assert.error_matches(function()
        call[1](unpack(call, 2))
      end, message)
    end
  end)
end)
