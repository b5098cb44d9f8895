-- image:map and mask:map, whatever the function does.

local expect = require("spec.support.expect")
local handles = require("stoker.internal.base.handles")
local loading = require("spec.support.loading")
local pixels = require("spec.support.pixels")
local stoker = require("stoker")

local image, random = stoker.image, stoker.random

local function inverted(r, g, b)
  return 255 - r, 255 - g, 255 - b
end

---A function that gives 1, 2, 3 until its call number `at`, and then what `action` does.
local function on_call(at, action)
  local calls = 0
  return function()
    calls = calls + 1
    if calls == at then
      return action()
    end
    return 1, 2, 3
  end
end

describe("image:map", function()
  local picture
  before_each(function()
    random.seed(1)
    picture = pixels.random(61, 37, 3)
  end)

  it("agrees with the built-in steps at any size, type and stride", function()
    for _, size in ipairs({ { 1, 1 }, { 7, 9 }, { 64, 1 }, { 1, 481 }, { 480, 2 }, { 1000, 3 } }) do
      local source = pixels.random(size[1] + 3, size[2] + 1, 3):crop(2, 1, size[1], size[2])
      for _, typed in ipairs({ source, source:uint16(), source:float(), image.new(size[1], size[2], { 9, 8, 7 }) }) do
        local mapped = typed:map(function(r, g, b)
          return b * 1.5 - 20, g * 1.5 - 20, r * 1.5 - 20
        end)
        assert.equal(typed:dtype(), mapped:dtype())
        pixels.assert_close(typed:select({ 3, 2, 1 }):linear(1.5, -20), mapped, 4e-6)
      end
    end
  end)

  it("takes further images and masks, each in its own units", function()
    local other, mask = picture:hflip():float(), picture:select(1):gt(99)
    local mapped = picture:map(function(r, g, _, _, _, other_blue, shown)
      return shown == 1 and r or g, other_blue * 255
    end, other, mask)
    local expected = image.concat({ picture:select(2):blend(picture:select(1), mask), picture:hflip():select(3) })
    pixels.assert_close(expected, mapped, 0)
  end)

  it("takes any number of channels in and out", function()
    for _, channels in ipairs({ 1, 5, 48, 49, 300 }) do
      local source = pixels.random(9, 8, channels)
      pixels.assert_close(
        source,
        source:map(function(...)
          return ...
        end),
        0
      )
      assert.equal(source:tensor():max(1):sum(), source:map(math.max):tensor():sum())
    end
  end)

  it("visits each pixel once, row by row", function()
    local count = -1
    local numbered = picture:map(function()
      count = count + 1
      return count
    end, { dtype = "uint16" })
    assert.equal(61 * 37 - 1, count)
    for i, value in ipairs((pixels.numbers(numbered))) do
      assert(value == i - 1)
    end
  end)

  it("rounds and clamps whole types, and counts booleans", function()
    local function extremes()
      return 0 / 0, 1 / 0, -1 / 0, 1e300, 2.5, -3, true, false
    end
    local function last_pixel(dtype)
      return (pixels.numbers(picture:map(extremes, { dtype = dtype }):crop(60, 36, 1, 1)))
    end
    assert.same({ 0, 255, 0, 255, 3, 0, 1, 0 }, last_pixel("uint8"))
    assert.same({ 0, 65535, 0, 65535, 3, 0, 1, 0 }, last_pixel("uint16"))
    assert.same({ 1 / 0, -1 / 0, 1 / 0, 2.5, -3, 1, 0 }, { unpack(last_pixel("float32"), 2) })
  end)

  it("names the pixel of a wrong result, and the user's line", function()
    for at, place in pairs({ [1] = "pixel (0, 0)", [2] = "pixel (1, 0)", [2000] = "pixel (47, 32)" }) do
      for _, wrong in ipairs({ { nil }, { "7" }, { {} }, { print }, { picture } }) do
        local change = on_call(at, function()
          return 1, 2, wrong[1]
        end)
        local message = expect.error("map: result 3 for " .. place .. " must be a number", picture.map, picture, change)
        assert.matches("^[%w/.]*expect.lua:%d+: map", message)
      end
    end
    expect.error("result 1 for pixel (0, 0) must be a number, got nil", picture.map, picture, function() end)
    local four = on_call(2000, function()
      return 1, 2, 3, 4
    end)
    expect.error("more results for pixel (47, 32) than its 3 for the first", picture.map, picture, four)
  end)

  it("names wrong arguments", function()
    expect.error("map: the first argument must be a function", picture.map, picture, picture)
    expect.error("map: argument 2 must be an image, a mask or an alpha, got 3", picture.map, picture, inverted, 3)
    expect.error(
      "map: argument 2 must be an image, a mask or an alpha, got nil",
      picture.map,
      picture,
      inverted,
      nil,
      picture
    )
    expect.error("argument 3 is 37x61, not 61x37", picture.map, picture, inverted, picture, picture:transpose())
    expect.error("dtype", picture.map, picture, inverted, { dtype = "int64" })
    expect.error("dtype", picture.map, picture, inverted, { type = "uint8" })
  end)

  it("passes on an error, and works afterwards", function()
    local function fail()
      error("my own")
    end
    expect.error("my own", picture.map, picture, on_call(1500, fail))
    local function endless()
      return picture:map(on_call(2, endless))
    end
    expect.error("stack overflow", endless)
    pixels.assert_close(picture:linear(-1, 255), picture:map(inverted), 0)
  end)

  it("lets the function release, reuse and map its images", function()
    local expected, calls = picture:linear(-1, 255):tensor(), 0
    local lazy = picture:hflip():hflip():linear(1)
    local mapped = lazy:map(function(r, g, b)
      calls = calls + 1
      if calls == 500 then
        lazy:transpose():map(inverted):blur(3, 1):tensor()
        stoker.release({ lazy, picture })
        collectgarbage()
        image.new(61, 37, { 1, 2, 3 }):linear(1):tensor()
      end
      return inverted(r, g, b)
    end)
    pixels.assert_close(expected, mapped, 0)
  end)

  it("lets the function yield, and fails if its sample has ended meanwhile", function()
    local function start()
      local resume = coroutine.wrap(picture.map)
      local calls = 0
      resume(picture, function(r, g, b)
        calls = calls + 1
        if calls == 1000 then
          coroutine.yield()
        end
        return inverted(r, g, b)
      end)
      return resume
    end
    local first, second = start(), start()
    collectgarbage()
    pixels.assert_close(picture:linear(-1, 255), first(), 0)
    pixels.assert_close(picture:linear(-1, 255), second(), 0)
    handles.begin_sample()
    local late = start()
    handles.end_sample()
    expect.error("used after it was freed", late)
  end)
end)

describe("mask:map", function()
  local mask = stoker.mask.from(pixels.image({ { 0, 1, 200 } }), { fill = 9 })

  it("gives a mask with the same fill, or the one asked for", function()
    local function odd(label, grey)
      return (label + grey) % 2 == 1
    end
    assert.same({ 9, 1, 0, 1 }, (pixels.numbers(mask:map(odd, image.new(3, 1, 1)):pad(1, 0, 0, 0))))
    assert.same({ 0, 0, 1, 200 }, (pixels.numbers(mask:map(math.abs, { fill = 0 }):pad(1, 0, 0, 0))))
  end)

  it("never rounds or clamps a label", function()
    local function doubled(label)
      return 2 * label
    end
    expect.error("the label 400 for pixel (2, 0) does not fit uint8", mask.map, mask, doubled)
    expect.error("does not fit uint8", mask.map, mask, math.sqrt)
    expect.error("2 results are too many for a mask", mask.map, mask, math.modf)
    assert.same({ 0, 2, 400 }, (pixels.numbers(mask:map(doubled, { dtype = "uint16" }))))
  end)
end)

-- A count hook sees only the instructions that are interpreted, of which a pixel would take about thirty.
-- It also aborts any trace that is being recorded, so the loop runs once without it.
describe("the loop of image:map", function()
  after_each(loading.clean_up)

  local SCRIPT = [[
    local helpers = { of = { pixels = { times = function(a, b) return a * b end } } }
    local function scaled(value, gain) return helpers.of.pixels.times(value, gain) end
    function D:same(value) return value end
    function unchanged(value) return value end
    function D:size() return 24 end
    function D:get(i)
      local picture, interpreted = require("stoker").image.new(300, 200, { 1, 2, 3 }), 0
      for other = 1, 8 do
        picture:crop(0, 0, 40, other):map(loadstring(("return #tostring(...) + %d"):format(other)))
      end
      local function change(r, g, b) return scaled(r, i), self:same(g), unchanged(b) end
      picture:crop(0, 0, 1, 2):map(change)
      picture:map(change)
      debug.sethook(function() interpreted = interpreted + 100 end, "", 100)
      local mapped = picture:map(change)
      debug.sethook()
      return { red = mapped:mean()[1], interpreted = interpreted / 60000 }
    end
  ]]

  for _, threads in ipairs({ 0, 1 }) do
    it(("is compiled for each new closure, among other functions, on %d threads"):format(threads), function()
      if not jit.status() then
        return pending("needs LuaJIT's compiler")
      end
      local loader = loading.loader(SCRIPT, { threads = threads, batch_size = 24, shuffle = false })
      local _, batch = loader:run()()
      for i = 1, 24 do
        assert.equal(i, batch.red[i])
      end
      assert.is_true(batch.interpreted:mean() < 1, tostring(batch.interpreted))
    end)
  end
end)
