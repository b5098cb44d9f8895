local DataLoader = require("stoker.dataloader")
local files = require("spec.support.files")
local stoker = require("stoker")

local PROGRAM_PATH = "spec/fixtures/torch7/?.lua;"

describe("stoker.dataloader", function()
  local path = package.path

  setup(function()
    package.path = PROGRAM_PATH .. path
  end)

  teardown(function()
    package.path = path
  end)

  local function create(changes)
    local opt = { dataset = "plain", nThreads = 2, batchSize = 4.7, manualSeed = 3, gain = 10, lr = 0.1, log = print }
    for key, value in pairs(changes or {}) do
      opt[key] = value
    end
    return DataLoader.create(opt)
  end

  local function column(key, iterator)
    local values, count = {}, 0
    for n, batch in iterator do
      count = count + 1
      assert.equal(count, n)
      for _, value in ipairs(batch[key]:totable()) do
        values[#values + 1] = value
      end
    end
    return values
  end

  local function sorted(list)
    local copy = { unpack(list) }
    table.sort(copy)
    return copy
  end

  local ALL = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11 }

  it("counts samples and batches", function()
    local train, val = create()
    assert.same({ 11, 3, 5, 2 }, { train:size(), train:batch_size(), val:size(), val:batch_size() })
  end)

  it("orders by run's argument, whichever loader it is", function()
    local train, val = create()
    assert.same({ 1, 2, 3, 4, 5 }, column("index", val:run("val")))
    local first, second = column("index", train:run("train")), column("index", train:run())
    assert.same({ ALL, ALL }, { sorted(first), sorted(second) })
    assert.not_same(ALL, first)
    assert.not_same(first, second)
    assert.same(ALL, column("index", train:run("val")))
  end)

  it("uses only the first maxNumber samples, if that is positive", function()
    local train = create()
    assert.same({ 1, 2, 3, 4, 5, 6 }, sorted(column("index", train:run("train", 6))))
    assert.same({ 11, 3 }, { train:size(), train:batch_size() })
    for _, number in ipairs({ -1, 0, 99 }) do
      assert.same(ALL, sorted(column("index", train:run("train", number))))
    end
  end)

  it("gives a full epoch after a break, and after close", function()
    local train = create()
    train:run()()
    assert.same(ALL, sorted(column("index", train:run())))
    train:close()
    assert.same(ALL, sorted(column("index", train:run())))
  end)

  it("repeats a seed on any number of threads, and picks one for 0", function()
    local function draws(seed, threads)
      local train = create({ manualSeed = seed, nThreads = threads })
      return column("draw", train:run()), train.seed
    end
    assert.same({ draws(3, 0) }, { draws(3, 3) })
    local picked, seed = draws(0, 1)
    assert.not_same(picked, (draws(0, 1)))
    assert.same(picked, (draws(seed, 2)))
  end)

  it("serves the calls that trainers make on a batch", function()
    local _, batch = select(2, create()):run("val")()
    assert.same({ 4, 6, 2, 2 }, batch.input:size():totable())
    assert.same({ 4, 2, 2 }, batch.masks:size():totable())
    assert.is_nil(batch.mask)
    local own = stoker.tensor.zeros("float32", 4, 3, 2, 2):copy(batch.input[{ {}, { 1, 3 }, {}, {} }])
    assert.equal(30, own[3][1][2][2])
  end)

  it("names what is wrong with opt", function()
    for message, changes in pairs({
      ["opt.batchSize must be a number of at least 1"] = { batchSize = 0.5 },
      ["opt.nThreads must be a whole number"] = { nThreads = "two" },
      ["gain must be a number"] = { gain = "high" },
      ["opt.tenCrop would have no effect.*stoker.dataloader.resnet"] = { tenCrop = true },
      ['did you mean "matting"'] = { dataset = "mating" },
    }) do
      assert.error_matches(function()
        create(changes)
      end, message)
    end
  end)

  it("takes TOMDataset to mean matting with Torch7's filter", function()
    local root = stoker.synthetic.matting(files.temporary_folder(), { train = 1, val = 2, size = 32 })
    finally(function()
      files.remove(root)
    end)
    local options = { data_dir = root, scale_h = 20, scale_w = 24, crop_h = 16, crop_w = 16, in_trimap = true }
    local opt = { dataset = "TOMDataset", nThreads = 1, batchSize = 2, manualSeed = 7, nEpochs = 20 }
    for key, value in pairs(options) do
      opt[key] = value
    end
    local _, batch = select(2, DataLoader.create(opt)):run("val")()
    options.filter = "torch7"
    local settings = { dataset = "matting", split = "val", options = options, batch_size = 2, seed = 7, threads = 1 }
    local _, expected = stoker.loader(settings):run()()
    for key, name in pairs({ input = "input", masks = "mask", rhos = "rho", flows = "flow", trimaps = "trimap" }) do
      assert.equal(expected[name]:bytes(), batch[key]:bytes(), key)
    end
    assert.same({ 2, 3, 20, 24 }, batch.flows:size():totable())
  end)

  -- Loading Torch7 cannot be undone, so each of these is a program of its own.
  describe("with Torch7 #unsanitized", function()
    local with_torch7 = package.searchpath("torch", path) and it or pending

    local function run(body)
      local output, code = files.run([[
        require("torch")
        local assert = require("luassert")
        local function create(opt)
          opt.dataset, opt.batchSize, opt.shift = opt.dataset or "Ramps", 4, 0.5
          opt.nThreads, opt.manualSeed = opt.nThreads or 2, opt.manualSeed or 1
          return require("stoker.dataloader").create(opt)
        end
      ]] .. body)
      assert.equal(0, code, output)
    end

    with_torch7("batches a Torch7 dataset's tensors as torch.FloatTensors", function()
      run([[
        local train, val = create({ in_trimap = true })
        assert.same({ 11, 3 }, { train:size(), train:batch_size() })
        local _, batch = val:run("val")()
        local shapes = {}
        for key, value in pairs(batch) do
          assert.equal("torch.FloatTensor", torch.type(value))
          shapes[key] = table.concat(value:size():totable(), "x")
        end
        local plane = "4x2x3"
        assert.same({ input = "4x6x2x3", masks = plane, rhos = plane, flows = "4x3x2x3", trimaps = plane }, shapes)
        assert.same({ 334.5, 335.5, 336.5 }, batch.input[3][6][2]:totable())
        assert.same({ { 1, 2, 1 }, { 1, 2, 1 } }, batch.masks[4]:totable())
        assert.same({ { 2, 5, 8 }, { 11, 14, 17 } }, batch.flows[1][2]:totable())
        assert.same({ 1, 2, 3, 4 }, batch.trimaps[{ {}, 1, 1 }]:totable())
        assert.is_nil(select(2, create({}):run()()).trimaps)
      ]])
    end)

    with_torch7("seeds torch's generator for each sample, and leaves the program's alone", function()
      run([[
        local function rhos(threads)
          local train, epochs = create({ nThreads = threads }), {}
          for epoch = 1, 2 do
            epochs[epoch] = {}
            for n, batch in train:run() do epochs[epoch][n] = batch.rhos:totable() end
          end
          return epochs
        end
        local state, alone = torch.getRNGState(), rhos(1)
        assert.same({ alone, alone }, { rhos(0), rhos(3) })
        assert.not_same(alone[1], alone[2])
        assert.not_same(alone[1][1][1], alone[1][1][2])
        assert.is_true(state:equal(torch.getRNGState()))
      ]])
    end)

    with_torch7("reports an error raised inside Torch7, with the sample and the line", function()
      run([[
        local _, val = create({ broken = 5 })
        local _, message = pcall(function()
          for _ in val:run("val") do end
        end)
        assert.matches("sample 5.*Ramps%.lua:26.*inconsistent tensor size", message)
        assert.error_matches(function() torch.zeros(2):add(torch.zeros(3)) end, "inconsistent tensor size")
      ]])
    end)

    with_torch7("keeps a view valid after its batch and loader are gone", function()
      run([[
        local _, val = create({ dataset = "plain", side = 200 })
        local view = select(2, val:run("val")()).input[{ 2, { 1, 3 } }]
        for _ = 1, 5 do
          collectgarbage()
          for _, batch in val:run() do
            assert.equal("torch.FloatTensor", torch.type(batch.masks))
            batch.input:zero()
          end
        end
        val:close()
        collectgarbage()
        assert.same({ 2, 2 }, { view:min(), view:max() })
      ]])
    end)

    with_torch7("has bounded memory in a program that never collects", function()
      run([[
        local train = create({ dataset = "plain", side = 400 })
        for _ = 1, 30 do
          for _ in train:run() do end
        end
        local peak = io.open("/proc/self/status"):read("*a"):match("VmHWM:%s*(%d+)") / 1e3
        assert(peak < 400, peak .. " MB, of 1,300 delivered")
      ]])
    end)
  end)
end)
