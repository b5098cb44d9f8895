local expect = require("spec.support.expect")
local files = require("spec.support.files")
local pixels = require("spec.support.pixels")
local stoker = require("stoker")

local image, random = stoker.image, stoker.random

local function numbers(value)
  return (pixels.numbers(value))
end

describe("an image", function()
  local row = pixels.image({ { 1, 2, 3, 4, 5, 6 } })

  it("crops, flips and transposes", function()
    local picture = pixels.image({ { 1, 2, 3 }, { 4, 5, 6 } })
    assert.same({ { { 5, 6 } } }, picture:crop(1, 1, 2, 1):tensor():totable())
    assert.same({ 3, 2, 1, 6, 5, 4 }, numbers(picture:hflip()))
    assert.same({ 4, 5, 6, 1, 2, 3 }, numbers(picture:vflip()))
    assert.same({ { { 1, 4 }, { 2, 5 }, { 3, 6 } } }, picture:transpose():tensor():totable())
  end)

  it("pads as NumPy does, however wide the border", function()
    assert.same({ 4, 3, 2, 1, 1, 2, 3, 4, 5, 6, 6, 5, 4, 3 }, numbers(row:pad(4, 0, 4, 0, { mode = "symmetric" })))
    assert.same({ 5, 4, 3, 2, 1, 2, 3, 4, 5, 6, 5, 4, 3, 2 }, numbers(row:pad(4, 0, 4, 0, { mode = "reflect" })))
    assert.same({ 1, 1, 2, 3, 4, 5, 6, 6, 6 }, numbers(row:pad(1, 0, 2, 0, { mode = "edge" })))
    assert.same({ 9, 1, 2, 3, 4, 5, 6 }, numbers(row:pad(1, 0, 0, 0, { fill = 9 })))
    assert.same({ 2, 1, 2, 3, 2, 1, 2, 3 }, numbers(row:crop(0, 0, 3, 1):pad(5, 0, 0, 0, { mode = "reflect" })))
    assert.same({ 1, 1, 2, 2, 1, 1, 2 }, numbers(row:crop(0, 0, 2, 1):pad(5, 0, 0, 0, { mode = "symmetric" })))
  end)

  it("pastes, with overhang", function()
    assert.same({ 5, 6, 0, 0 }, numbers(image.new(4, 1, 0):paste(row, -4, 0)))
    assert.same({ 0, 0, 0, 0 }, numbers(image.new(4, 1, 0):paste(row, 0, 1)))
  end)

  it("selects, joins and mixes channels", function()
    local colour = image.new(1, 1, { 10, 20, 30 })
    assert.same({ 30, 20, 10 }, numbers(colour:select({ 3, 2, 1 })))
    assert.same({ 20, 30, 10, 10 }, numbers(colour:select({ 2, 3, 1, 1 })))
    assert.same({ 10, 20, 30, 20 }, numbers(image.concat({ colour, colour:select(2) })))
    assert.same({ 60, 5 }, numbers(colour:mix({ { 1, 1, 1 }, { 0.5, 0, 0 } })))
  end)

  it("rounds and clamps at each step until it is float", function()
    local level = image.new(1, 1, 200)
    assert.same({ 128 }, numbers(level:brightness(2):brightness(0.5)))
    assert.near(400 / 255, numbers(level:float():brightness(2))[1], 1e-6)
    assert.same({ 1 }, numbers(level:float():brightness(2):clamp()))
    assert.same({ 51400 }, numbers(level:uint16()))
  end)

  it("divides every byte by 255 exactly", function()
    local bytes, expected = {}, {}
    for level = 0, 255 do
      bytes[level + 1], expected[level + 1] = level, level / 255
    end
    assert.same(numbers(stoker.tensor.from(expected, "float32")), numbers(pixels.image({ bytes }):float()))
  end)

  it("writes a large image as it does its small parts", function()
    local picture = pixels.random(9, 7, 3):float():resize(301, 200)
    assert.is_true(picture:tensor():narrow(2, 151, 50):bytes() == picture:crop(0, 150, 301, 50):tensor():bytes())
  end)

  it("normalises to the worked values, fused or not", function()
    local colour, mean, std = image.new(1, 1, { 0, 128, 255 }), { 0.485, 0.456, 0.406 }, { 0.229, 0.224, 0.225 }
    pixels.assert_close(
      pixels.image({ { { -2.117904 } }, { { 0.205182 } }, { { 2.64 } } }, "float32"),
      colour:normalize(mean, std),
      1e-6
    )
    assert.same(numbers(colour:normalize(mean, std)), numbers(colour:float():normalize(mean, std)))
  end)

  it("does arithmetic and thresholds", function()
    assert.same({ 7, 7, 7, 7, 7, 7 }, numbers(row:add(row:hflip())))
    assert.same({ 0, 0, 0, 1, 3, 5 }, numbers(row:sub(row:hflip())))
    assert.same({ 1, 2, 3, 3, 2, 1 }, numbers(row:cmin(row:hflip())))
    assert.same({ 6, 5, 4, 4, 5, 6 }, numbers(row:cmax(row:hflip())))
    assert.same({ 2, 4, 6, 8, 10, 12 }, numbers(row:mul(6):div(3)))
    assert.same({ 1, 1, 0, 0, 0, 0 }, numbers(row:lt(3)))
    assert.same({ 0, 0, 0, 1, 1, 1 }, numbers(row:gt(3)))
    assert.same({ 1, 1, 1, 0, 0, 0 }, numbers(row:le(3)))
    assert.same({ 0, 0, 1, 1, 1, 1 }, numbers(row:ge(3)))
    assert.same({ 0, 0, 1, 0, 0, 0 }, numbers(row:eq(3)))
    assert.same({ 1, 1, 0, 1, 1, 1 }, numbers(row:ne(3)))
    assert.same({ 0 }, numbers(image.new(1, 1, 0.7, "float32"):lt(0.7)))
  end)

  it("compares with any number, in every type", function()
    local holds = {
      lt = function(a, b)
        return a < b
      end,
      le = function(a, b)
        return a <= b
      end,
      gt = function(a, b)
        return a > b
      end,
      ge = function(a, b)
        return a >= b
      end,
      eq = function(a, b)
        return a == b
      end,
      ne = function(a, b)
        return a ~= b
      end,
    }
    local odd = { -math.huge, -1, -0.5, 0, 0.5, 1, 254.5, 255, 255.5, 256, math.huge, 0 / 0 }
    for dtype, values in pairs({ uint8 = { 0, 1, 254, 255 }, uint16 = { 0, 255, 256, 65535 }, float32 = odd }) do
      local picture = image.from(stoker.tensor.from({ values }, dtype))
      for name, compare in pairs(holds) do
        for _, threshold in ipairs(odd) do
          local expected = {}
          for i, value in ipairs(values) do
            expected[i] = compare(value, threshold) and 1 or 0
          end
          assert.same(expected, numbers(picture[name](picture, threshold)), ("%s %s %s"):format(dtype, name, threshold))
        end
      end
    end
  end)

  it("finds the box around any two pixels of a mask", function()
    random.seed(2)
    for _ = 1, 300 do
      local width, height = random.integer(1, 90), random.integer(1, 6)
      local x, y =
        { random.integer(0, width - 1), random.integer(0, width - 1) },
        { random.integer(0, height - 1), random.integer(0, height - 1) }
      local dot = image.new(1, 1, 128)
      local dots = stoker.mask.from(image.new(width, height, 0):paste(dot, x[1], y[1]):paste(dot, x[2], y[2]))
      assert.same(
        { math.min(x[1], x[2]), math.min(y[1], y[2]), math.abs(x[1] - x[2]) + 1, math.abs(y[1] - y[2]) + 1 },
        { dots:bounding_box() }
      )
    end
  end)

  it("blends by a number, a mask or an alpha image", function()
    local black, white = image.new(3, 1, { 0, 0, 0 }), image.new(3, 1, { 200, 200, 200 })
    assert.same({ 50, 50, 50 }, numbers(black:blend(white, 0.25):select(1)))
    assert.same({ 0, 200, 200 }, numbers(black:blend(white, stoker.mask.from(pixels.image({ { 0, 1, 7 } }))):select(2)))
    assert.same({ 0, 40, 200 }, numbers(black:blend(white, pixels.image({ { 0, 51, 255 } })):select(3)))
  end)

  it("blends by a weight for each pixel, or for each value, in every type", function()
    for seed = 1, 60 do
      random.seed(seed)
      local width, dtype = random.integer(1, 80), random.choice({ "uint8", "uint16", "float" })
      local function drawn(channels)
        local levels = image.new(width, 2, 128):grayscale(channels):map(function(...)
          return unpack({ random.integer(0, 255), random.integer(0, 255), random.integer(0, 255) }, 1, select("#", ...))
        end)
        return levels[dtype](levels)
      end
      local under, over, weight = drawn(3), drawn(random.choice({ 1, 3 })), drawn(random.choice({ 1, 3 }))
      local a, b, w = numbers(under), numbers(over), numbers(weight:float())
      for i, found in ipairs((numbers(under:blend(over, weight)))) do
        local share = w[(i - 1) % #w + 1]
        local expected = a[i] + share * (b[(i - 1) % #b + 1] - a[i])
        assert.near(expected, found, dtype == "float" and 1e-6 or 0.51, "seed " .. seed)
      end
    end
  end)

  it("takes any operand under a mask, and names blend in its errors", function()
    local black, mask = image.new(3, 1, { 0, 0, 0 }), stoker.mask.from(pixels.image({ { 0, 1, 7 } }))
    local grey = pixels.image({ { 9, 51, 255 } })
    assert.same({ 0, 51, 255 }, numbers(black:blend(grey, mask):select(3)))
    assert.same({ 0, 1, 7 }, numbers(black:blend(mask, mask):select(2)))
    assert.near(0.2, numbers(black:float():blend(stoker.alpha.from(grey), mask):select(2))[2], 1e-6)
    expect.error("blend: sizes differ: 3x1 and 2x1", black.blend, black, black:crop(0, 0, 2, 1), grey)
    expect.error("blend: the weights have 2 channels, not 1 or 3", black.blend, black, black, grey:grayscale(2))
  end)

  it("says whether a mask has any pixel that is not 0, and can still be read whole", function()
    local blank = image.new(700, 90, 0)
    assert.is_false(blank:gt(0):any())
    for _, y in ipairs({ 0, 45, 89 }) do
      local mask = blank:paste(image.new(1, 1, 200), 699, y):paste(image.new(1, 1, 200), 0, 89):gt(0)
      local turned = mask:hflip()
      assert.is_true(turned:any())
      assert.is_true(mask:any())
      assert.same({ 0, y, 700, 90 - y }, { mask:bounding_box() })
      assert.equal(2, turned:histogram()[1])
    end
    assert.is_true(stoker.mask.from(image.new(2, 2, 0):float():linear(1, 0.25)):any())
  end)

  for kind, expected in pairs({ uniform = { 1 / 3, 1.8 }, gaussian = { 1, 3 } }) do
    it(("adds %s noise with the right moments, uncorrelated"):format(kind), function()
      local field = image.new(200, 200, { 0, 0 }, "float32"):noise(kind, 1, 5)
      local values, moments, lagged = numbers(field), { 0, 0, 0, 0 }, { [1] = 0, [200] = 0, [40000] = 0 }
      for i, value in ipairs(values) do
        for power = 1, 4 do
          moments[power] = moments[power] + value ^ power / #values
        end
        for lag, total in pairs(lagged) do
          lagged[lag] = total + value * (values[i + lag] or 0) / #values
        end
      end
      assert.near(0, moments[1], 0.015)
      assert.near(expected[1], moments[2], 0.02)
      assert.near(expected[2], moments[4] / moments[2] ^ 2, 0.08)
      for _, total in pairs(lagged) do
        assert.near(0, total, 0.015)
      end
    end)
  end

  it("erodes and dilates as a search of the window does", function()
    random.seed(1)
    local picture = pixels.random(23, 17, 1)
    local values = picture:tensor():totable()[1]
    for _, side in ipairs({ 1, 2, 3, 6, 17, 40 }) do
      for method, pick in pairs({ erode = math.min, dilate = math.max }) do
        local expected = {}
        for at = 0, 23 * 17 - 1 do
          local x, y = at % 23 + 1, math.floor(at / 23) + 1
          local best = values[y][x]
          for j = math.max(1, y - math.floor((side - 1) / 2)), math.min(17, y + math.floor(side / 2)) do
            best = pick(
              best,
              unpack(values[j], math.max(1, x - math.floor((side - 1) / 2)), math.min(23, x + math.floor(side / 2)))
            )
          end
          expected[at + 1] = best
        end
        assert.same(expected, numbers(picture[method](picture, side)))
        assert.same(expected, numbers(picture[method](picture:float(), side):uint8()))
      end
    end
  end)

  it("does not follow later changes to its tensor", function()
    local tensor = stoker.tensor.zeros("uint8", 2, 2)
    local picture = image.from(tensor)
    tensor:fill(9)
    assert.same({ 0, 0, 0, 0 }, numbers(picture))
  end)

  it("survives a chain of any length", function()
    local picture = image.new(2, 2, 0, "float32")
    for _ = 1, 20000 do
      picture = picture:linear(1, 1):hflip()
    end
    assert.same({ 20000, 20000, 20000, 20000 }, numbers(picture))
  end)

  it("saves PNG without loss, and JPEG nearly so", function()
    local folder = files.temporary_folder()
    finally(function()
      files.remove(folder)
    end)
    random.seed(2)
    local picture = pixels.random(5, 4, 3):resize(40, 32):grayscale(3)
    picture:save(folder .. "/a.png")
    picture:save(folder .. "/a.JPG", { quality = 100 })
    pixels.assert_close(picture, image.load(folder .. "/a.png"), 0)
    pixels.assert_close(picture, image.load(folder .. "/a.JPG"), 2)
    local deep = pixels.image({ { 1, 258, 65535 } }, "uint16")
    assert.same({ 1, 258, 65535 }, numbers(image.decode(deep:encode("png"), { channels = 0, depth = 16 })))
  end)

  it("explains misuse", function()
    local freed = row:hflip()
    stoker.release(freed)
    local cases = {
      { "7x1 at %(0, 0%) does not lie inside 6x1", row.crop, row, 0, 0, 7, 1 },
      { "the width must be a whole number", row.resize, row, 0.5, 1 },
      { 'the filter must be one of .*"bilinear"', row.resize, row, 2, 2, "sinc" },
      { "max_pixels", row.resize, row, 2 ^ 20, 2 ^ 20 },
      { 'unknown option "fil"; did you mean "fill"', row.pad, row, 1, 1, 1, 1, { fil = 1 } },
      { "the fill must be a whole number from 0 to 255", row.pad, row, 1, 1, 1, 1, { fill = 256 } },
      { "cannot be inverted", row.warp, row, { 1, 1, 0, 1, 1, 0 }, 4, 4 },
      { "sizes differ: 6x1 and 1x6", row.add, row, row:transpose() },
      { "uint8 and float32", row.add, row, row:float() },
      { "has 3 values, but the image has 1 channels", row.normalize, row, { 0, 0, 0 }, 1 },
      { "std cannot be 0", row.normalize, row, 0, 0 },
      { "a normalised image cannot be uint8", row.uint8, row:normalize(0.5, 1) },
      { "must be odd", row.blur, row, 4, 1 },
      { "a channel must be a whole number from 1 to 1", row.select, row, 2 },
      { "expected an image", row.paste, row, {}, 0, 0 },
      { "used after it was freed", row.tensor, freed },
      { "2 or 3 dimensions", image.from, stoker.tensor.zeros("uint8", 3) },
      { "nowhere%.jpg: cannot open", image.load, "nowhere.jpg" },
    }
    for _, case in ipairs(cases) do
      assert.error_matches(function()
        case[2](unpack(case, 3))
      end, case[1])
    end
  end)
end)
