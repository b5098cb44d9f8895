local expect = require("spec.support.expect")
local pixels = require("spec.support.pixels")
local stoker = require("stoker")

local function mask_of(rows, dtype, fill)
  return stoker.mask.from(stoker.tensor.from(rows, dtype), { fill = fill })
end

local function labels_of(mask)
  return (pixels.numbers(mask))
end

for _, dtype in ipairs({ "uint8", "uint16", "int32" }) do
  describe("a mask of " .. dtype, function()
    local mask
    before_each(function()
      mask = mask_of({ { 0, 7, 7, 8 }, { 255, 3, 7, 0 } }, dtype)
    end)

    it("is remapped in one go, and keeps its type", function()
      local remapped = mask:remap({ [0] = 255, [7] = 8, [8] = 7, [-1] = 1, [1000] = 2 })
      assert.same({ 255, 8, 8, 7, 255, 3, 8, 255 }, labels_of(remapped))
      assert.equal(mask:dtype(), remapped:dtype())
      assert.same({ 9, 0, 0, 9, 9, 9, 0, 9 }, labels_of(mask:remap({ [7] = 0 }, 9)))
      assert.same(labels_of(mask), labels_of(mask:remap({})))
    end)

    it("widens for new labels that need it", function()
      for _, label in ipairs({ 256, 65536, -100, 0.5 }) do
        assert.equal(label, labels_of(mask:remap({ [7] = label }))[2])
        assert.equal(label, labels_of(mask:remap({ [7] = 1 }, label))[1])
      end
    end)

    it("is the same whether padded before or after remapping", function()
      for _, arguments in ipairs({ { { [255] = -100 } }, { { [7] = 1 }, 0 }, { { [7] = 1 } } }) do
        local before = mask:pad(1, 0, 0, 0):remap(unpack(arguments))
        assert.same(labels_of(before), labels_of(mask:remap(unpack(arguments)):pad(1, 0, 0, 0)))
      end
    end)

    it("counts its labels", function()
      local counts, labels = mask:resize(4 * 23, 2):histogram()
      assert.same({ [0] = 46, [3] = 23, [7] = 69, [8] = 23, [255] = 23 }, counts)
      assert.same({ 0, 3, 7, 8, 255 }, labels)
      assert.same({ [3] = 1, [7] = 3 }, (mask:crop(1, 0, 2, 2):histogram()))
    end)

    it("gives each label below a count a channel of its own", function()
      local planes, labels = mask:one_hot(8):tensor(), mask:tensor()
      assert.equal("float32", planes:dtype())
      assert.equal(8, #planes)
      for channel = 1, 8 do
        assert.is_true(planes[channel]:equal(labels:eq(channel - 1)))
      end
    end)

    it("draws each pixel of a label equally often", function()
      stoker.random.seed(1)
      local seen = {}
      for _ = 1, 1500 do
        local place = ("%d,%d"):format(mask:random_pixel(7))
        seen[place] = (seen[place] or 0) + 1
      end
      assert.equal(1500, seen["1,0"] + seen["2,0"] + seen["2,1"])
      for _, count in pairs(seen) do
        assert.near(500, count, 70)
      end
      assert.is_nil(mask:random_pixel(4))
      assert.same({ 1, 1 }, { mask:eq(3):random_pixel() })
    end)
  end)
end

describe("a mask", function()
  it("counts any numbers but NaN", function()
    local counts, labels = mask_of({ { 0 / 0, -2, 0.5, 0.5, 0 / 0 } }, "float32"):histogram()
    assert.same({ { [-2] = 1, [0.5] = 2 }, { -2, 0.5 } }, { counts, labels })
  end)

  it("names wrong arguments", function()
    local mask = mask_of({ { 1 } }, "uint8")
    expect.error('remap: each key must be a number, got "7"', mask.remap, mask, { ["7"] = 1 })
    expect.error("remap: the new label for 7 must be a number", mask.remap, mask, { [7] = "road" })
    expect.error("remap: the default must be", mask.remap, mask, {}, 0 / 0)
    expect.error("remap: the first argument must be", mask.remap, mask, 3)
    expect.error("histogram: argument 1, 19, is one too many", mask.histogram, mask, 19)
    expect.error("random_pixel: the label must be", mask.random_pixel, mask, "1")
  end)
end)
