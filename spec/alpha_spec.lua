-- Alpha mattes, clips of mattes and of masks, and changes that ease through a clip.

local expect = require("spec.support.expect")
local files = require("spec.support.files")
local floats = require("spec.support.pictures").floats
local loading = require("spec.support.loading")
local pixels = require("spec.support.pixels")
local stoker = require("stoker")

local T, alpha, clip, image = stoker.transforms, stoker.alpha, stoker.clip, stoker.image
local random, tensor, video = stoker.random, stoker.tensor, stoker.video

local function alpha_of(rows, dtype)
  return alpha.from(tensor.from(rows, dtype or "float32"))
end

random.seed(1)
local levels = pixels.random(12, 9, 1)
local matte = alpha.from(levels)

describe("an alpha", function()
  after_each(loading.clean_up)

  it("interpolates, within 0 and 1", function()
    assert.same({ 0, 0.25, 0.75, 1 }, (pixels.numbers(alpha_of({ { 0, 1 } }):resize(4, 1))))
    local step = alpha_of({ { 0, 0, 1, 1 } })
    assert.is_true(step:image():resize(16, 1, "bicubic"):tensor():max() > 1.05)
    for _, moved in ipairs({
      step:resize(16, 1, "bicubic"),
      step:warp({ 4, 0, 0, 0, 1, 0 }, 16, 1, { filter = "lanczos" }),
    }) do
      assert.same({ 0, 1 }, { moved:tensor():min(), moved:tensor():max() })
    end
  end)

  it("is filled with 0, whatever its picture is filled with", function()
    local sample = { picture = image.new(9, 9, { 1, 2, 3 }), matte = alpha.from(image.new(9, 9, 255)) }
    for _, move in ipairs({ T.Pad(2, { 200, 9, 9 }), T.RandomRotation({ 45, 45 }, "bilinear", { fill = 200 }) }) do
      local moved = move(sample)
      assert.same(
        { 200, 0, 1 },
        { moved.picture:tensor()[1][1][1], moved.matte:tensor()[1][1][1], moved.matte:tensor():max() }
      )
    end
  end)

  it("is passed over by colour transforms", function()
    local colours = T.Compose({ T.ColorJitter(0.9, 0.9), T.RandomInvert(1), T.GaussianBlur(3), T.Normalize(0.5, 0.1) })
    pixels.assert_close(levels:tensor() / 255, colours({ matte = matte }).matte, 1e-7)
  end)

  it("is collated as float32 from 0 to 1, whatever the loader's dtype", function()
    local script = "function D:get() return { a = stoker.alpha.from(stoker.image.new(3, 2, 51)) } end"
    local batch, info = loading.first(script, { batch_size = 2, dtype = "uint8" })
    assert.same({ "2x1x2x3", "float32", "alpha" }, { tostring(batch.a:size()), batch.a:dtype(), info.kinds.a.kind })
    assert.near(0.2, batch.a:max(), 1e-7)
    assert.equal("1x2x3x1", tostring(loading.first(script, { channels_last = true }).a:size()))
    assert.equal(51, loading.first(script, { fields = { a = { dtype = "uint8" } } }).a:max())
  end)

  it("maps opacities from 0 to 1 with a function, and keeps its type", function()
    local function cleaned(opacity, gain)
      return (opacity - 0.2) * gain
    end
    for dtype, white in pairs({ uint8 = 255, uint16 = 65535, float32 = 1 }) do
      local mapped = alpha_of({ { 0, white * 2 / 5, white } }, dtype):map(cleaned, image.new(3, 1, 2))
      assert.equal(dtype, mapped:image():dtype())
      assert.is_true((mapped:tensor() - tensor.from({ 0, 0.4, 1 })):abs():max() < 1e-6)
    end
    expect.error("2 results are too many for an alpha", matte.map, matte, math.modf)
    expect.error("argument 2 must be an image", matte.map, matte, math.sqrt, { dtype = "uint8" })
  end)

  it("lays one layer over another", function()
    local under, over, weight = image.new(2, 1, { 0, 100 }), image.new(2, 1, { 200, 0 }), alpha_of({ { 0.25, 1 } })
    assert.same({ 50, 200, 75, 0 }, (pixels.numbers(under:blend(over, weight))))
    assert.same({ 50, 200, 0, 0 }, (pixels.numbers(over:mul(weight))))
    assert.same({ 2, 8 }, (pixels.numbers(under:select(1):map(function(_, a)
      return 8 * a
    end, alpha_of({ { 64, 255 } }, "uint8")))))
    local halves = {
      alpha_of({ { 0.4, 0, 1 } }),
      alpha_of({ { 102, 0, 255 } }, "uint8"),
      alpha_of({ { 26214, 0, 65535 } }, "uint16"),
    }
    for i, first in ipairs(halves) do
      for j, second in ipairs(halves) do
        pixels.assert_close(
          tensor.from({ { { 0.64, 0, 1 } } }),
          first:union(second),
          i == 2 and j == 2 and 0.002 or 1e-5
        )
      end
      assert.same({ 1, 0, 1 }, (pixels.numbers(first:gt(0.3))))
    end
  end)

  it("loads from grey levels or an alpha channel, in 8 or 16 bits", function()
    local folder, deep = files.temporary_folder(), levels:uint16():linear(0.99)
    for _, source in ipairs({ levels, deep }) do
      local white, colours = source:linear(0, 65535), image.concat({ source:hflip(), source:invert(), source })
      for name, picture in pairs({
        grey = source,
        rgb = source:grayscale(3),
        opaque_rgba = image.concat({ source:grayscale(3), white }),
        rgba = image.concat({ colours, source }),
        grey_rgba = image.concat({ source:invert():grayscale(3), source }),
      }) do
        local path = ("%s/%s.png"):format(folder, name)
        picture:save(path)
        pixels.assert_close(source:float(), alpha.load(path), 0, name)
        pixels.assert_close(source:float(), alpha.decode(files.read(path)), 0, name)
      end
      pixels.assert_close(source:invert():float(), alpha.load(folder .. "/grey_rgba.png", { alpha_channel = false }), 0)
      assert.equal(1, alpha.load(folder .. "/opaque_rgba.png", { alpha_channel = true }):tensor():min())
      assert.equal(1, alpha.decode(image.concat({ colours, white }):encode("png")):tensor():min())
      alpha.from(source):save(folder .. "/saved.png")
      pixels.assert_close(source, image.load(folder .. "/saved.png", { channels = 0, depth = 16 }), 0)
    end
  end)

  it("refuses what is no matte", function()
    local path = files.temporary_folder() .. "/photo.jpg"
    stoker.synthetic.texture(40, 30, 1):save(path)
    local fault = expect.bad_data(alpha.load, path)
    assert.equal(path, fault.file)
    assert.matches("colour picture without alpha", fault.cause)
    expect.error("from 0 to 1, but one is 255", alpha_of, { { 0, 255 } })
    expect.error("expected 1 channel", alpha.from, image.new(1, 1, { 1, 2, 3 }))
    expect.error("must be an image or a tensor", alpha.from, stoker.mask.from(levels))
    expect.error("gt: the opacity", matte.gt, matte, 128)
    expect.error("one too many", matte.tensor, matte, "uint8")
    assert.same({ 0, 0.5, 1 }, (pixels.numbers(alpha.decode("Pf\n3 1\n-1\n" .. floats({ 0, 0.5, 1 })))))
    assert.matches("one is 255", expect.bad_data(alpha.decode, "Pf\n3 1\n-1\n" .. floats({ 0, 9, 255 })).cause)
  end)

  it("asks which channel is meant where a grey file's transparency may be an accident", function()
    local function rgba(grey, opacity)
      return image.concat({ pixels.image({ grey }):grayscale(3), pixels.image({ opacity }) }):encode("png")
    end
    for _, opacity in ipairs({ { 255, 254, 255 }, { 0, 255, 255 } }) do
      local bytes = rgba({ 0, 51, 255 }, opacity)
      assert.matches("its grey levels or its alpha channel", expect.bad_data(alpha.decode, bytes).cause)
      assert.same({ 0, 51, 255 }, (pixels.numbers(alpha.decode(bytes, { alpha_channel = false }):image())))
    end
    assert.same({ 0, 255, 255 }, (pixels.numbers(alpha.decode(rgba({ 9, 51, 0 }, { 0, 255, 255 })):image())))
  end)
end)

describe("a clip", function()
  after_each(loading.clean_up)

  it("of alphas or masks moves and keeps its values as they do", function()
    local change = T.Compose({ T.Resize({ 20, 5 }), T.Pad(1, 7), T.RandomInvert(1), T.ToTensor() })
    for _, frame in ipairs({ matte, stoker.mask.from(levels) }) do
      local frames = change(clip({ frame, frame:hflip() })):tensor()
      assert.equal(alpha.is(frame) and "2x1x22x7" or "2x22x7", tostring(frames:size()))
      assert.is_true(frames[1]:equal(change(frame):tensor()) and frames[2]:equal(change(frame:hflip()):tensor()))
    end
    expect.error("frame 1 is an alpha of 12x9", clip, { matte, levels })
  end)

  it("of alphas or masks is collated in its own type, and can be arranged", function()
    local script = [[function D:get()
      local masks, alphas = {}, {}
      for t = 1, 4 do
        masks[t] = stoker.mask.from(stoker.image.new(1, 1, t))
        alphas[t] = stoker.alpha.from(stoker.image.new(1, 1, 51 * t))
      end
      local pairs = { length = 2, layout = "clip" }
      return { m = stoker.clip(masks):arrange(pairs), a = stoker.clip(alphas):arrange(pairs) }
    end]]
    local batch = loading.first(script, { dtype = "float16" })
    assert.same({ "uint8", "float32" }, { batch.m:dtype(), batch.a:dtype() })
    assert.same({ { 1, 2, 3, 4 }, "1x2x2x1x1" }, { pixels.numbers(batch.m) })
    pixels.assert_close(tensor.from({ 0.2, 0.4, 0.6, 0.8 }):view(1, 2, 1, 2, 1, 1), batch.a, 1e-7)
  end)

  local still = image.new(1, 1, 0)
  local three = clip({ still, still, still })

  it("gives map's function the frame's number, unless it has other arguments or is a method", function()
    local function lighten(frame, amount, more)
      return frame:add(amount + (more or 0))
    end
    assert.same({ 1, 2, 3 }, (pixels.numbers(three:map(lighten))))
    assert.same({ 7, 7, 7 }, (pixels.numbers(three:map(lighten, 7))))
    assert.same({ 0, 0, 0 }, (pixels.numbers(three:map(still.clamp))))
  end)

  it("blends with clips and with stills", function()
    local over = clip({ image.new(1, 1, 100), image.new(1, 1, 200), image.new(1, 1, 40) })
    local weights = clip({ alpha_of({ { 1 } }), alpha_of({ { 0.25 } }), alpha_of({ { 0.5 } }) })
    assert.same({ 100, 50, 20 }, (pixels.numbers(three:blend(over, weights))))
    assert.same({ 0, 150, 20 }, (pixels.numbers(over:blend(still, weights))))
    assert.same({ 50, 100, 20 }, (pixels.numbers(three:blend(over, 0.5))))
    expect.error("the clip has 3 frames, but the weight has 1", three.blend, three, over, clip({ alpha_of({ { 1 } }) }))
    expect.error("only a clip of images blends", weights.blend, weights, over, 0.5)
  end)

  it("eases from one list of numbers to another", function()
    local function shade(frame, a, b)
      return frame:add(a + b)
    end
    local first, second = video.ease({ three, three:map(still.add, 100) }, { 8, 1 }, { 48, 5 }, shade, "quad_in")
    assert.same({ { 9, 20, 53 }, { 109, 120, 153 } }, { (pixels.numbers(first)), (pixels.numbers(second)) })
    expect.error(
      "clip 1 has 3 frames, but clip 2 has 1",
      video.ease,
      { three, clip({ still }) },
      { 1, 1 },
      { 2, 2 },
      shade
    )
    expect.error("as many numbers", video.ease, { three }, { 1 }, { 2, 2 }, shade)
  end)
end)

describe("video.easing", function()
  it("has the curves of Python's easing_functions", function()
    local points = { { "_in", 0.2 }, { "_in", 0.45 }, { "_out", 0.93 }, { "_in_out", 0.4 }, { "_in_out", 0.7 } }
    for name, values in pairs({
      back = { -0.109557, -0.353335, 1.014927, 0.020886, 1.177317 },
      bounce = { 0.087756, 0.299813, 0.977320, 0.348750, 0.946000 },
      circular = { 0.020204, 0.106971, 0.997547, 0.200000, 0.900000 },
      cubic = { 0.008000, 0.091125, 0.999657, 0.256000, 0.892000 },
      elastic = { -0.003160, 0.005158, 0.998429, -0.073473, 1.009657 },
      exponential = { 0.003906, 0.022097, 0.998414, 0.125000, 0.968750 },
      quad = { 0.040000, 0.202500, 0.995100, 0.320000, 0.820000 },
      quartic = { 0.001600, 0.041006, 0.999976, 0.204800, 0.935200 },
      quintic = { 0.000320, 0.018453, 0.999998, 0.163840, 0.961120 },
      sine = { 0.048943, 0.239594, 0.993961, 0.345492, 0.793893 },
    }) do
      for i, point in ipairs(points) do
        assert.near(values[i], video.easing(name .. point[1])(point[2]), 1e-6, name .. point[1])
      end
    end
    expect.error("video.easing: the name must be one of", video.easing, "smooth")
  end)

  it("draws the straight line a fifth of the time, and 31 others alike", function()
    local counts, others = {}, 0
    random.seed(2)
    for _ = 1, 15500 do
      local curve = video.easing()
      counts[curve] = (counts[curve] or 0) + 1
    end
    for curve, count in pairs(counts) do
      local is_linear = curve == video.easing("linear")
      assert.near(is_linear and 3100 or 400, count, is_linear and 200 or 80)
      others = others + (is_linear and 0 or 1)
    end
    assert.equal(31, others)
  end)
end)
