-- These need TORCH_PYTHON: a Python with torchvision and timm.

local Sample = require("stoker.internal.values.sample")
local files = require("spec.support.files")
local operations = require("stoker.internal.augment.policies.operations").BY_NAME
local pixels = require("spec.support.pixels")
local stoker = require("stoker")

local T, image, tensor = stoker.transforms, stoker.image, stoker.tensor

local PYTHON, DRAWS, FILL = os.getenv("TORCH_PYTHON"), 6000, { 124, 116, 104 }

---Kolmogorov and Smirnov's test, at a level that chance passes about once in 100,000 times.
local function assert_distributed_alike(theirs, ours, what)
  table.sort(theirs)
  table.sort(ours)
  local i, j, widest = 0, 0, 0
  while i < #theirs and j < #ours do
    local point = math.min(theirs[i + 1], ours[j + 1]) + 1e-4
    while i < #theirs and theirs[i + 1] <= point do
      i = i + 1
    end
    while j < #ours and ours[j + 1] <= point do
      j = j + 1
    end
    widest = math.max(widest, math.abs(i / #theirs - j / #ours))
  end
  assert(widest < 2.5 * math.sqrt(1 / #theirs + 1 / #ours), ("%s: the distributions are %g apart"):format(what, widest))
end

---Runs `action` with every operation replaced by `replacement(name, sample, amount)`.
local function with_operations(replacement, action)
  local real = {}
  for name, operation in pairs(operations) do
    real[name], operations[name] = operation, function(...)
      replacement(name, ...)
    end
  end
  local succeeded, message = pcall(action)
  for name, operation in pairs(real) do
    operations[name] = operation
  end
  assert(succeeded, message)
end

describe("beside torchvision and timm,", function()
  if not PYTHON then
    return pending("needs TORCH_PYTHON")
  end
  local folder, source, record

  setup(function()
    folder = files.temporary_folder()
    stoker.random.seed(1)
    source = pixels.random(15, 11, 3):resize(61, 47, "bicubic"):linear({ 0.7, 0.9, 0.5 }, 20):noise("uniform", 9, 1)
    source:save(folder .. "/source.png")
    local output, code = files.shell(("%s spec/support/augment_peers.py %s"):format(files.quote(PYTHON), folder))
    assert(code == 0, output)
    record = stoker.json.decode(files.read(folder .. "/record.json"))
  end)

  local function expected(name)
    return stoker.npy.load(("%s/%s.npy"):format(folder, name))
  end

  it("the transforms of tones give the same pixels", function()
    for kind, white in pairs({ bytes = 255, floats = 1 }) do
      for name, transform in pairs({
        invert = T.RandomInvert(1),
        posterize = T.RandomPosterize(3, 1),
        solarize = T.RandomSolarize(0.41 * white, 1),
        autocontrast = T.RandomAutocontrast(1),
        equalize = T.RandomEqualize(1),
        sharpness = T.RandomAdjustSharpness(6, 1),
      }) do
        local result = transform(white == 1 and source:float() or source)
        pixels.assert_close(
          expected(name .. "_" .. kind),
          result,
          white == 1 and 1e-5 or name == "sharpness" and 1 or 0,
          name
        )
      end
    end
  end)

  it("JPEG and LinearTransformation give the same pixels", function()
    pixels.assert_close(expected("jpeg"), T.JPEG(35)(source), 0)
    local whiten = T.LinearTransformation(expected("matrix"), expected("mean"):totable())
    pixels.assert_close(expected("linear"), whiten(source:float():crop(0, 0, 7, 5)), 1e-5)
  end)

  it("the policies' operations give the same pixels", function()
    local function assert_operation(file, name, amount, filter)
      local sample = Sample.new(source)
      sample:open({}, name)
      operations[name](sample, amount, { filter = filter, fill = FILL })
      -- Pillow finds the nearest pixel in fixed point, so a tie may go the other way.
      local _, wrong = pixels.difference(expected(file), sample:get(), 1)
      assert(wrong <= (filter == "nearest" and 9 or 0), ("%s: %d values differ"):format(file, wrong))
    end
    for _, filter in ipairs({ "nearest", "bilinear", "bicubic" }) do
      for name, amount in pairs({ ShearX = 0.27, ShearY = -0.13, TranslateX = 9, TranslateY = -4, Rotate = 27 }) do
        assert_operation(name .. "_" .. filter, name, amount, filter)
      end
    end
    assert_operation("TranslateX_timm", "TranslateX", 7.3, "bicubic")
    assert_operation("SolarizeAdd", "SolarizeAdd", 99)
    assert_operation("GaussianBlur", "GaussianBlur", 1.7)
    for _, name in ipairs({ "Brightness", "Color", "Contrast", "Sharpness" }) do
      assert_operation(name .. "_0.1", name, 0.1)
      assert_operation(name .. "_1.9", name, 1.9)
    end
  end)

  it("the policies choose each operation as often, with the same amounts", function()
    local policies = {
      RandAugment = T.RandAugment(3, 14),
      TrivialAugmentWide = T.TrivialAugmentWide(),
      AugMix = T.AugMix(7),
      ["AugMix, partial"] = T.AugMix({ all_ops = false, mixture_width = 1, chain_depth = 2 }),
    }
    stoker.random.seed(2)
    for policy, theirs in pairs(record.calls) do
      local transform = policies[policy] or (policy:find("^rand") and T.RandAugment or T.AutoAugment)(policy)
      local ours = {}
      with_operations(function(name, _, amount)
        ours[name] = ours[name] or {}
        table.insert(ours[name], amount)
        assert(theirs[name], policy .. " has no " .. name)
      end, function()
        stoker.random.seed(2)
        for _ = 1, DRAWS do
          transform(source)
        end
      end)
      for name, amounts in pairs(theirs) do
        assert.near(#amounts, #ours[name], 6.5 * math.sqrt(#amounts), policy .. ": " .. name)
        assert_distributed_alike(amounts, ours[name], policy .. ": " .. name)
      end
    end
  end)

  it("erasing, mixing and distorting have the same distributions", function()
    local ones, erase = image.new(40, 30, 1), T.RandomErasing()
    local function erased(dim)
      return function()
        return erase(ones):tensor():min(dim):eq(0):sum()
      end
    end
    local function own_share(transform)
      return function()
        return transform({ input = tensor.zeros("float32", 2, 1, 30, 40), target = tensor.from({ 1, 2 }) }).target[1][1]
      end
    end
    local function first_value(transform, picture)
      return function()
        return transform(picture):tensor()[1][1][1]
      end
    end
    local makers = {
      ["erased rows"] = erased(3),
      ["erased columns"] = erased(2),
      CutMix = own_share(T.CutMix(0.7, 2)),
      DeiT = own_share(T.MixUpOrCutMix(0.8, 1, { prob = 0.9, num_classes = 2 })),
      cutmix_minmax = own_share(T.MixUpOrCutMix(0, { cutmix_minmax = { 0.2, 0.8 }, num_classes = 2 })),
      AugMix = first_value(T.AugMix({ alpha = 0.6 }), image.new(1, 1, 1, "float32")),
      RandomPhotometricDistort = first_value(
        T.RandomPhotometricDistort(),
        pixels.image({ { { 150, 20 } }, { { 90, 60 } }, { { 40, 120 } } }):float()
      ),
    }
    with_operations(function(_, sample)
      sample:recolor(source.linear, 0.5)
    end, function()
      for name, theirs in pairs(record.draws) do
        stoker.random.seed(3)
        local ours = {}
        for i = 1, #theirs do
          ours[i] = makers[name]()
        end
        assert_distributed_alike(theirs, ours, name)
      end
    end)
  end)

  it("UniformTemporalSubsample keeps the same frames", function()
    local frames = {}
    for length, row in ipairs(record.frames) do
      frames[length] = image.new(1, 1, length - 1)
      for count, theirs in ipairs(row) do
        local kept = T.UniformTemporalSubsample(count)(stoker.clip(frames))
        assert.same(theirs, (pixels.numbers(kept)), ("%d of %d"):format(count, length))
      end
    end
  end)
end)
