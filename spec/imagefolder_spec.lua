local ruler = require("spec.support.pixels").ruler
local stoker = require("stoker")
local support = require("spec.support.files")

local image = stoker.image

local function first_batch(settings)
  settings.dataset, settings.threads = "imagefolder", settings.threads or 0
  local loader = stoker.loader(settings)
  local _, batch, info = loader:run()()
  loader:close()
  return batch, info, loader:dataset()
end

describe("the imagefolder dataset", function()
  local root

  local function put(name, picture)
    support.write(root .. "/" .. name, picture:encode("png"))
  end

  before_each(function()
    root = support.temporary_folder()
  end)

  for _, recipe in ipairs({ "torchvision", "opencv" }) do
    for _, split in ipairs({ "train", "val" }) do
      it(("normalises to the worked values (%s, %s)"):format(recipe, split), function()
        put("a/1.jpg", image.new(50, 37, { 0, 128, 255 }))
        local batch = first_batch({ split = split, options = { root = root, recipe = recipe } })
        assert.same({ "1x3x224x224", "float32" }, { tostring(batch.input:size()), batch.input:dtype() })
        assert.same({ "int64", 1 }, { batch.target:dtype(), batch.target[1] })
        for channel, expected in ipairs({ -2.117904, 0.205182, 2.640000 }) do
          assert.near(expected, batch.input[1][channel]:min(), 1e-5)
          assert.near(expected, batch.input[1][channel]:max(), 1e-5)
        end
      end)
    end
  end

  it("takes the centre crop at the worked offsets", function()
    put("a/1.png", ruler(341, 256))
    put("a/2.png", ruler(256, 341))
    put("a/3.png", ruler(383, 256))
    local batch = first_batch({ split = "val", batch_size = 3, options = { root = root, normalize = false } })
    assert.equal("uint8", batch.input:dtype())
    assert.same({ { 58, 16 }, { 16, 58 }, { 80, 16 } }, batch.input[{ {}, { 1, 2 }, 1, 1 }]:totable())
  end)

  it("resamples with the recipe's own filter", function()
    local row = { 0, 100, 200, 50 }
    put("a/1.png", image.from(stoker.tensor.from({ row, row, row, row }, "uint8")))
    local EXPECTED = { opencv = { 0, 19, 67, 138, 197, 177, 88 }, torchvision = { 0, 25, 75, 125, 175, 163, 88 } }
    for recipe, expected in pairs(EXPECTED) do
      local options = { root = root, recipe = recipe, size = 7, normalize = false }
      local found = first_batch({ split = "val", options = options }).input[{ 1, 1, 4 }]
      for x = 1, 7 do
        assert.near(expected[x], found[x], 1)
      end
    end
  end)

  it("falls back as each recipe does when no crop fits", function()
    put("a/1.png", ruler(1000, 20))
    for recipe, ends in pairs({ torchvision = { 486, 512 }, opencv = { 490, 509 } }) do
      local options = { root = root, recipe = recipe, size = recipe == "opencv" and 20 or 27, normalize = false }
      local red = first_batch({ options = options }).input[{ 1, 1, 1 }]
      local left, right = red[1], red[#red]
      assert.same({ [ends[1] % 256] = true, [ends[2] % 256] = true }, { [left] = true, [right] = true })
    end
  end)

  it("draws the opencv recipe's crops from its distribution", function()
    local recipe = stoker.imagenet.recipe("train", { recipe = "opencv", size = 64, normalize = false })
    local picture, count, mirrored, wide, total = ruler(250, 250), 400, 0, 0, 0
    stoker.random.seed(1)
    for _ = 1, count do
      local pixels = recipe(picture):tensor()
      local across, down = pixels[{ 1, 1, 64 }] - pixels[{ 1, 1, 1 }], pixels[{ 2, 64, 1 }] - pixels[{ 2, 1, 1 }]
      local width, height = math.abs(across) * 64 / 63, down * 64 / 63
      assert.is_true(width / height > 0.72 and width / height < 1.39 and width * height > 0.075 * 250 ^ 2)
      mirrored, wide = mirrored + (across < 0 and 1 or 0), wide + (width > height and 1 or 0)
      total = total + width * height / 250 ^ 2
    end
    assert.near(0.5, mirrored / count, 0.09)
    assert.near(0.5, wide / count, 0.09)
    assert.near(0.479, total / count, 0.04) -- Areas from 0.08 to 1, given that the crop fits.
  end)

  it("gives its classes, labels and image sizes, and follows multi-scale", function()
    put("train/cat/1.png", ruler(30, 20))
    put("train/dog/1.png", ruler(30, 20))
    put("val/dog/1.png", ruler(20, 40))
    local batch, _, dataset = first_batch({ split = "val", options = { root = root, label_base = 0 } })
    assert.same({ { "cat", "dog" }, { 1 }, 1 }, { dataset.classes, dataset.labels:totable(), batch.target[1] })
    assert.same({ 20, 40 }, { dataset:image_size(1) })
    batch = first_batch({ multiscale = { sizes = { 32 } }, options = { root = root } })
    assert.equal("1x3x32x32", tostring(batch.input:size()))
  end)

  it("treats a dangling link as a bad sample", function()
    put("a/1.png", ruler(8, 8))
    support.shell(("ln -s nowhere %s/a/0.png"):format(support.quote(root)))
    local _, info = first_batch({ threads = 2, batch_size = 2, on_error = "skip", options = { root = root } })
    assert.same({ { 2 }, root .. "/a/0.png" }, { info.indices, info.errors[1].file })
  end)
end)
