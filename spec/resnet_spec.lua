local expect = require("spec.support.expect")
local files = require("spec.support.files")
local ruler = require("spec.support.pixels").ruler
local stoker = require("stoker")
local torch7 = require("spec.support.torch7")
local T = stoker.transforms

local CREATE = [[
  local function create(opt)
    opt.batchSize, opt.nThreads, opt.manualSeed = opt.batchSize or 3, opt.nThreads or 2, 1
    return require("stoker.dataloader.resnet").create(opt)
  end
]]
local OWN_MODULES = 'package.path = "spec/fixtures/torch7/resnet/?.lua;" .. package.path\n' .. CREATE

describe("stoker.dataloader.resnet", function()
  torch7.with_both("runs a program's own modules, and applies their preprocess", OWN_MODULES .. [[
    local train, val = create({ dataset = "counting" })
    assert.same({ 3, 1 }, { train:size(), val:size() })
    local function epoch(loader)
      local labels, draws = {}, {}
      for n, batch in loader:run() do
        assert.equal("torch.FloatTensor", torch.typename(batch.input))
        assert.equal("torch.IntTensor", torch.typename(batch.target))
        assert.equal((n < 3 and 3 or 1) .. "x1x1x2", sizes(batch.input))
        for i, label in ipairs(batch.target:totable()) do
          local pixels = batch.input:totable()[i][1][1]
          assert.equal(100 * (label - 10) + 1, pixels[1])
          labels[#labels + 1], draws[label] = label, pixels[2]
        end
      end
      return labels, draws
    end
    local first, draws = epoch(train)
    assert.same({ first, draws }, { epoch((create({ dataset = "counting", nThreads = 0 }))) })
    assert.not_same(first, (epoch(train)))
    table.sort(first)
    assert.same({ 11, 12, 13, 14, 15, 16, 17 }, first)
    local doubles = create({ dataset = "counting", tensorType = "torch.CudaDoubleTensor" })
    assert.equal("torch.DoubleTensor", torch.typename(select(2, doubles:run()()).input))
  ]])

  torch7.with_both("gives ten crops of a tenth as many samples", OWN_MODULES .. [[
    local train, val = create({ dataset = "counting", tenCrop = true, batchSize = 25 })
    assert.same({ 1, 2 }, { train:size(), val:size() })
    local _, batch = val:run()()
    assert.same({ "20x1x1x2", { 21, 22 } }, { sizes(batch.input), batch.target:totable() })
    assert.same({ 110, 201 }, { batch.input:totable()[10][1][1][1], batch.input:totable()[11][1][1][1] })

    assert.error_matches(function() create({ dataset = "counting", tenCrop = true }) end, "batchSize.*at least 10")
    local _, single = create({ dataset = "counting", tenCrop = true, batchSize = 10, one_crop = true })
    assert.error_matches(single:run(), "must be 10xCxHxW, but is 1x1x2")
    assert.error_matches(function()
      require("stoker.dataloader").create({ dataset = "counting", batchSize = 2 })
    end, "use stoker.dataloader.resnet")
  ]])

  torch7.with_both("crops ImageNet without the program's modules", function()
    local root = files.temporary_folder()
    for _, place in ipairs({ "train/a", "train/b", "val/b" }) do
      files.write(("%s/%s/1.png"):format(root, place), ruler(256, 301):encode("png"))
    end
    return CREATE
      .. ("local root = %q"):format(root)
      .. [[
      local function corners(input)
        local pixels, list = stoker.tensor.from_torch7(input), {}
        for i = 1, #pixels do
          local x, y = pixels[i][1][1][1] * 0.229 + 0.485, pixels[i][2][1][1] * 0.224 + 0.456
          list[i] = ("%.0f,%.0f"):format(math.abs(255 * x), math.abs(255 * y))
        end
        return table.concat(list, " ")
      end
      local train, val = create({ dataset = "imagenet", data = root })
      assert.equal("2x3x224x224", sizes(select(2, train:run()()).input))
      assert.equal("16,39", corners(select(2, val:run()()).input))
      local _, batch = select(2, create({ dataset = "imagenet", data = root, tenCrop = true, batchSize = 10 })):run()()
      assert.same({ "10x3x224x224", { 2 } }, { sizes(batch.input), batch.target:totable() })
      assert.equal("16,39 0,0 32,0 0,77 32,77 239,39 255,0 223,0 255,77 223,77", corners(batch.input))
    ]]
  end)

  torch7.with_both("pads CIFAR with its mean colour without the program's modules", function()
    local root = files.temporary_folder()
    for _, name in ipairs({
      "data_batch_1",
      "data_batch_2",
      "data_batch_3",
      "data_batch_4",
      "data_batch_5",
      "test_batch",
    }) do
      files.write(("%s/%s.bin"):format(root, name), ("\6" .. ("\200"):rep(3072)):rep(40))
    end
    return CREATE
      .. ("local root = %q"):format(root)
      .. [[
      local _, batch = create({ dataset = "cifar10", data = root, batchSize = 200 }):run()()
      local red, level = stoker.tensor.from_torch7(batch.input):select(2, 1), (200 - 125.3) / 63
      assert.same({ 7, 0 }, { batch.target:totable()[1], red:min() })
      assert.near(level, red:max(), 1e-5)
      assert.near(level * (1 - 20 / 9 / 32) ^ 2, red:mean(), 0.015) -- A shift from -4 to 4 loses 20/9 pixels.
      assert.error_matches(function() create({ dataset = "cifar100", gen = root }) end, "no complete CIFAR data")
    ]]
  end)

  torch7.with_real("reads CIFAR from the program's cache", function()
    return CREATE
      .. ("local gen = %q"):format(files.temporary_folder())
      .. [[
      local part = { data = torch.ByteTensor(2, 3, 32, 32):fill(200), labels = torch.ByteTensor({ 100, 1 }) }
      torch.save(gen .. "/cifar100.t7", { train = part, val = part })
      local _, batch = select(2, create({ dataset = "cifar100", gen = gen })):run()()
      assert.same({ 100, 1 }, batch.target:totable())
      assert.near((200 - 112.4) / 70.4, batch.input[2][3][5][5], 1e-5)
      torch.save(gen .. "/cifar10.t7", { train = { data = part.data } })
      assert.error_matches(function() create({ dataset = "cifar10", gen = gen }) end, "cifar10.t7.*lacks train.data")
    ]]
  end)
end)

describe('the filter "torch7_bicubic"', function()
  local function resized(row, width)
    local picture = stoker.image.from(stoker.tensor.from({ { row } }))
    return picture:resize(width, 1, "torch7_bicubic"):tensor():totable()[1][1]
  end

  it("is Catmull and Rom's spline between the corners, with edges that go straight on", function()
    -- Halfway between two pixels the weights are -1, 9, 9 and -1 sixteenths.
    assert.same({ 0, 9, 16, 15, 16, 30, 48 }, resized({ 0, 16, 16, 48 }, 7))
    assert.same({ 0, 15, 48 }, resized({ 0, 16, 16, 48 }, 3))
    assert.same({ { 0, 4, 8 }, { 5, 5 }, { 3 } }, { resized({ 0, 8 }, 3), resized({ 5 }, 2), resized({ 1, 2, 3 }, 1) })
  end)

  torch7.with_real(
    "equals image.scale",
    [[
      torch.manualSeed(1)
      for _ = 1, 100 do
        local source = torch.rand(3, torch.random(2, 90), torch.random(2, 90)):float()
        local width, height = torch.random(1, 120), torch.random(1, 120)
        local ours = stoker.image.from(stoker.tensor.from_torch7(source)):resize(width, height, "torch7_bicubic")
        local theirs = require("image").scale(source, width, height, "bicubic")
        assert.near(0, (ours:tensor():to_torch7() - theirs):abs():max(), 2e-5)
      end
    ]]
  )
end)

describe("T.Lighting", function()
  it("adds one colour, whose covariance has the given components", function()
    local rows = { { 0.6, 0, 0.8 }, { 0.8, 0, -0.6 }, { 0, 1, 0 } }
    local lighting, grey = T.Lighting(0.5, { 0.2, 0.1, 0 }, rows), stoker.image.new(2, 1, { 51, 51, 51 }):float()
    local sum, squares, count = 0, { 0, 0, 0 }, 2000
    for _ = 1, count do
      local pixels = lighting(grey):tensor():sub(0.2):totable()
      assert.equal(pixels[1][1][1], pixels[1][1][2])
      assert.near(0.8 * pixels[1][1][1], 0.6 * pixels[2][1][1], 1e-6)
      sum = sum + pixels[1][1][1]
      for channel = 1, 3 do
        squares[channel] = squares[channel] + pixels[channel][1][1] ^ 2
      end
    end
    assert.near(0, sum / count, 0.006)
    for channel, deviation in ipairs({ 0.06, 0.08, 0.05 }) do
      assert.near(deviation, math.sqrt(squares[channel] / count), 0.08 * deviation)
    end
  end)

  it("names what it cannot take", function()
    expect.error("eigval must be a list of 3 numbers", T.Lighting, 0.1, { 1, 2 })
    expect.error("eigvec[2] must be a list of 3 numbers", T.Lighting, { eigvec = { { 1, 2, 3 }, 4, { 1, 2, 3 } } })
    expect.error("expected 3 channels, got 1", T.Lighting(), stoker.image.new(1, 1, 0))
  end)
end)

describe('the ImageNet recipe "torch7"', function()
  it("rounds the longer side down and the centre up", function()
    local recipe = stoker.imagenet.recipe("val", { recipe = "torch7", normalize = false })
    local pixels = recipe(ruler(128, 151)):tensor()
    -- 256x302, of which row 39 lies at 39 * 150 / 301 of the original.
    assert.same({ "uint8", 8, 19 }, { pixels:dtype(), pixels[1][1][1], pixels[2][1][1] })
  end)

  it("jitters colour without clamping it", function()
    local recipe, white = stoker.imagenet.recipe("train", { recipe = "torch7", size = 2 }), { 255, 255, 255 }
    local least, most = math.huge, 0
    for _ = 1, 300 do
      local red = recipe(stoker.image.new(9, 9, white)):tensor()[1][1][1] * 0.229 + 0.485
      least, most = math.min(least, red), math.max(most, red)
    end
    assert.near(0.6, least, 0.06)
    assert.near(1.4, most, 0.06)
  end)

  it("gives a policy bytes", function()
    local recipe = stoker.imagenet.recipe("train", { recipe = "torch7", size = 8 }, { augment = "AutoAugment" })
    for _ = 1, 30 do
      assert.same({ 3, 8, 8 }, recipe(ruler(20, 20)):tensor():size():totable())
    end
  end)
end)
