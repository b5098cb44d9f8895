-- Pictures as people have them: ragged, or with what matters in an unusual place. The digests are Pillow's.

local files = require("spec.support.files")
local loading = require("spec.support.loading")
local pictures = require("spec.support.pictures")
local stoker = require("stoker")

local image, mask, big = stoker.image, stoker.mask, pictures.big

local FOLDER = "spec/fixtures/ordinary_pictures/"

local with_tiff = pictures.missing_package("tif") and pending or it

local function fixture(name)
  return files.read("spec/fixtures/pictures/" .. name)
end

local function refuses(bytes, pattern)
  assert.error_matches(function()
    image.decode(bytes)
  end, pattern)
end

after_each(loading.clean_up)

describe("a picture with a ragged end", function()
  it("is whole if it has all its pixels", function()
    assert.equal("5360686f8b19f5fe", pictures.digest(image.load(FOLDER .. "no_end_marker.jpg")))
    assert.equal("89f4dc58f16052e3", pictures.digest(image.load(FOLDER .. "no_end_chunk.png")))
    for name, spare in pairs({ ["progressive.jpg"] = 2, ["444_restarts.jpg"] = 2, ["interlaced.png"] = 20 }) do
      local bytes = fixture(name)
      for cut = 1, spare do
        assert(image.decode(bytes:sub(1, -cut - 1)):tensor():equal(image.decode(bytes):tensor()), name)
      end
    end
  end)

  it("is refused if it lacks any, even with zeros in their place", function()
    for _, name in ipairs({ "no_end_marker.jpg", "no_end_chunk.png" }) do
      local bytes = files.read(FOLDER .. name)
      for cut = 12, 60 do
        refuses(bytes:sub(1, -cut - 1), "truncated")
        refuses(bytes:sub(1, -cut - 1) .. ("\0"):rep(cut), "truncated")
        refuses(bytes:sub(1, -cut - 1) .. ("\0"):rep(4000), "truncated")
      end
    end
  end)

  it("is refused if it ends between two scans", function()
    refuses(fixture("progressive.jpg"):match("^(.*)\255\196"), "truncated JPEG")
  end)
end)

describe("an orientation", function()
  it("is found after a PNG's pixels, in loading and in measuring", function()
    local path = FOLDER .. "late_orientation.png"
    assert.equal("df75c5bedb50d78d", pictures.digest(image.load(path)))
    assert.same({ 48, 64 }, { image.size(path) })
    assert.same({ 64, 48 }, { image.size(path, { exif = false }) })
  end)

  it("is counted in every format, also from the cache", function()
    local paths = { FOLDER .. "late_orientation.png", "spec/fixtures/pictures/orientation2.jpg" }
    paths[#paths + 1] = not pictures.missing_package("webp") and "spec/fixtures/pictures/orientation6.webp" or nil
    if not pictures.missing_package("tif") then
      paths[#paths + 1] = files.write(loading.path("turned.tif"), pictures.tiff(2, 1, 8, "\1\2", { [274] = 3 }))
    end
    for _, path in ipairs(paths) do
      local get = "function D:get(i) return { input = stoker.image.load(%q, { exif = i <= 3 }):crop(0, 0, 1, 1) } end"
      local loader = loading.loader(get:format(path), { cache_bytes = 2 ^ 20, threads = 0 })
      loading.epoch(loader)
      assert.same({ opened = 10, turned = 3 }, loader:stats().images, path)
    end
  end)

  it("is counted once for each sample by stoker check, however far the workers run ahead", function()
    local script = [[return { size = function() return 5 end, get = function(_, i)
      return { input = require("stoker").image.load("spec/fixtures/pictures/orientation2.jpg", { exif = i <= 3 }) }
    end, finish = function() os.execute("sleep 0.02") end }]]
    local output = files.shell("bin/stoker check --threads 2 " .. files.write(loading.path("turned.lua"), script))
    assert.matches("3 of the 5 pictures read were turned", output)
  end)
end)

describe("a mask", function()
  local PATH = FOLDER .. "mask_in_alpha.png"

  it("whose only shape is in its alpha says how to ask for that, whatever the crop", function()
    for _, side in ipairs({ 1, 4 }) do
      assert.error_matches(function()
        mask.load(PATH):crop(0, 0, side, side):tensor()
      end, "mask_in_alpha%.png: .*{ alpha_channel = true }")
    end
    local shape = { { 0, 0, 0, 0 }, { 0, 255, 255, 0 }, { 0, 255, 255, 0 }, { 0, 0, 0, 0 } }
    assert.same(shape, mask.load(PATH, { alpha_channel = true }):tensor():totable())
    assert.equal(255, mask.load(PATH, { alpha_channel = false }):tensor():min())
  end)

  it("in alpha is a class to the segmentation example, under the option that the error names", function()
    finally(loading.clean_up)
    for _, name in ipairs({ "images/a.png", "masks/a.png" }) do
      files.write(loading.path(name), files.read(PATH))
    end
    local function target(alpha)
      local options = { root = loading.path(""), size = 4, alpha_channel = alpha }
      local loader = stoker.loader({ dataset = "examples/datasets/segmentation.lua", split = "val", options = options })
      local ran, problem, batch = pcall(loader:run())
      loader:close()
      assert(ran, problem)
      return batch.target[1]:totable()
    end
    assert.error_matches(target, "masks/a%.png: .*alpha_channel = true")
    assert.same({ { 0, 0, 0, 0 }, { 0, 1, 1, 0 }, { 0, 1, 1, 0 }, { 0, 0, 0, 0 } }, target(true))
  end)

  it("keeps its own values if they vary, or if its alpha does not", function()
    assert.same({ { 3 } }, mask.decode(pictures.png(2, 1, 8, 4, "\0\3\0\4\255")):crop(0, 0, 1, 1):tensor():totable())
    assert.same({ { 3, 3 } }, mask.decode(pictures.png(2, 1, 8, 4, "\0\3\255\3\255")):tensor():totable())
  end)

  it("cannot be the alpha of a file that has none", function()
    assert.error_matches(function()
      mask.decode(pictures.png(1, 1, 16, 0, "\0" .. big(2, 7)), { alpha_channel = true })
    end, "this PNG file has no alpha")
  end)

  with_tiff("may be a TIFF of wide or signed integers, so long as they stay exact", function()
    assert.same({ { 0, 1 }, { 300, 70000 } }, mask.load(FOLDER .. "labels_int32.tif"):tensor():totable())
    local signed = pictures.tiff(2, 1, 16, pictures.little(2, -1, 300), { [339] = 2 })
    assert.same({ { -1, 300 } }, mask.decode(signed):tensor():totable())
    assert.error_matches(function()
      mask.decode(pictures.tiff(1, 1, 32, pictures.little(4, 2 ^ 24 + 1))):tensor()
    end, "must be within 16777216 of 0 to stay exact, but this has 16777217")
  end)
end)

describe("fast_decode", function()
  it("is near the full decode for 4x2 sampling, at every reduction", function()
    for _, side in ipairs({ 160, 80, 40 }) do
      local steps = ("stoker.image.load(%q):crop(160, 80, 320, 320):resize(%d, %d)"):format(
        FOLDER .. "sampling_4x2.jpg",
        side,
        side
      )
      local script = ("function D:get() return { input = %s } end"):format(steps)
      local fast, full = loading.first(script, { fast_decode = true }), loading.first(script)
      assert.near(0, (fast.input:to("float64") - full.input:to("float64")):abs():mean(), 5)
    end
  end)
end)
