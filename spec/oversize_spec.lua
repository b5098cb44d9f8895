-- Pictures whose size takes a recipe past a limit.

local files = require("spec.support.files")
local loading = require("spec.support.loading")
local pixels = require("spec.support.pixels")
local stoker = require("stoker")

local image = stoker.image

---Saves a grey picture.
local function save(name, width, height)
  local path = files.write(loading.path(name), "")
  image.new(width, height, { 90, 90, 90 }):save(path)
  return path
end

---A loader over an ordinary picture and then this one, each with a mask and boxes.
local function loader_of(path, recipe, settings)
  local script = [[local T = stoker.transforms
    function D:size() return 2 end
    function D:get(i)
      local input = stoker.image.load(i == 1 and %q or %q)
      local boxes = stoker.boxes({ { 0, 0, 1, 1 } }, input:width(), input:height())
      return { boxes = boxes, input = input, mask = input:select(1):gt(0) }
    end
    function D:preprocess() return T.Compose({ %s }) end]]
  return loading.loader(script:format(save("ordinary.png", 40, 30), path, recipe), settings)
end

describe("a very thin picture", function()
  after_each(loading.clean_up)

  for _, size in ipairs({ { 4100, 1 }, { 1, 4100 } }) do
    for _, recipe in ipairs({ "torchvision", "opencv" }) do
      it(("of %dx%d is delivered by the %s recipe for val"):format(size[1], size[2], recipe), function()
        save("val/thin/spacer.jpg", size[1], size[2])
        local options = { root = loading.path(""), recipe = recipe, normalize = false }
        local loader =
          stoker.loader({ dataset = "imagefolder", split = "val", options = options, batch_size = 1, threads = 1 })
        local _, batch = loader:run()()
        loader:close()
        assert.same({ 1, 3, 224, 224 }, batch.input:size():totable())
        assert.same({ 90, 90 }, { batch.input:summary().min, batch.input:summary().max })
      end)
    end
  end

  it("gives the pixels that it gives under a higher limit", function()
    local thin = pixels.random(300, 2, 3)
    local function crop(filter)
      return thin:resize(6000, 40, filter):pad(1, 1, 1, 1):blur(3, 1):crop(2900, 0, 40, 40):tensor():bytes()
    end
    for _, filter in ipairs({ "bilinear", "bicubic", "nearest" }) do
      local expected, previous = crop(filter), stoker.limits.set({ max_pixels = 5000 })
      local _, actual = pcall(crop, filter)
      stoker.limits.set(previous)
      assert.equal(expected, actual)
    end
  end)

  it("is never computed whole, and stays usable after the refusal", function()
    local wide = image.new(4100, 1, 7):resize(1049600, 256)
    for _, use in ipairs({
      wide.tensor,
      function()
        return wide:encode("png")
      end,
      function()
        return wide:gt(0):bounding_box()
      end,
    }) do
      assert.error_matches(function()
        use(wide)
      end, "1049600x256 pixels is over the max_pixels limit")
    end
    for _, x in ipairs({ 0, 500, 1000, 2000 }) do
      assert.same({ { { 7 } } }, wide:crop(x, 0, 1, 1):tensor():totable())
    end
  end)
end)

describe("an image past a limit", function()
  after_each(loading.clean_up)

  local CASES = {
    { 4100, 1, "T.Resize(256)", "1049600x256 pixels is over the max_pixels limit" },
    { 4100, 1, "T.Resize(256), T.Pad(2)", "1049604x260 pixels is over the max_pixels limit" },
    { 4100, 1, "T.Resize(256), T.Resize({ 8, 8 })", "pixels is over the max_pixels limit" },
    { 1, 20000, "T.Resize(256), T.CenterCrop(8)", "sides are from 1 to 4194304, not 256x5120000" },
    { 20000, 1, "function(s) s.input = s.input:pad(0, 0, 0, s.input:width()) return s end", "20000x20001 pixels" },
  }
  for _, case in ipairs(CASES) do
    it(("is bad data that names the file, for %dx%d under %s"):format(unpack(case)), function()
      local path = save("thin.png", case[1], case[2])
      local loader = loader_of(path, case[3], { batch_size = 2, on_error = "skip", cache_bytes = 1e6 })
      for _ = 1, 2 do
        local _, _, info = loader:run()()
        assert.same({ 1 }, info.indices)
        assert.equal(path, info.errors[1].file)
        assert.matches(("this picture of %dx%d becomes too large"):format(case[1], case[2]), info.errors[1].cause)
        assert.matches(case[4], info.errors[1].cause, 1, true)
      end
    end)
  end

  it("names a file that comes from the cache", function()
    local path = save("thin.png", 4100, 1)
    local script = [[function D:get(i)
        local picture = stoker.image.load(%q)
        return { input = i == 1 and picture or picture:resize(1049600, 256) }
      end]]
    local loader = loading.loader(script:format(path), { batch_size = 2, threads = 0, cache_bytes = 1e6 })
    assert.error_matches(loader:run(), path .. ": this picture of 4100x1", 1, true)
    assert.equal(1, loader:stats().cache.hits)
  end)

  it("is cropped or skipped if a large picture is enlarged", function()
    local path, previous = save("large.png", 300, 300), stoker.limits.set({ max_pixels = 300 * 300 })
    finally(function()
      stoker.limits.set(previous)
    end)
    local double = "T.Joint(function(w, h) return function(value) return value:resize(2 * w, 2 * h) end end)"
    local settings = { batch_size = 2, on_error = "skip" }
    assert.same({ 1, 2 }, select(3, loader_of(path, double .. ", T.CenterCrop(8)", settings):run()()).indices)
    assert.equal(path, select(3, loader_of(path, double, settings):run()()).errors[1].file)
  end)

  it("is the script's mistake if an ordinary picture would be too", function()
    local loader = loader_of(save("thin.png", 4100, 1), "T.Resize({ 20000, 20000 })", { on_error = "skip" })
    assert.matches(
      "sample 1: .*resize: 20000x20000 pixels is over the max_pixels limit",
      select(2, pcall(loader:run()))
    )
  end)
end)
