-- Look-up tables, curves, HSV, convolution and statistics, against their definitions written out in Lua.

local expect = require("spec.support.expect")
local pixels = require("spec.support.pixels")
local stoker = require("stoker")

local image, random, tensor = stoker.image, stoker.random, stoker.tensor

local function listed(count, entry)
  local list = {}
  for i = 1, count do
    list[i] = entry(i - 1)
  end
  return list
end

---The numbers of a picture after `change(value, channel)`, as a float64 tensor.
local function changed(picture, change)
  local planes = picture:tensor():totable()
  for channel, rows in ipairs(planes) do
    for _, row in ipairs(rows) do
      for x, value in ipairs(row) do
        row[x] = change(value, channel)
      end
    end
  end
  return tensor.from(planes, "float64")
end

local function scrambled(level)
  return (level * 37 + 11) % 256
end

random.seed(1)
local picture = pixels.random(71, 19, 3):paste(image.new(40, 9, { 7, 7, 200 }), 3, 2)

describe("image:lut", function()
  it("takes a list, a table from 0, a tensor or a function", function()
    local list, keyed = listed(256, scrambled), {}
    for level = 0, 255 do
      keyed[level] = scrambled(level)
    end
    for _, given in ipairs({ list, keyed, tensor.from(list, "uint8"), scrambled, { list } }) do
      assert.equal("uint8", picture:lut(given):dtype())
      pixels.assert_close(changed(picture, scrambled), picture:lut(given), 0)
    end
  end)

  it("takes a table for each channel, and colours a grey image with them", function()
    local function entry(level, channel)
      return (level * channel) % 256
    end
    local tables = listed(3, function(channel)
      return listed(256, function(level)
        return entry(level, channel + 1)
      end)
    end)
    pixels.assert_close(changed(picture, entry), picture:lut(tables), 0)
    pixels.assert_close(changed(picture, entry), picture:lut(tensor.from(tables)), 0)
    pixels.assert_close(changed(picture:select({ 1, 1, 1 }), entry), picture:select(1):lut(tables), 0)
  end)

  it("rounds and clamps entries only for whole types", function()
    local levels = pixels.image({ { 0, 3, 200 } })
    local function entry(level)
      return level * 1.5 - 2
    end
    assert.same({ 0, 3, 255 }, (pixels.numbers(levels:lut(entry))))
    assert.same({ 0, 3, 298 }, (pixels.numbers(levels:lut(entry, "uint16"))))
    assert.same({ -2, 2.5, 298 }, (pixels.numbers(levels:lut(entry, "float32"))))
    local deep = pixels.image({ { 0, 301, 40000, 65535 } }, "uint16")
    assert.same({ 0, 450, 59998, 65535 }, (pixels.numbers(deep:lut(entry))))
  end)

  it("interpolates floats, holds the ends, and keeps NaN", function()
    local values = pixels.image({ { -1, 0, 0.25, 0.5, 0.875, 1, 1 / 0, 0 / 0 } }, "float32")
    pixels.assert_close(tensor.from({ { { 2, 2, 3, 4, 1, 0, 0, 0 / 0 } } }), values:lut({ 2, 4, 0 }), 0)
    pixels.assert_close(changed(picture:float(), math.sqrt), picture:float():lut(math.sqrt), 1e-6)
  end)

  it("names what is wrong", function()
    local list = listed(256, scrambled)
    expect.error("needs 256 entries, not 255", picture.lut, picture, listed(255, scrambled))
    expect.error("there are 2 tables, but the image has 3 channels", picture.lut, picture, { list, list })
    expect.error("table 1 has 256 entries, but table 3 has 1", picture.lut, picture, { list, list, { 1 } })
    expect.error("at least 2 entries", picture.lut, picture:float(), { 1 })
    expect.error("lut: the type must be", picture.lut, picture, list, "int64")
    expect.error("argument 3, 1, is one too many", picture.lut, picture, list, nil, 1)
    expect.error("before Normalize", picture.lut, picture:normalize(0.5, 1), list)
    list[9] = 0 / 0
    expect.error("entry 9 of table 1 must be a finite number", picture.lut, picture, list)
    list[9] = nil
    expect.error("entry 9 of table 1 must be a finite number, got nil", picture.lut, picture, list)
  end)
end)

describe("image:gamma", function()
  it("is gain * value ^ gamma in every type", function()
    for _, gamma in ipairs({ 0, 0.1, 0.45, 1, 2.2, 9 }) do
      for white, source in pairs({ [255] = picture, [65535] = picture:uint16(), [1] = picture:float() }) do
        local expected = changed(source, function(value)
          return math.min(white == 1 and 2 or 1, 1.25 * (value / white) ^ gamma) * white
        end)
        pixels.assert_close(expected, source:gamma(gamma, 1.25), white == 1 and 1e-6 or 0.55)
      end
    end
  end)

  it("takes floats past black and white", function()
    local values = pixels.image({ { -1, 1e-30, 4, 1e30, 1 / 0, 0 / 0 } }, "float32")
    local got = pixels.numbers(values:gamma(2))
    assert.same({ 0, 0, 16, 1 / 0, 1 / 0 }, { unpack(got, 1, 5) })
    assert.is_true(got[6] ~= got[6])
    expect.error("gamma: the exponent must be", picture.gamma, picture, -1)
  end)
end)

describe("HSV", function()
  local function pixel(...)
    return image.new(1, 1, { ... }, "float32")
  end

  it("places known colours", function()
    pixels.assert_close(pixel(1 / 12, 1, 1), pixel(1, 0.5, 0):to_hsv(), 1e-6)
    pixels.assert_close(pixel(0.5, 0.5, 0.8), pixel(0.4, 0.8, 0.8):to_hsv(), 1e-6)
    pixels.assert_close(pixel(11 / 12, 1, 0.5), pixel(0.5, 0, 0.25):to_hsv(), 1e-6)
    pixels.assert_close(pixel(0, 0, 0), pixel(0, 0, 0):to_hsv(), 0)
    pixels.assert_close(pixel(1, 0.5, 0), pixel(1 / 12 - 3, 1, 1):from_hsv(), 1e-5)
    pixels.assert_close(picture:float(), picture:float():to_hsv():from_hsv(), 1e-5)
  end)

  it("turns and scales, to no more than 1", function()
    pixels.assert_close(pixel(0.4, 0.3, 0.3), pixel(0.4, 0.8, 0.8):hsv(-0.5, 0.5, 0.5), 1e-5)
    pixels.assert_close(pixel(0, 1, 1), pixel(0.4, 0.8, 0.8):hsv(1, 3, 3), 1e-5)
    pixels.assert_close(picture, picture:hsv(0), 0)
    pixels.assert_close(picture:hue(0.3), picture:hsv(0.3), 1)
    pixels.assert_close(pixel(0.2), pixel(0.4):hsv(0.3, 2, 0.5), 0)
    expect.error("hsv: expected 3 channels, got 2", picture.hsv, picture:select({ 1, 2 }), 0)
  end)
end)

describe("image:convolve", function()
  local BORDERS = {
    reflect = function(at, length)
      at = length == 1 and 0 or at % (2 * length - 2)
      return at < length and at or 2 * length - 2 - at
    end,
    edge = function(at, length)
      return math.max(0, math.min(at, length - 1))
    end,
    constant = function(at)
      return at
    end,
  }

  local function correlated(rows, kernel, border)
    return listed(#rows, function(y)
      return listed(#rows[1], function(x)
        local total = 0
        for down, weights in ipairs(kernel) do
          local row = rows[border(y + down - 1 - math.floor(#kernel / 2), #rows) + 1] or {}
          for across, weight in ipairs(weights) do
            total = total + weight * (row[border(x + across - 1 - math.floor(#weights / 2), #rows[1]) + 1] or 0)
          end
        end
        return total
      end)
    end)
  end

  it("correlates with kernels of any shape, even those larger than the image", function()
    for round = 1, 90 do
      local grey = pixels.random(random.integer(1, round > 40 and 150 or 5), random.integer(1, 12), 1)
      local width, mode = random.integer(1, 9), random.choice({ "reflect", "edge", "constant" })
      local kernel = listed(random.integer(1, 9), function()
        return listed(width, function()
          return random.chance(0.2) and 0 or random.normal(0.03, 0.1)
        end)
      end)
      local expected = tensor.from({ correlated(grey:tensor()[1]:totable(), kernel, BORDERS[mode]) }, "float64")
      pixels.assert_close(expected / 255, grey:float():convolve(kernel, mode), 1e-5)
      pixels.assert_close(expected:clamp(0, 255), grey:convolve(tensor.from(kernel), mode), 0.501)
    end
  end)

  it("gives black for a kernel of zeros", function()
    assert.equal(0, picture:convolve({ { 0, 0, 0 } }):tensor():max())
  end)

  it("names what is wrong", function()
    expect.error("row 1 must be a list of numbers", picture.convolve, picture, { 1, 2, 1 })
    expect.error("row 2 must be a list of 2 numbers", picture.convolve, picture, { { 1, 2 }, { 1 } })
    expect.error("weight 2 of row 1 must be a finite number", picture.convolve, picture, { { 1, 0 / 0 } })
    expect.error("convolve: the mode must be one of", picture.convolve, picture, { { 1 } }, "wrap")
    expect.error("longer side must be", picture.convolve, picture, tensor.zeros("uint8", 1, 1024))
  end)
end)

describe("image:histogram and image:mean", function()
  it("count and average every type, wherever a mask shows", function()
    local shown = picture:select(2):lt(100)
    for _, mask in ipairs({ false, shown, shown:linear(-0.5) }) do
      local counts, totals, count = tensor.zeros("int64", 3, 256):totable(), { 0, 0, 0 }, 0
      local values, flags = pixels.numbers(picture), pixels.numbers(mask or shown:ge(0))
      for i, value in ipairs(values) do
        local channel = math.ceil(i / #flags)
        if flags[(i - 1) % #flags + 1] ~= 0 then
          counts[channel][value + 1] = counts[channel][value + 1] + 1
          totals[channel], count = totals[channel] + value, count + 1 / 3
        end
      end
      mask = mask or nil
      assert.same(counts, picture:histogram(mask):totable())
      assert.same(counts, picture:float():histogram(mask):totable())
      assert.equal(counts[3][201], picture:uint16():histogram(mask)[3][200 * 257 + 1])
      for channel = 1, 3 do
        assert.near(totals[channel] / count, picture:mean(mask)[channel], 1e-9)
        assert.near(totals[channel] / count / 255, picture:float():mean(mask)[channel], 1e-6)
      end
    end
  end)

  it("leave out what the mask hides", function()
    local values = pixels.image({ { 0 / 0, 2, 4 } }, "float32")
    assert.same({ 3 }, values:mean(values:gt(0)))
    assert.is_nil(values:mean(values:gt(9)))
    assert.equal(0, values:histogram(values:gt(9)):sum())
  end)

  it("name what is wrong", function()
    expect.error("mean: the mask must be a mask", picture.mean, picture, picture)
    expect.error("sizes differ", picture.histogram, picture, stoker.mask.from(image.new(2, 2, 1)))
  end)
end)
