local expect = require("spec.support.expect")
local stoker = require("stoker")

local T, tensor = stoker.transforms, stoker.tensor

---Sample i is of one level, 20 i, and its class is the i-th.
local function flat_pictures()
  local library = require("stoker")
  local Flat = { accepts = { label_base = { default = 1 }, extra = {}, own = {} } }
  function Flat:init(options)
    self.options = options
  end
  function Flat.size()
    return 10
  end
  function Flat:get(i)
    local picture = library.image.new(12, 8, { 20 * i, 20 * i, 20 * i })
    local extras = { frames = library.clip({ picture, picture }), mask = library.mask.from(picture:select(1)) }
    return { input = picture, target = i - 1 + self.options.label_base, id = i, extra = extras[self.options.extra] }
  end
  function Flat:postprocess()
    local steps = library.transforms
    return self.options.own and steps.RandomChoice({ steps.MixUp(1, 10), steps.CutMix(1, 10) })
  end
  return Flat
end

local function batches(settings)
  settings.dataset, settings.batch_size, settings.threads =
    flat_pictures, settings.batch_size or 5, settings.threads or 0
  local loader, all = stoker.loader(settings), {}
  for _ = 1, 4 do
    for _, batch in loader:run() do
      all[#all + 1] = batch
    end
  end
  loader:close()
  return all
end

---Each picture's mean level must be what its soft label says that it is made of.
local function assert_labels_describe(batch, key, white, tolerance)
  local levels = tensor.from({ 20, 40, 60, 80, 100, 120, 140, 160, 180, 200 })
  assert.equal("float32", batch.target:dtype())
  for i = 1, #batch.target do
    assert.near(1, batch.target[i]:sum(), 1e-6)
    assert.near((batch.target[i] * levels):sum(), batch[key][i]:mean() * 255 / white, tolerance)
  end
end

local STEPS = {
  { name = "MixUp", num_classes = 10 },
  { name = "CutMix", num_classes = 10 },
  { name = "MixUpOrCutMix", cutmix_alpha = 1, label_smoothing = 0, num_classes = 10 },
  { name = "MixUpOrCutMix", cutmix_alpha = 1, label_smoothing = 0, num_classes = 10, mode = "elem", prob = 0.7 },
  { name = "MixUpOrCutMix", cutmix_minmax = { 0.2, 0.8 }, label_smoothing = 0, num_classes = 10, mode = "pair" },
}

describe("mixing a batch", function()
  for _, step in ipairs(STEPS) do
    it(("%s %s gives labels that describe the pictures, in any form"):format(step.name, step.mode or ""), function()
      for dtype, tolerance in pairs({ uint8 = 0.5, float32 = 1e-3, float16 = 0.2, bfloat16 = 1.5 }) do
        for _, channels_last in ipairs({ false, true }) do
          local mixed = 0
          for _, batch in
            ipairs(batches({
              postprocess = step,
              transform = dtype ~= "uint8" and { name = "ToTensor" } or nil,
              dtype = dtype,
              channels_last = channels_last,
              options = { label_base = channels_last and 0 or 1, extra = "frames" },
            }))
          do
            assert_labels_describe(batch, "input", dtype == "uint8" and 255 or 1, tolerance)
            assert_labels_describe(batch, "extra", dtype == "uint8" and 255 or 1, tolerance)
            mixed = mixed + batch.target:gt(0):sum() - #batch.target
          end
          assert.is_true(mixed > 8)
        end
      end
    end)
  end

  it("pairs as torchvision and timm do", function()
    local function partners(step)
      local found = {}
      for i, row in ipairs(batches({ postprocess = step, shuffle = false })[1].target:totable()) do
        for class = 1, 10 do
          found[i] = row[class] > 0 and class ~= i and class or found[i] or i
        end
      end
      return found
    end
    assert.same({ 5, 1, 2, 3, 4 }, partners({ name = "MixUp", num_classes = 10 }))
    assert.same({ 5, 4, 3, 2, 1 }, partners({ name = "MixUpOrCutMix", label_smoothing = 0, num_classes = 10 }))
  end)

  it("repeats itself on any number of threads, from a script's postprocess", function()
    local alone, together = batches({ options = { own = true } }), batches({ options = { own = true }, threads = 3 })
    for i, batch in ipairs(alone) do
      assert_labels_describe(batch, "input", 255, 0.5)
      assert.is_true(batch.input:equal(together[i].input) and batch.target:equal(together[i].target))
    end
  end)

  it("smooths labels, takes soft ones, and leaves a batch of one as it is", function()
    local input = tensor.zeros("float32", 1, 1, 2, 2):fill(3)
    local smoothed = T.MixUpOrCutMix({ num_classes = 4 })({ input = input, labels = tensor.from({ 2 }) })
    assert.near(0, (smoothed.labels - tensor.from({ 0.025, 0.925, 0.025, 0.025 })):abs():max(), 1e-6)
    local soft = T.MixUp({ labels_getter = "y" })({ input = input, y = tensor.from({ { 0.25, 0.75 } }) })
    assert.same({ { 0.25, 0.75 } }, soft.y:totable())
    assert.equal(3, soft.input:min())
    local function getter(batch)
      return batch.about.class
    end
    local nested = T.CutMix(1, 2, getter)({ input = input, about = { class = tensor.from({ 2 }) } })
    assert.same({ { 0, 1 } }, nested.about.class:totable())
  end)

  it("refuses what it would mislabel", function()
    local function refuses(text, step, options)
      expect.error(text, batches, { postprocess = step, options = options })
    end
    refuses("from 1 to 9, got 10", { name = "MixUp", num_classes = 9 })
    refuses("label_base = 1", { name = "MixUp", num_classes = 10, label_base = 1 }, { label_base = 0 })
    refuses("num_classes is needed", { name = "MixUp" })
    refuses('cannot mix "extra", which is of the kind mask', STEPS[2], { extra = "mask" })
    refuses('no tensor of the batch called "y"', { name = "MixUp", labels_getter = "y" })
    refuses("ToTensor changes one sample", { { name = "ToTensor" } })
    refuses("mixup_alpha or cutmix_alpha", { name = "MixUpOrCutMix", mixup_alpha = 0 })
    expect.error("the loader's postprocess setting", batches, { transform = STEPS[1] })
    expect.error("it belongs in postprocess", T.MixUp(1, 2), { input = stoker.image.new(2, 2, 0), target = 1 })
  end)
end)

describe("the tensor method", function()
  it("lerp moves toward another tensor of any type and strides", function()
    for _, dtype in ipairs({ "uint8", "int32", "float16", "bfloat16", "float32", "float64" }) do
      local a, b = tensor.from({ { 0, 8 }, { 16, 40 } }, dtype), tensor.from({ { 8, 4 }, { 0, 100 } }, dtype)
      assert.same({ { 2, 7 }, { 12, 55 } }, a:clone():lerp(b, 0.25):totable())
      assert.same({ { 0, 12 }, { 12, 40 } }, a:lerp(a:transpose(1, 2), 0.5):totable())
    end
    assert.same({ 1, 255 }, tensor.from({ 0, 0 }, "uint8"):lerp(tensor.from({ 1, 255 }, "uint8"), 1.4):totable())
    expect.error("must be alike", tensor.from({ 1 }).lerp, tensor.from({ 1 }), tensor.from({ 1, 2 }), 0.5)
  end)

  it("mm multiplies matrices", function()
    local a, b = tensor.from({ { 1, 2, 3 }, { 4, 5, 6 } }, "int16"), tensor.from({ { 7, 9, 11 }, { 8, 10, 12 } })
    assert.same({ { 58, 64 }, { 139, 154 } }, a:mm(b:transpose(1, 2)):totable())
    local ones = tensor.zeros("float32", 19, 5000):fill(1)
    assert.equal(19, ones:narrow(2, 1, 1):transpose(1, 2):mm(ones):min())
    expect.error("NxK and KxM, got 2x3 and 2x3", a.mm, a, b)
  end)
end)
