-- Fusion, regions, sharing and the cache must never change a pixel.

local files = require("spec.support.files")
local pixels = require("spec.support.pixels")
local stoker = require("stoker")

local image, random = stoker.image, stoker.random

local FILTERS = { "bilinear", "bicubic", "nearest", "opencv_bilinear", "opencv_bicubic", "torch7", "torch7_nearest" }
local WINDOWS = { "square", "ellipse", "disk" }
local MODES = { "constant", "edge", "reflect", "symmetric" }

local function fitted(other, picture)
  other = other:resize(picture:width(), picture:height())
  return picture:dtype() == "float32" and other:float() or other:uint8()
end

-- Each takes the picture so far and an earlier one.
local STEPS = {
  function(picture)
    local width, height = random.integer(1, picture:width()), random.integer(1, picture:height())
    return picture:crop(
      random.integer(0, picture:width() - width),
      random.integer(0, picture:height() - height),
      width,
      height
    )
  end,
  function(picture)
    return picture:resize(random.integer(1, 300), random.integer(1, 90), random.choice(FILTERS))
  end,
  function(picture)
    return picture[random.choice({ "hflip", "vflip", "transpose", "float", "uint8" })](picture)
  end,
  function(picture)
    return picture:pad(random.integer(0, 20), random.integer(0, 20), 3, 9, { mode = random.choice(MODES) })
  end,
  function(picture)
    local matrix = {
      random.uniform(0.5, 2),
      random.normal(0, 0.3),
      random.normal(0, 9),
      random.normal(0, 0.3),
      1,
      random.normal(0, 9),
    }
    return picture:warp(matrix, picture:width(), picture:height(), { filter = random.choice(FILTERS) })
  end,
  function(picture)
    return picture[random.choice({ "brightness", "contrast", "saturation", "hue" })](picture, random.uniform(0.2, 0.5))
  end,
  function(picture)
    return picture:blur(2 * random.integer(0, 6) + 1, 2, random.choice(MODES))
  end,
  function(picture)
    return picture[random.choice({ "erode", "dilate" })](picture, random.integer(1, 9), random.choice(WINDOWS))
  end,
  function(picture)
    return picture:noise(random.choice({ "uniform", "gaussian" }), 3, 1):select({ 3, 2, 1 })
  end,
  function(picture)
    local white = picture:dtype() == "uint8" and 255 or 1
    return picture:lut(function(value)
      return white - value / 2
    end)
  end,
  function(picture)
    return random.chance(0.5) and picture:gamma(random.uniform(0.3, 3)) or picture:hsv(random.uniform(-1, 1), 1.3, 0.9)
  end,
  function(picture)
    local kernel = pixels.random(random.integer(1, 12), random.integer(1, 12), 1):tensor()[1]
    return picture:convolve(kernel / (kernel:sum() + 1), random.choice(MODES))
  end,
  function(picture)
    return picture:sub(picture:mean(picture:select(1):ge(0)) or 0):add(picture:histogram()[1][1] % 7)
  end,
  function(picture, other)
    return picture:paste(fitted(other, picture), random.integer(-30, 30), random.integer(-30, 30))
  end,
  function(picture, other)
    local mask = picture:select(1):float():gt(0.6)
    return picture:blend(fitted(other, picture), random.chance(0.5) and mask or 0.3)
  end,
  function(picture)
    local levels = picture:float()
    return levels:blend(levels:blur(2 * random.integer(1, 5) + 1, 2), levels:select(2):lt(0.4):dilate(3))
  end,
  function(picture)
    local changed = picture:float():saturation(1.2):contrast(0.8):clamp()
    local brightest = changed:select(1):cmax(changed:select(3))
    return changed:mul(random.chance(0.5) and brightest:vflip() or brightest)
  end,
}

describe("a lazy image", function()
  local folder
  lazy_setup(function()
    folder = files.temporary_folder()
    random.seed(0)
    for i = 1, 6 do
      pixels.random(40, 30, 3):resize(211, 97):save(("%s/%d.jpg"):format(folder, i))
      pixels.random(13, 9, 3):resize(813, 611, "bicubic"):save(("%s/large%d.jpg"):format(folder, i))
    end
  end)

  local function chain(seed, after_each)
    random.seed(seed)
    local history = { after_each(image.load(folder .. "/1.jpg")) }
    for i = 1, random.integer(1, 7) do
      history[i + 1] = after_each(random.choice(STEPS)(history[i], random.choice(history)))
    end
    return history[#history]:tensor():bytes(), random.choice(history):tensor():bytes()
  end

  it("equals the same steps computed one by one", function()
    for seed = 1, 400 do
      local lazy = { chain(seed, function(picture)
        return picture
      end) }
      local eager = { chain(seed, function(picture)
        return image.from(picture:tensor())
      end) }
      assert(lazy[1] == eager[1] and lazy[2] == eager[2], "differs for seed " .. seed)
    end
  end)

  local function run(body, settings)
    local script = files.write(
      folder .. "/script.lua",
      ([[
        local stoker = require("stoker")
        local T = stoker.transforms
        local Script = {}
        function Script:init(options) self.folder = options.folder end
        function Script:size() return 6 end
        function Script:get(i) %s end
        return Script
      ]]):format(body)
    )
    settings.dataset, settings.options, settings.batch_size = script, { folder = folder }, 6
    local loader, batches = stoker.loader(settings), {}
    for epoch = 1, settings.iterations and 1 or 3 do
      for _, batch in loader:run() do
        batches[epoch] = batch
      end
    end
    local stats = loader:stats()
    loader:close()
    return batches, stats
  end

  it("is decoded once for all its views", function()
    local meter = require("stoker.internal.base.runtime").stk_meter_of_thread()
    local DECODE = require("stoker.internal.base.runtime").STK_STAGE_DECODE
    local before = tonumber(meter.calls[DECODE])
    run(
      [[local picture = stoker.image.load(self.folder .. "/" .. i .. ".jpg")
        return { crops = T.TenCrop(20)(picture), view = picture:crop(90, 0, 9, 9):contrast(2) }]],
      { threads = 0, iterations = 1 }
    )
    assert.equal(6, tonumber(meter.calls[DECODE]) - before)
  end)

  local CROP = [[return { input = T.RandomResizedCrop(16)(stoker.image.load(self.folder .. "/%s" .. i .. ".jpg")) }]]

  it("is the same from the cache, which keeps to its budget", function()
    local expected = run(CROP:format(""), { threads = 2 })
    for budget, count in pairs({ [1000] = 0, [200000] = 3, [1e7] = 6 }) do
      local batches, stats = run(CROP:format(""), { threads = 2, cache_bytes = budget })
      for epoch = 1, 3 do
        assert.is_true(expected[epoch].input:bytes() == batches[epoch].input:bytes())
      end
      assert.equal(count, stats.cache.images) -- Each is 211 x 97 x 3 = 61,401 bytes.
      assert.is_true(stats.cache.bytes <= budget and stats.cache.hits >= count)
    end
  end)

  it("changes only a little under fast_decode, and not at all with the cache beside it", function()
    local exact = run(CROP:format("large"), { threads = 2 })
    local fast = run(CROP:format("large"), { threads = 2, fast_decode = true })
    local cached = run(CROP:format("large"), { threads = 2, fast_decode = true, cache_bytes = 1e8 })
    for epoch = 1, 3 do
      local largest = pixels.difference(exact[epoch].input, fast[epoch].input)
      assert.is_true(largest > 0 and largest <= 12, "differs by " .. largest)
      assert.is_true(fast[epoch].input:bytes() == cached[epoch].input:bytes())
    end
  end)

  it("keeps every orientation in place under fast_decode", function()
    local jpeg = files.read(folder .. "/large1.jpg")
    for orientation = 1, 8 do
      local exif = "Exif\0\0MM\0*\0\0\0\8\0\1\1\18\0\3\0\0\0\1\0" .. string.char(orientation) .. "\0\0\0\0\0\0"
      files.write(
        folder .. "/turned.jpg",
        jpeg:sub(1, 2) .. "\255\225\0" .. string.char(#exif + 2) .. exif .. jpeg:sub(3)
      )
      local body =
        [[return { input = stoker.image.load(self.folder .. "/turned.jpg"):crop(i * 9, 33, 500, 500):resize(30, 30) }]]
      local exact = run(body, { threads = 0, iterations = 1 })
      local fast = run(body, { threads = 0, iterations = 1, fast_decode = true })
      local _, over = pixels.difference(exact[1].input, fast[1].input, 4)
      assert.is_true(over < 6 * 3 * 30 * 30 / 50, ("orientation %d: %d pixels moved"):format(orientation, over))
    end
  end)
end)
