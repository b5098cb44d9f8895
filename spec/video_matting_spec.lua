local annotating = require("spec.support.annotating")
local expect = require("spec.support.expect")
local files = require("spec.support.files")
local loading = require("spec.support.loading")
local merged = require("stoker.internal.base.tables").merged
local pixels = require("spec.support.pixels")
local stoker = require("stoker")

local image = stoker.image

describe("video_matting", function()
  local FRAMES, LENGTH = 40, 4
  local options

  ---Frames that are all of one level, which tells their number. Their names are not padded.
  setup(function()
    local root = files.temporary_folder()
    for _, folder in ipairs({ "mattes/fgr/a", "mattes/pha/a", "stills", "scenes/b" }) do
      stoker.files.make_folder(root .. "/" .. folder)
    end
    for number = 0, FRAMES - 1 do
      image.new(48, 40, { 5 * number, 99, 99 }):save(("%s/mattes/fgr/a/%d.png"):format(root, number))
      image.new(48, 40, 5 * number):save(("%s/mattes/pha/a/%d.png"):format(root, number))
      image.new(20, 30, { 200, 0, 0 }):save(("%s/scenes/b/%d.png"):format(root, number))
    end
    image.new(64, 64, { 0, 0, 200 }):save(root .. "/stills/1.png")
    options = { root = root .. "/mattes", bg_images = root .. "/stills", bg_videos = root .. "/scenes" }
    options.size, options.length = 32, LENGTH
  end)

  local function clips(settings)
    return loading.batches(merged({ dataset = "video_matting", options = options }, settings))
  end

  local function numbers_of(frames)
    local numbers = {}
    for t = 1, LENGTH do
      numbers[t] = math.floor(frames[1][t][1][17][17] * 51 + 0.5)
    end
    return numbers
  end

  it("validates on each run of frames in the order of their numbers, over a background", function()
    local all = clips({ split = "val" })
    assert.equal(FRAMES / LENGTH, #all)
    for i, batch in ipairs(all) do
      assert.same({ 4 * i - 4, 4 * i - 3, 4 * i - 2, 4 * i - 1 }, numbers_of(batch.alpha))
      assert.same(numbers_of(batch.alpha), numbers_of(batch.fg))
      assert.same({ "1x4x3x32x32", "1x4x1x32x32" }, { tostring(batch.bg:size()), tostring(batch.alpha:size()) })
      pixels.assert_close(batch.bg + (batch.fg - batch.bg):mul(batch.alpha), batch.image, 1e-6)
    end
  end)

  it("trains at six speeds, either way, over stills and videos alike", function()
    local count, spans, stills = 600, {}, 0
    for _, batch in ipairs(clips({ iterations = count })) do
      local numbers = numbers_of(batch.alpha)
      local span = (numbers[LENGTH] - numbers[1] + FRAMES / 2) % FRAMES - FRAMES / 2
      spans[span] = (spans[span] or 0) + 1
      stills = stills + (batch.bg[1][1][3]:mean() > batch.bg[1][1][1]:mean() and 1 or 0)
    end
    for _, span in ipairs({ 1, 3, 6, 9, 12, 15 }) do
      assert.near(count / 12, spans[span], 25)
      assert.near(count / 12, spans[-span], 25)
    end
    assert.near(count / 2, stills, 50)
  end)

  it("moves the alpha with its foreground, on what stoker.synthetic draws", function()
    local root = stoker.synthetic.video_matting(files.temporary_folder(), { train = 1, val = 1, size = 96, frames = 5 })
    local drawn =
      { root = root .. "/mattes", bg_videos = root .. "/bg_videos", size = 48, length = 3, composite = false }
    local lit, shown, all = 0, 0, clips({ options = drawn, iterations = 40 })
    for _, batch in ipairs(all) do
      assert.is_nil(batch.image)
      local brightest, opaque = batch.fg:max(3), batch.alpha:gt(0.9)
      lit, shown = lit + brightest:gt(0.1):mul(opaque):sum(), shown + opaque:sum()
    end
    assert.is_true(shown > 0 and lit / shown > 0.99)
    assert.is_true(all[7].fg:equal(clips({ options = drawn, iterations = 7, threads = 0 })[7].fg))
  end)

  it("turns foregrounds, alphas and backgrounds upright, unless exif is false", function()
    local turned = annotating.jpeg(48, 40, 3)
    local root = annotating.folder({ ["fgr/a/1.jpg"] = turned, ["pha/a/1.jpg"] = turned, ["stills/1.jpg"] = turned })
    local function count_turned(exif)
      local tagged = { root = root, bg_images = root .. "/stills", size = 32, length = 1, exif = exif }
      local loader = stoker.loader({ dataset = "video_matting", options = tagged, threads = 0 })
      loader:run()()
      local images = loader:stats().images
      loader:close()
      return images
    end
    assert.same({ opened = 3, turned = 3 }, count_turned(nil))
    assert.same({ opened = 3, turned = 0 }, count_turned(false))
  end)

  it("names both files where an alpha is missing or of another size, and asks for a background", function()
    local root = stoker.synthetic.video_matting(files.temporary_folder(), { train = 1, val = 0, size = 32, frames = 1 })
    local broken, alpha_path =
      merged(options, { root = root .. "/mattes/train" }), root .. "/mattes/train/pha/0001/00001"
    local function assert_names_both()
      assert.matches("fgr/0001/00001.jpg", expect.error(alpha_path, clips, { options = broken }), 1, true)
    end
    image.new(9, 9, 0):save(alpha_path .. ".jpg")
    assert_names_both()
    files.remove(alpha_path .. ".jpg")
    assert_names_both()
    expect.error('"bg_images" or "bg_videos" is required', clips, { options = { root = options.root } })
    expect.error("multiscale does not apply", clips, { multiscale = { sizes = { 64 }, step = 1 } })
  end)
end)
