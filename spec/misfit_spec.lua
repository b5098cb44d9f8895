-- Pictures that are too small for a crop, or not of their fellows' size.

local files = require("spec.support.files")
local loading = require("spec.support.loading")
local stoker = require("stoker")

local function save(name, width, height)
  local path = files.write(loading.path(name), "")
  stoker.image.new(width, height, 90):save(path)
  return path
end

---The bad samples of an epoch under "skip". The second sample's FILE is `odd`, and the first's is GOOD, of 40x30.
local function skipped(odd, sample, recipe, settings)
  local script = [[local T, load, GOOD = stoker.transforms, stoker.image.load, %q
    function D:size() return 2 end
    function D:get(i) local FILE = i == 1 and GOOD or %q return %s end
    function D:preprocess() return T.Compose({ %s }) end]]
  settings = settings or {}
  settings.on_error, settings.batch_size = "skip", 1
  local loader = loading.loader(script:format(save("good.png", 40, 30), odd, sample, recipe or ""), settings)
  assert.equal(1, #loading.epoch(loader))
  return loader:stats().errors[1]
end

local function assert_blames(file, cause, bad)
  assert.same({ 2, file }, { bad.index, bad.file })
  assert.matches(cause, bad.cause, 1, true)
end

describe("a picture that is too small for a crop", function()
  after_each(loading.clean_up)

  it("is bad data that names its file, in every crop and every kind with pixels", function()
    local small = save("small.png", 24, 9)
    for _, case in ipairs({
      { "{ load(FILE) }", "T.RandomCrop(20)" },
      { "{ load(FILE) }", "T.RandomCrop(20, 2)" },
      { "{ load(FILE) }", "T.FiveCrop(20)" },
      { "{ stoker.mask.load(FILE) }", "T.TenCrop(20)" },
      { "{ stoker.clip({ load(FILE) }) }", "stoker.video.CenterCrop(20)" },
      { "{ boxes = stoker.boxes({}, stoker.image.size(FILE)), input = load(FILE) }", "T.RandomCrop(20)" },
      { "{ load(FILE):crop(0, 0, 20, 20) }" },
    }) do
      assert_blames(small, "this picture of 24x9 is too small", skipped(small, case[1], case[2]))
    end
  end)

  it("is bad data if its thinness is the cause", function()
    local thin = save("thin.jpg", 1600, 160)
    for _, fast_decode in ipairs({ false, true }) do
      local recipe = 'T.Resize(24, "bilinear", 48), T.RandomCrop(20)'
      local bad = skipped(thin, "{ load(FILE) }", recipe, { fast_decode = fast_decode })
      assert_blames(thin, "this picture of 1600x160 is too thin", bad)
    end
  end)

  it("is the script's mistake if the file was large enough, or there was none", function()
    assert.error_matches(function()
      skipped(save("large.png", 50, 50), "{ load(FILE) }", "T.Resize(10), T.RandomCrop(20)")
    end, "RandomCrop: a crop of 20x20 does not fit in 13x10")
    assert.error_matches(function()
      skipped("", "{ stoker.image.new(9, 9, 0) }", "T.RandomCrop(20)")
    end, "RandomCrop: a crop of 20x20 does not fit in 9x9")
  end)
end)

describe("a picture of another size than its fellows", function()
  after_each(loading.clean_up)

  it("is bad data that names both files", function()
    local odd = save("odd.png", 30, 40)
    for _, case in ipairs({
      { "{ input = load(GOOD), target = stoker.mask.load(FILE) }", "T.Resize(8)" },
      { "{ stoker.clip({ load(GOOD), load(FILE) }) }" },
      { "{ stoker.image.concat({ load(GOOD), load(FILE) }) }" },
    }) do
      assert_blames(odd, "its size is not that of " .. loading.path("good.png"), skipped(odd, case[1], case[2]))
    end
  end)

  it("is the script's mistake if the script changed one of them", function()
    assert.error_matches(function()
      skipped(save("same.png", 40, 30), "{ input = load(GOOD):resize(8, 8), target = load(FILE) }", "T.Resize(8)")
    end, "sizes differ")
  end)
end)
