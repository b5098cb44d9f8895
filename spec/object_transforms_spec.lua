local expect = require("spec.support.expect")
local stoker = require("stoker")

local T, tensor = stoker.transforms, stoker.tensor

local ROWS = { { 2, 2, 12, 12 }, { 20, 4, 20.5, 9 }, { 24, 14, 38, 28 } } -- The second is too thin.

local function boxes(rows)
  return stoker.boxes(rows or ROWS, 40, 30)
end

local function masks()
  local list = {}
  for i, row in ipairs(ROWS) do
    list[i] = stoker.mask.from_polygons({ row[1], row[2], row[3], row[2], row[3], row[4], row[1], row[4] }, 40, 30)
  end
  return stoker.masks(list)
end

describe("SanitizeBoundingBoxes", function()
  it("drops an object's box, label, mask and joints together, and leaves its input alone", function()
    local joints = stoker.keypoints({ { { 1, 1 } }, { { 2, 2 } }, { { 3, 3 } } }, 40, 30)
    local target = { boxes = boxes(), labels = tensor.from({ 7, 8, 9 }), masks = masks(), joints = joints }
    target.iscrowd, target.size = { 0, 1, 0 }, tensor.from({ 3, 30, 40 })
    local kept = T.SanitizeBoundingBoxes()({ stoker.image.new(40, 30, 0), target })[2]
    assert.same({ ROWS[1], ROWS[3] }, kept.boxes:totable())
    assert.same({ ROWS[1], ROWS[3] }, kept.masks:boxes():totable())
    assert.same({ { 7, 9 }, { 0, 0 }, { 3, 30, 40 } }, { kept.labels:totable(), kept.iscrowd, kept.size:totable() })
    assert.same({ { { 1, 1 } }, { { 3, 3 } } }, kept.joints:totable())
    assert.same({ 3, 3 }, { target.boxes:count(), #target.labels })
  end)

  it("keeps what a crop leaves of a box, but not a box that was given outside", function()
    assert.same(
      { { 0, 0, 2, 7 } },
      T.Compose({ T.CenterCrop(20), T.SanitizeBoundingBoxes(2, 1) })(boxes({ ROWS[1] })):totable()
    )
    assert.equal(0, T.SanitizeBoundingBoxes()(boxes({ { 30, 0, 41, 9 } })):count())
  end)

  it("drops from lists of masks and of lists, but not from a list that holds the boxes", function()
    local set, sanitize = masks(), T.SanitizeBoundingBoxes()
    local list = { set:get(1), set:get(2), set:get(3) }
    local kept = sanitize({ boxes = boxes(), masks = list, labels = { { 1 }, { 2, 3 }, { 4 } } })
    assert.same({ { 100, 196 }, { { 1 }, { 4 } } }, { stoker.masks(kept.masks):areas(), kept.labels })
    local target = sanitize({ target = { stoker.image.new(40, 30, 0), boxes(), set } }).target
    assert.same({ 2, 2 }, { target[2]:count(), target[3]:count() })
  end)

  it("takes the labels by key or from a function", function()
    local function names(sample)
      return sample.meta.names
    end
    for _, getter in ipairs({ "meta.names", { "meta.names" }, names }) do
      local sample = { boxes = boxes(), meta = { names = { "a", "b", "c" } } }
      assert.same({ "a", "c" }, T.SanitizeBoundingBoxes({ labels_getter = getter })(sample).meta.names)
    end
  end)

  it("never lets labels fall out of step", function()
    local sanitize = T.SanitizeBoundingBoxes()
    expect.error(
      'cannot tell whether "y" holds the labels',
      sanitize,
      { boxes = boxes(), y = tensor.from({ 1, 2, 3 }) }
    )
    expect.error('cannot tell whether "y" holds the labels', sanitize, { boxes = boxes(), y = { 1, 2, 3 } })
    expect.error('cannot tell whether "y"', sanitize, { boxes = boxes(), y = { 1, 2, 3 }, area = { 1, 2, 3 } })
    expect.error('"boxes" has 3 items, but "labels" has 2', sanitize, { boxes = boxes(), labels = { 1, 2 } })
    expect.error('but "masks" has 3', sanitize, { boxes = boxes({ ROWS[1] }), masks = masks() })
    expect.error("are both boxes", sanitize, { a = boxes(), b = boxes() })
    expect.error("has no stoker.boxes", sanitize, { masks = masks() })
    expect.error('has no "y"', T.SanitizeBoundingBoxes({ labels_getter = "y" }), { boxes = boxes() })
  end)
end)

describe("RandomIoUCrop", function()
  it("keeps the objects that are centred in a crop which overlaps one enough", function()
    local crop = T.Compose({ T.RandomIoUCrop({ sampler_options = { 0.3 } }), T.SanitizeBoundingBoxes() })
    stoker.random.seed(1)
    for _ = 1, 100 do
      local made = crop({ boxes = boxes(), masks = masks(), labels = { 1, 2, 3 } })
      local areas = made.masks:areas()
      assert.same(made.boxes:totable(), made.masks:boxes():totable())
      assert.is_true(math.max(unpack(areas)) >= 0.3 * made.boxes:width() * made.boxes:height())
      for i, label in ipairs(made.labels) do
        assert.is_true(areas[i] > ({ 100, 0, 196 })[label] / 4)
      end
    end
  end)

  it("ends where no crop will do", function()
    local crop = T.RandomIoUCrop({ sampler_options = { 0.9 } })
    for _, rows in ipairs({ {}, { { 1, 1, 2, 2 } } }) do
      assert.same({ 40, rows }, { crop(boxes(rows)):width(), crop(boxes(rows)):totable() })
    end
  end)
end)

describe("boxes in another format", function()
  it("still move with the picture, and convert back", function()
    local centred = T.ConvertBoundingBoxFormat("CXCYWH")(boxes({ { 2, 4, 12, 10, 5 } }))
    assert.same({ { 33, 7, 10, 6, 5 } }, centred:hflip():tensor():totable())
    assert.same({ { 2, 4, 10, 6, 5 } }, T.ConvertBoundingBoxFormat("xywh")(centred):totable())
    assert.same({ { 2, 4, 12, 10, 5 } }, T.ConvertBoundingBoxFormat("XYXY")(centred):totable())
    expect.error("boxes", stoker.geometry.crop_around, stoker.image.new(40, 30, 0), centred)
  end)
end)

describe("the transforms of boxes", function()
  it("clamp", function()
    assert.same({ { 0, 5, 40, 30 } }, T.ClampBoundingBoxes()(boxes({ { -1, 5, 50, 31 } })):totable())
    assert.same({ { 0, 29 } }, T.ClampKeyPoints()(stoker.keypoints({ { -2, 35 } }, 40, 30)):totable())
  end)

  it("name a wrong argument", function()
    expect.error("format must be one of", T.ConvertBoundingBoxFormat, "XYWHR")
    expect.error("min_size", T.SanitizeBoundingBoxes, 0)
    expect.error("labels_getter", T.SanitizeBoundingBoxes, 1, 1, 5)
    expect.error("min_scale, max_scale", T.RandomIoUCrop, 0.9, 0.5)
    expect.error("sampler_options", T.RandomIoUCrop, { sampler_options = {} })
    expect.error("clamping_mode", T.SetClampingMode, "firm")
  end)
end)
