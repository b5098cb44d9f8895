-- Damage that only reading a picture to its end can show.

local files = require("spec.support.files")
local loading = require("spec.support.loading")
local pictures = require("spec.support.pictures")
local stoker = require("stoker")

local DAMAGED = "spec/fixtures/ordinary_pictures/damaged_scan.jpg"
local END = "\255\217"

local function fixture(name)
  return files.read("spec/fixtures/pictures/" .. name)
end

describe("strict_decode", function()
  after_each(loading.clean_up)

  ---The cause for which a loader skips the file, or nil. The sample needs only its first pixel, unless `use` differs.
  local function fault(bytes, settings, use)
    local path = files.write(loading.path("picture"), bytes)
    local script = "function D:size() return 2 end function D:get() return { value = stoker.image.load(%q):%s } end"
    settings = settings or { strict_decode = true }
    settings.on_error, settings.threads = "skip", 0
    local loader = loading.loader(script:format(path, use or "crop(0, 0, 1, 1)"), settings)
    pcall(loading.epoch, loader)
    local errors = loader:stats().errors
    assert(#errors == 0 or #errors == 2 and errors[2].file == path)
    return errors[1] and errors[1].cause
  end

  it("names left-over scan data, whatever is needed of the picture", function()
    local bytes = files.read(DAMAGED)
    assert.is_nil(fault(bytes, {}))
    assert.matches("bytes of scan data are left over", fault(bytes))
    assert.matches("left over", fault(bytes, nil, "width()"))
    assert.matches("left over", fault(bytes, { strict_decode = true, cache_bytes = 2 ^ 20 }))
    assert.matches("left over", fault(bytes, { strict_decode = true, fast_decode = true }, "resize(8, 8)"))
  end)

  it("names it before a restart marker and between scans too", function()
    local surplus = "some more scan data, left over"
    assert.matches("left over", fault((fixture("444_restarts.jpg"):gsub("\255\209", surplus .. "%0", 1))))
    assert.matches("left over", fault((fixture("progressive.jpg"):gsub("^(.*)(\255\196)", "%1" .. surplus .. "%2"))))
  end)

  it("passes over padding, and stray bytes outside the scans", function()
    for _, name in ipairs({ "420.jpg", "progressive.jpg", "444_restarts.jpg" }) do
      local bytes = fixture(name)
      for _, padding in ipairs({ "\0", "abcd", ("\0"):rep(900), ("\170"):rep(40), ("\255"):rep(40) }) do
        assert.is_nil(fault(bytes:sub(1, -3) .. padding .. END))
      end
      assert.is_nil(fault(bytes:sub(1, -3)))
      assert.is_nil(fault(bytes:gsub("\255\219", "some stray bytes of text%0", 1) .. "and a trailer"))
    end
  end)

  it("names zeros that stand in for the end of a scan", function()
    assert.matches("corrupt JPEG", fault(fixture("420.jpg"):sub(1, -100) .. ("\0"):rep(4000) .. END))
  end)

  it("names missing scans", function()
    assert.matches("scans are missing", fault(fixture("progressive.jpg"):match("^(.*)\255\196") .. END))
  end)

  it("names blocks that are brighter than white", function()
    local white = stoker.image.new(16, 16, 255):encode("jpeg", { quality = 100 })
    assert.is_nil(fault(white))
    local with_doubled_step = white:gsub("(\255\219%z.%z)\1", "%1\2", 1)
    assert.matches("values that no picture could give", fault(with_doubled_step))
  end)

  it("finds damage outside the crop in other formats", function()
    local rows = ("\0\7"):rep(3) .. "\9\7"
    local png = pictures.png(1, 4, 8, 0, rows)
    assert.is_nil(fault(png, {}))
    assert.matches("unknown filter", fault(png))
  end)

  it("is what `stoker check` uses", function()
    files.write(loading.path("set/a/damaged.jpg"), files.read(DAMAGED))
    files.write(loading.path("set/a/sound.jpg"), fixture("420.jpg"))
    local output, code = files.shell("bin/stoker check imagefolder --set root=" .. files.quote(loading.path("set")))
    assert.equal(1, code)
    assert.matches("damaged%.jpg[^\n]*left over", output)
    assert.not_matches("sound%.jpg", output)
  end)

  it("finds no fault in real photographs", function()
    local settings = { dataset = "imagefolder", options = { root = files.shared("data/photos") }, split = "val" }
    settings.strict_decode, settings.batch_size = true, 50
    local loader = stoker.loader(settings)
    local count = 0
    for _, batch in loader:run() do
      count = count + batch.input:size(1)
    end
    assert.equal(loader:size(), count)
    loader:close()
  end)
end)
