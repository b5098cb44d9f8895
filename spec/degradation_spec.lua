-- Blur kernels, sharpening, shot noise and the transforms made of them, against their definitions.

local expect = require("spec.support.expect")
local pixels = require("spec.support.pixels")
local stoker = require("stoker")

local T, image, kernels, random, tensor = stoker.transforms, stoker.image, stoker.kernels, stoker.random, stoker.tensor

local function moments(picture)
  local values = picture:tensor():to("float64")
  local mean = values:mean()
  return mean, math.sqrt(values:clone():mul(values):mean() - mean ^ 2)
end

describe("stoker.kernels", function()
  ---The weights of `fall(p' C^-1 p)`, where the covariance C has these sigmas along axes turned by `degrees`.
  local function by_covariance(size, along, across, degrees, fall)
    local cos, sin = math.cos(math.rad(degrees)), math.sin(math.rad(degrees))
    local xx, yy = (along * cos) ^ 2 + (across * sin) ^ 2, (along * sin) ^ 2 + (across * cos) ^ 2
    local xy, rows = (along ^ 2 - across ^ 2) * cos * sin, {}
    for row = 1, size do
      rows[row] = {}
      for column = 1, size do
        local x, y = column - (size + 1) / 2, row - (size + 1) / 2
        rows[row][column] = fall((yy * x * x - 2 * xy * x * y + xx * y * y) / (xx * yy - xy * xy))
      end
    end
    local weights = tensor.from(rows, "float64")
    return weights:div(weights:sum())
  end

  it("has Gaussians and plateaus of any direction and steepness", function()
    for _, beta in ipairs({ 0.5, 1, 3 }) do
      local shape = { angle = 35, beta = beta }
      local gaussian = by_covariance(9, 2.5, 0.8, 35, function(square)
        return math.exp(-square ^ beta / 2)
      end)
      local plateau = by_covariance(9, 2.5, 0.8, 35, function(square)
        return 1 / (1 + square ^ beta)
      end)
      pixels.assert_close(gaussian, tensor.from(kernels.gaussian(9, { 2.5, 0.8 }, shape), "float64"), 1e-12)
      pixels.assert_close(plateau, tensor.from(kernels.plateau(9, { 2.5, 0.8 }, shape), "float64"), 1e-12)
    end
  end)

  it("has the Gaussian of image:blur", function()
    random.seed(1)
    local picture = pixels.random(20, 17, 3):float()
    pixels.assert_close(picture:blur(7, 1.3), picture:convolve(kernels.gaussian(7, 1.3)), 1e-6)
  end)

  it("has the circular sinc", function()
    -- The lower right corner of J1(2r) / 2r over its sum, from scipy.special.j1.
    local corner = {
      { 0.32871633, 0.18957886, -0.01085476 },
      { 0.18957886, 0.09302014, -0.03284884 },
      { -0.01085476, -0.03284884, -0.03822565 },
    }
    local rows = kernels.sinc(5, 2)
    for y = -2, 2 do
      for x = -2, 2 do
        assert.near(corner[math.abs(y) + 1][math.abs(x) + 1], rows[y + 3][x + 3], 1e-8)
      end
    end
  end)

  it("names what is wrong", function()
    expect.error("kernels.gaussian: the size must be an odd number", kernels.gaussian, 4, 1)
    expect.error("kernels.gaussian: the size", kernels.gaussian, 100001, 1)
    expect.error("kernels.plateau: sigma", kernels.plateau, 3, { 1, 2, 3 })
    expect.error("kernels.plateau: sigma", kernels.plateau, 3, 0)
    expect.error('"angel"', kernels.gaussian, 3, 1, { angel = 3 })
    expect.error("kernels.sinc: the cutoff", kernels.sinc, 3, 4)
  end)
end)

describe("image:unsharp", function()
  random.seed(2)
  local picture = pixels.random(9, 7, 3):resize(40, 31, "bicubic"):float()
  local values = picture:tensor()
  local detail = values - picture:blur(9, 2):tensor()
  local sharp = (values + detail * 1.5):clamp(0, 1)

  it("adds the difference from a blur, within black and white", function()
    pixels.assert_close(sharp, picture:unsharp(9, 2, 1.5), 1e-6)
    local bytes = picture:uint8()
    pixels.assert_close(bytes:float():unsharp(9, 2, 1.5):uint8(), bytes:unsharp(9, 2, 1.5), 1)
  end)

  it("weighs that by the blurred mask of differences above a threshold", function()
    local weights = image.from(detail:clone():abs():gt(0.04):to("float32")):blur(9, 2):tensor()
    assert.is_true(weights:mean() > 0.2 and weights:mean() < 0.8)
    pixels.assert_close(values + (sharp - values):mul(weights), picture:unsharp(9, 2, 1.5, 0.04), 1e-6)
  end)

  it("names what is wrong", function()
    expect.error("unsharp: the amount", picture.unsharp, picture, 9, 2)
    expect.error("unsharp: the threshold", picture.unsharp, picture, 9, 2, 1, -1)
    expect.error("before Normalize", picture.unsharp, picture:normalize(0.5, 0.5), 9, 2, 1)
  end)
end)

describe("Poisson noise", function()
  it("has Poisson's distribution at small and large means", function()
    for _, mean in ipairs({ 0.05, 1, 4.5, 9.99, 10, 37.2, 1000 }) do
      local counts = image.new(400, 250, mean / 4, "float32"):noise("poisson", 0.25, 7):linear(4):tensor()
      local found, logarithm, expected = stoker.mask.from(counts):histogram(), -mean, 0
      local seen = 0
      for count = 0, 2 * mean + 20 do
        expected, seen = expected + math.exp(logarithm), seen + (found[count] or 0)
        assert.near(expected, seen / counts:count(), 0.007, ("%d or fewer, at a mean of %g"):format(count, mean))
        logarithm = logarithm + math.log(mean / (count + 1))
      end
      assert.equal(counts:count(), seen)
    end
  end)

  it("leaves black, and takes negative values for it", function()
    assert.same({ 0, 0 }, (pixels.numbers(pixels.image({ { 0, -3 } }, "float32"):noise("poisson", 1, 1))))
  end)
end)

describe("RandomBlur", function()
  local dot = image.new(25, 25, 0, "float32"):paste(image.new(1, 1, 1, "float32"), 12, 12)

  ---The share of 400 draws whose kernel passes a test.
  local function share(transform, test)
    local count = 0
    random.seed(3)
    for _ = 1, 400 do
      count = count + (test(transform(dot):tensor()[1]) and 1 or 0)
    end
    return count / 400
  end

  local function is(rows)
    return function(kernel)
      return pixels.difference(dot:convolve(rows), kernel) < 1e-6
    end
  end

  it("chooses its kind of kernel by the weights", function()
    local blur = T.RandomBlur(7, 1.5, { 1, 0, 2, 0, 0, 5 }, 3, 2, 0.2, 2)
    assert.near(0.2, share(blur, is(kernels.sinc(7, 2))), 0.06)
    assert.near(0.1, share(blur, is(kernels.gaussian(7, 1.5))), 0.05)
    assert.near(0.2, share(blur, is(kernels.gaussian(7, 1.5, { beta = 3 }))), 0.06)
    assert.near(0.5, share(blur, is(kernels.plateau(7, 1.5, { beta = 2 }))), 0.08)
  end)

  it("draws each odd size alike", function()
    local blur = T.RandomBlur({ kernel_size = { 3, 7 }, sigma = 9, sinc_prob = 0, kernel_prob = { 1, 0, 0, 0, 0, 0 } })
    for _, side in ipairs({ 3, 5, 7 }) do
      assert.near(1 / 3, share(blur, is(kernels.gaussian(side, 9))), 0.08)
    end
  end)

  it("gives half of the draws to each side of a beta of 1, even where one side is empty", function()
    local blur = T.RandomBlur({ kernel_size = 7, sigma = 2, sinc_prob = 0, kernel_prob = { 0, 0, 0, 0, 1, 0 } })
    assert.near(0.5, share(blur, is(kernels.plateau(7, 2))), 0.08)
  end)

  it("names what is wrong", function()
    expect.error("RandomBlur: kernel_size must be an odd number", T.RandomBlur, { kernel_size = { 3, 8 } })
    expect.error("RandomBlur: kernel_prob must be a list of six", T.RandomBlur, { kernel_prob = { 1, 1 } })
    expect.error("RandomBlur: cutoff", T.RandomBlur, { cutoff = 4 })
  end)
end)

describe("the random noises", function()
  local grey = image.new(200, 200, { 0.4, 0.4, 0.4 }, "float32")

  local function is_grey(picture)
    return picture:select(1):tensor():equal(picture:select(3):tensor())
  end

  it("have the deviation that was asked for", function()
    local mean, deviation = moments(T.RandomGaussianNoise(0.05, 0)(grey))
    assert.near(0.4, mean, 0.001)
    assert.near(0.05, deviation, 0.001)
  end)

  it("count as many photons to white as the picture has levels, rounded up to a power of 2", function()
    local levels = {}
    for i = 1, 40 do
      levels[i] = i
    end
    local picture = image.new(200, 200, 102):paste(pixels.image({ levels }), 0, 0):float()
    local mean, deviation = moments(T.RandomPoissonNoise(0.5)(picture):crop(0, 1, 200, 199))
    assert.near(0.4, mean, 0.001)
    assert.near(0.5 * math.sqrt(0.4 / 64), deviation, 0.001)
  end)

  it("are grey with their probability, and keep the type", function()
    random.seed(4)
    local small = image.new(6, 6, { 100, 100, 100 })
    for _, noise in ipairs({ T.RandomGaussianNoise(0.1), T.RandomPoissonNoise(0.1) }) do
      local count = 0
      for _ = 1, 500 do
        count = count + (is_grey(noise(small)) and 1 or 0)
      end
      assert.near(200, count, 40)
      assert.equal("uint8", noise(small):dtype())
    end
  end)

  it("refuse what has no black and white, or no grey", function()
    expect.error("before Normalize", T.RandomGaussianNoise(), grey:normalize(0.5, 0.5))
    expect.error("grey noise needs 1 or 3 channels", T.RandomPoissonNoise(), grey:select({ 1, 2 }))
  end)
end)
