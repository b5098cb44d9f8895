local ffi = require("ffi")
local files = require("spec.support.files")
local loading = require("spec.support.loading")
local stoker = require("stoker")

ffi.cdef("int usleep(unsigned);")

local function stats_of(sample, settings, consume)
  local loader =
    loading.loader(loading.SLEEP .. "local _ = stoker.image function D:get(i) return " .. sample .. " end", settings)
  for _ in loader:run() do
    if consume then
      consume()
    end
  end
  return loader:stats()
end

local function noisy_png(side)
  local picture = stoker.image.new(side, side, { 128, 128, 128 }):noise("uniform", 10, 1)
  return files.write(loading.path("noise.png"), picture:encode("png"))
end

local function assert_limited_by(stage, beginning, stats)
  for _, other in ipairs({ "read", "decode", "script", "pixels" }) do
    assert.is_true(other == stage or stats.seconds[other] < stats.seconds[stage], stats.summary)
  end
  assert.matches("^" .. beginning .. " limits the rate", stats.summary)
end

describe("a loader's statistics", function()
  after_each(loading.clean_up)

  it("count what was delivered", function()
    local loader = loading.loader("function D:get(i) return { i } end", { batch_size = 4 })
    assert.equal("No batch has been delivered yet.", loader:stats().summary)
    loading.epoch(loader)
    local stats = loader:stats()
    assert.same({ 10, 3, 2, {} }, { stats.samples, stats.batches, stats.threads, stats.errors })
  end)

  it("blame reading #unsanitized", function()
    local path = files.write(loading.path("large.pgm"), "P5 1 1 255\n" .. ("x"):rep(2 ^ 25))
    assert_limited_by(
      "read",
      "Reading files",
      stats_of(("{ stoker.image.load(%q):width() }"):format(path), { iterations = 20 })
    )
  end)

  it("blame decoding #unsanitized", function()
    local sample = ("{ stoker.image.load(%q):crop(0, 999, 1, 1) }"):format(noisy_png(1000))
    assert_limited_by("decode", "Decoding", stats_of(sample, { iterations = 20 }))
  end)

  it("blame pixel work #unsanitized", function()
    local sample = ("{ stoker.image.load(%q):resize(1000, 1000):blur(31, 5):resize(8, 8) }"):format(noisy_png(8))
    assert_limited_by("pixels", "Pixel work", stats_of(sample))
  end)

  it("blame the script, on any number of threads #unsanitized", function()
    for _, threads in ipairs({ 0, 2 }) do
      local stats = stats_of("{ sleep(0.01) or i }", { threads = threads })
      assert_limited_by("script", "The script's Lua code", stats)
      assert.is_true(stats.seconds.script >= 0.1 and stats.seconds.waiting > 0)
    end
  end)

  it("blame the consumer #unsanitized", function()
    local stats = stats_of("{ i }", nil, function()
      ffi.C.usleep(40000)
    end)
    assert.matches("^The consumer limits the rate", stats.summary)
  end)

  it("report the cache, which all workers share", function()
    local script = ("function D:get() return { stoker.image.load(%q) } end"):format(noisy_png(8))
    local cached = loading.loader(script, { cache_bytes = 2 ^ 20, iterations = 10 })
    local plain = loading.loader(script)
    assert.same((loading.epoch(plain)), (loading.epoch(cached)))
    assert.is_nil(plain:stats().cache)
    assert.equal(1, cached:stats().cache.images)
    assert.is_true(cached:stats().cache.hits >= 8)
  end)
end)
