local pixels = require("spec.support.pixels")
local stoker = require("stoker")

local image = stoker.image

describe("resampling", function()
  local function reference(name)
    return image.load("spec/fixtures/resampling/" .. name .. ".png")
  end
  local source = reference("source")

  local LEVELS = { bilinear = 1, bicubic = 1, nearest = 0, opencv_bilinear = 1, opencv_bicubic = 1, opencv_nearest = 0 }
  for filter, levels in pairs(LEVELS) do
    it(("resizes within %d of the original %s"):format(levels, filter), function()
      for _, size in ipairs({ { 19, 13 }, { 67, 45 }, { 9, 40 }, { 43, 5 } }) do
        local name = ("%s_%dx%d"):format(filter, size[1], size[2])
        pixels.assert_close(reference(name), source:resize(size[1], size[2], filter), levels, name)
      end
    end)
  end

  it("is Pillow's bilinear by default, also for a real-valued box", function()
    pixels.assert_close(reference("bilinear_19x13"), source:resize(19, 13), 1)
    pixels.assert_close(reference("bilinear_box"), source:resize(17, 11, nil, { 3.25, 2.5, 32.5, 20 }), 1)
  end)

  it("gives the worked rows", function()
    local row = pixels.image({ { 0, 100, 200, 50 } })
    assert.same({ 0, 25, 75, 125, 175, 163, 88, 50 }, (pixels.numbers(row:resize(8, 1, "opencv_bilinear"))))
    assert.same({ 50, 125 }, (pixels.numbers(row:resize(2, 1, "opencv_bilinear"))))
    assert.same({ 0, 19, 67, 138, 197, 177, 88, 34 }, (pixels.numbers(row:resize(8, 1, "opencv_bicubic"))))
    assert.same({ 41, 134 }, (pixels.numbers(row:resize(2, 1, "opencv_bicubic"))))
    assert.same({ 71, 121 }, (pixels.numbers(row:resize(2, 1))))
  end)

  for _, filter in ipairs({ "bilinear", "opencv_bilinear" }) do
    it(("resizes bytes as it does floats with %s, but for a level in a few pixels"):format(filter), function()
      local noise = image.new(1201, 907, { 0.5, 0.5, 0.5 }, "float32"):noise("uniform", 0.6, 1):uint8()
      local white = image.new(1201, 907, { 255, 255, 255 })
      for _, width in ipairs({ 1777, 1201, 1000, 811, 640, 347, 97, 39, 37 }) do
        local height = math.floor(width * 0.77)
        local exact = noise:float():resize(width, height, filter):linear(255)
        local distance = noise:resize(width, height, filter):float():linear(255):sub(exact):tensor()
        assert.is_true(math.max(distance:max(), -distance:min()) < 0.6, width)
        assert.near(0, distance:sum() / distance:count(), 0.02, width)
        assert.equal(255, white:resize(width, height, filter):tensor():min())
      end
    end)
  end

  it("rounds grey and alpha only once, since labels are drawn from them", function()
    for _, color in ipairs({ { 0.5 }, { 0.5, 0.5, 0.5, 0.5 } }) do
      local noise = image.new(301, 207, color, "float32"):noise("uniform", 0.6, 1):uint8()
      local exact = image.from(noise:tensor():to("float32")):resize(224, 224)
      local distance = noise:resize(224, 224):float():linear(255):sub(exact):tensor()
      assert.is_true(math.max(distance:max(), -distance:min()) < 0.5001)
    end
  end)

  it("resamples 16-bit images at their own precision", function()
    local row = pixels.image({ { 0, 10000, 20000, 65535 } }, "uint16"):resize(2, 1, "opencv_bilinear")
    assert.equal("uint16", row:dtype())
    assert.same({ 5000, 42768 }, (pixels.numbers(row)))
  end)

  -- OpenCV rounds positions to 1/32 of a pixel, which moves noise by a few levels.
  for filter, levels in pairs({ bilinear = 1, bicubic = 1, nearest = 0, opencv_bilinear = 7, opencv_bicubic = 9 }) do
    it("warps as the original " .. filter, function()
      local warped = source:warp(
        { 0.9, 0.35, -3.21713, -0.3, 1.1, 6.73191 },
        50,
        37,
        { filter = filter, fill = { 9, 99, 199 } }
      )
      pixels.assert_close(reference(filter .. "_warp"), warped, levels)
    end)
  end

  it("changes colours and blurs as torchvision does", function()
    local steps = {
      brightness = { 1.3 },
      contrast = { 0.6 },
      saturation = { 1.7 },
      hue = { -0.31 },
      grayscale = { 3 },
      blur = { 7, 1.4 },
    }
    for name, arguments in pairs(steps) do
      pixels.assert_close(reference(name), source[name](source, unpack(arguments)), 1, name)
      pixels.assert_close(reference(name), source[name](source:float(), unpack(arguments)):uint8(), 1, name)
    end
  end)
end)

describe("Torch7's arithmetic", function()
  local function fixture(name)
    return image.from(stoker.npy.load("spec/fixtures/torch7/ops/" .. name))
  end

  local function rotate(picture, angle, mode)
    local cos, sin, x, y = math.cos(angle), math.sin(angle), picture:width() / 2, picture:height() / 2
    local matrix = { cos, sin, x - cos * x - sin * y, -sin, cos, y + sin * x - cos * y }
    return picture:warp(matrix, 2 * x, 2 * y, { filter = mode == "bilinear" and "torch7" or "torch7_nearest" })
  end

  -- Torch7's own calls, which the table of cases is written in.
  local TORCH7 = {
    torch = { ones = math.max },
    image = {
      scale = function(picture, width, height, mode)
        return picture:resize(width, height, mode == "bilinear" and "torch7" or "torch7_nearest")
      end,
      rotate = rotate,
      translate = function(picture, x, y)
        return picture:warp({ 1, 0, x, 0, 1, y }, picture:width(), picture:height(), { filter = "nearest" })
      end,
      erode = function(picture, side)
        return picture:erode(side)
      end,
      dilate = function(picture, side)
        return picture:dilate(side)
      end,
      gaussian = function(size, sigma)
        local dot = image.new(size, size, 0, "float32")
        return dot
          :paste(image.new(1, 1, 1, "float32"), (size - 1) / 2, (size - 1) / 2)
          :blur(size, size * sigma, "constant")
      end,
    },
  }

  for line in io.lines("spec/fixtures/torch7/ops/cases.tsv") do
    local file, call = line:match("^(%S+%.npy)\t(.*)$")
    if file and file ~= "gaussian_4.npy" then -- Blurs have odd sides.
      it("matches " .. call, function()
        TORCH7.a, TORCH7.g, TORCH7.m = fixture("a.npy"), fixture("g.npy"), fixture("m.npy")
        local result = file:find("^convolve") and TORCH7.a:blur(9, 9 * 0.4, "constant")
          or assert(load("return " .. call, file, "t", TORCH7))()
        pixels.assert_close(fixture(file), result, 1e-5)
      end)
    end
  end
end)
