local expect = require("spec.support.expect")
local files = require("spec.support.files")
local loading = require("spec.support.loading")
local merged = require("stoker.internal.base.tables").merged
local pixels = require("spec.support.pixels")
local stoker = require("stoker")

local image = stoker.image

local function batches(settings)
  return loading.batches(merged({ dataset = "composition" }, settings))
end

---A set of one colour in front of another, with these alphas.
local function plain_set(alphas, fg_colour)
  local root = files.temporary_folder()
  for _, name in ipairs({ "fg", "alpha", "bg" }) do
    stoker.files.make_folder(root .. "/" .. name)
  end
  for i, levels in ipairs(alphas) do
    image.new(levels:width(), levels:height(), fg_colour or { 200, 100, 100 }):save(("%s/fg/%d.png"):format(root, i))
    levels:save(("%s/alpha/%d.png"):format(root, i))
  end
  image.new(9, 7, { 0, 0, 51 }):save(root .. "/bg/1.png")
  return { fg = root .. "/fg", alpha = root .. "/alpha", bg = root .. "/bg", size = 32 }, root
end

describe("composition", function()
  local root, training, evaluation

  setup(function()
    root = stoker.synthetic.composition(files.temporary_folder(), { train = 3, val = 2, size = 100 })
    training = { fg = root .. "/train/fg", alpha = root .. "/train/alpha", bg = root .. "/train/bg", size = 48 }
    evaluation = { merged = root .. "/val/merged", alpha = root .. "/val/alpha", trimap = root .. "/val/trimap" }
  end)

  for _, recipe in ipairs({ "vitmatte", "gca" }) do
    it(("gives a composite and its parts, from 0 to 1, as %s does"):format(recipe), function()
      local batch = batches({ options = merged(training, { recipe = recipe }), batch_size = 3, iterations = 4 })
      local wrong = 0
      for _, parts in ipairs(batch) do
        for key, channels in pairs({ image = 3, fg = 3, bg = 3, alpha = 1, trimap = 1 }) do
          assert.same(
            { ("3x%dx48x48"):format(channels), "float32" },
            { tostring(parts[key]:size()), parts[key]:dtype() }
          )
          assert.is_true(parts[key]:min() >= 0 and parts[key]:max() <= 1 + 1e-6)
        end
        pixels.assert_close(parts.bg + (parts.fg - parts.bg):mul(parts.alpha), parts.image, 1e-6)
        assert.equal(0, (parts.trimap * 2):floor():sub(parts.trimap * 2):abs():max())
        wrong = wrong + (parts.alpha - parts.trimap):abs():mul(parts.trimap:ne(0.5)):gt(0.1):mean() / #batch
      end
      assert.is_true(wrong < (recipe == "gca" and 1e-9 or 0.01))
    end)
  end

  it("repeats itself on any number of threads", function()
    local one, three = batches({ options = training, threads = 0 }), batches({ options = training, threads = 3 })
    for i = 1, 3 do
      assert.is_true(one[i].image:equal(three[i].image) and one[i].trimap:equal(three[i].trimap))
    end
  end)

  it("merges half of the samples, and jitters only the foreground, by up to 40 degrees of hue", function()
    local options = merged(plain_set({ image.new(200, 200, 102) }), { recipe = "gca" })
    local count, merges, hues = 120, 0, {}
    for i, batch in ipairs(batches({ options = options, iterations = count })) do
      local opacity = batch.alpha:max()
      assert.is_true(math.abs(opacity - 0.4) < 1e-4 or math.abs(opacity - 0.64) < 1e-4)
      assert.near(0.2, batch.bg[1][3]:mean(), 1e-6)
      merges = merges + (opacity > 0.5 and 1 or 0)
      local hsv = image.from(batch.fg[1]):to_hsv():mean(image.from(batch.alpha[1]):gt(0))
      assert.near(0.5, hsv[2], 0.1 * (1.1 - 0.5) + 0.005)
      assert.near(200 / 255, hsv[3], 0.1 * (1.1 - 200 / 255) + 0.005)
      hues[i] = (hsv[1] + 0.5) % 1 * 360 - 180
    end
    assert.near(count / 2, merges, 20)
    assert.near(-38, math.min(unpack(hues)), 2.1)
    assert.near(37, math.max(unpack(hues)), 2.1)
  end)

  it("copes with alphas that are all clear or all opaque, and with small pictures", function()
    local options = plain_set({ image.new(20, 9, 0), image.new(33, 50, 255) })
    for _, batch in ipairs(batches({ options = options, iterations = 12 })) do
      assert.equal("1x3x32x32", tostring(batch.image:size()))
      assert.equal(0, batch.image:summary().nans)
    end
  end)

  it("normalises the pictures alone, and has three forms of trimap", function()
    local plain = batches({ options = training })[1]
    local labels = batches({ options = merged(training, { normalize = true, trimap_as = "labels" }) })[1]
    local one_hot = batches({ options = merged(training, { normalize = true, trimap_as = "one_hot" }) })[1]
    for _, key in ipairs({ "image", "fg", "bg" }) do
      pixels.assert_close((plain[key][1][2] - 0.456) / 0.224, labels[key][1][2], 1e-5)
    end
    assert.is_true(plain.alpha:equal(labels.alpha) and labels.trimap[1]:equal(plain.trimap[1][1] * 2))
    assert.is_true(one_hot.trimap[1][2]:equal(labels.trimap[1]:eq(1)))
  end)

  it("keeps every form of trimap from the loader's transform and dtype", function()
    local jitter = { { name = "ColorJitter", hue = 0.5 }, { name = "RandomInvert", p = 1 } }
    for _, form in ipairs({ "levels", "labels", "one_hot" }) do
      local options = merged(training, { trimap_as = form })
      local changed = batches({ options = options, transform = jitter, dtype = "uint8" })[1]
      assert.is_true(changed.trimap:equal(batches({ options = options })[1].trimap), form)
    end
    expect.error(
      "multiscale does not apply",
      batches,
      { options = training, multiscale = { sizes = { 64 }, step = 1 } }
    )
  end)

  it("evaluates on the given trimaps, mirrored out to a multiple of 32", function()
    local batch = batches({ options = evaluation, split = "val" })[2]
    local function file(name)
      return image.load(("%s/val/%s/00002.png"):format(root, name)):tensor() / 255
    end
    assert.same({ { { 75, 100 } }, { "00002.png" } }, { batch.size:totable(), batch.name })
    assert.same({ "1x3x96x128", "1x1x96x128" }, { tostring(batch.image:size()), tostring(batch.trimap:size()) })
    pixels.assert_close(file("merged"), batch.image[1]:narrow(2, 1, 75):narrow(3, 1, 100), 1e-7)
    pixels.assert_close(file("trimap")[1], batch.trimap[1][1]:narrow(1, 1, 75):narrow(2, 1, 100), 0.002)
    pixels.assert_close(file("alpha")[1], batch.alpha[1], 1e-7)
    assert.is_true(batch.image[1][1][76]:equal(batch.image[1][1][74]))
    local unlabelled = { merged = evaluation.merged, trimap = evaluation.trimap }
    assert.is_nil(batches({ options = unlabelled, split = "test" })[1].alpha)
  end)

  it("takes the alphas of foregrounds that have their own", function()
    local options = plain_set({ image.new(60, 60, 0) }, { 9, 9, 200, 51 })
    options.alpha, options.recipe = options.fg, "gca"
    local named = batches({ options = options })[1].alpha
    assert.is_true(named:max() >= 0.2)
    options.alpha = nil
    assert.is_true(batches({ options = options })[1].alpha:equal(named))
  end)

  it("does not take a grey foreground for its own matte", function()
    local options = plain_set({ image.new(60, 60, 0) }, 99)
    options.alpha = nil
    expect.error("fg/1.png: this PNG file has no alpha", batches, { options = options })
  end)

  it("takes the channel that it is told to", function()
    local options = merged(plain_set({ image.new(60, 60, { 255, 255, 255, 0 }) }), { recipe = "gca" })
    assert.equal(0, batches({ options = options })[1].alpha:max())
    assert.equal(1, batches({ options = merged(options, { alpha_channel = false }) })[1].alpha:max())
  end)

  it("pairs the folders inside a desktop's zip archives", function()
    local options, folder = plain_set({ image.new(40, 40, 9) })
    local zipped = merged(options, {})
    for _, name in ipairs({ "fg", "alpha", "bg" }) do
      files.shell_in(folder, ("python3 -m zipfile -c %s.zip %s"):format(name, name))
      zipped[name] = options[name] .. ".zip"
    end
    assert.is_true(batches({ options = zipped })[1].image:equal(batches({ options = options })[1].image))
  end)

  it("names both files where an alpha is missing, doubled or of another size", function()
    local options, folder = plain_set({ image.new(40, 40, 9), image.new(40, 40, 9) })
    local function assert_names(other)
      local message = expect.error(folder .. "/fg/2.png", batches, { options = options, iterations = 4 })
      assert.matches(folder .. other, message, 1, true)
    end
    image.new(40, 41, 9):save(folder .. "/alpha/2.png")
    assert_names("/alpha/2.png is 40x41")
    image.new(41, 40, { 9, 9, 9 }):save(folder .. "/fg/2.png")
    assert_names("/alpha/2.png is 40x41; if an EXIF orientation turns one, set exif = false")
    image.new(40, 40, { 9, 9, 9 }):save(folder .. "/fg/2.png")
    image.new(40, 40, 9):save(folder .. "/alpha/2.JPG")
    assert_names("/alpha/2.JPG")
    files.remove(folder .. "/alpha/2.png")
    assert.equal(2, #batches({ options = options }))
    files.remove(folder .. "/alpha/2.JPG")
    assert_names("/alpha/2.*")
    expect.error('needs the option "merged"', batches, { options = options, split = "val" })
  end)
end)
