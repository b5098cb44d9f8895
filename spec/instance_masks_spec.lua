local expect = require("spec.support.expect")
local loading = require("spec.support.loading")
local stoker = require("stoker")

local T, mask, random = stoker.transforms, stoker.mask, stoker.random

local function square(left, top, right, bottom)
  return { left, top, right, top, right, bottom, left, bottom }
end

local function block(left, top, right, bottom)
  return mask.from_polygons({ square(left, top, right, bottom) }, 5, 4)
end

---A picture of a mask, with a word for each row.
local function drawn(value)
  local rows = value:tensor():totable()
  for y, row in ipairs(rows) do
    rows[y] = table.concat(row)
  end
  return table.concat(rows, " ")
end

describe("a mask from COCO's", function()
  it("polygons is the union of its parts, however they are written", function()
    assert.equal(
      "11000 11110 01110 00000",
      drawn(mask.from_polygons({ square(-9, 0, 2, 2), square(1, 1, 4, 3) }, 5, 4))
    )
    local corners = { { 1, 1 }, { 4, 1 }, { 4, 3 }, { 1, 3 } }
    for _, parts in ipairs({ { corners }, square(1, 1, 4, 3), { stoker.tensor.from(corners) } }) do
      assert.equal("00000 01110 01110 00000", drawn(mask.from_polygons(parts, 5, 4)))
    end
    for _, parts in ipairs({ {}, { {} }, { { 0, 0, 4, 4 } } }) do
      assert.is_nil(mask.from_polygons(parts, 5, 4):bounding_box())
    end
  end)

  it("RLE runs down the columns, and has a fill of 0", function()
    for _, counts in ipairs({ { 5, 2, 2, 3, 8 }, "52216" }) do
      local made = mask.from_rle({ size = { 4, 5 }, counts = counts })
      assert.equal("000000 001100 001100 000100", drawn(made:pad(1, 0, 0, 0)))
    end
  end)

  it("faulty segmentation is bad data", function()
    for cause, counts in pairs({
      ["add up to 19"] = { 10, 9 },
      ["a run of -1"] = { 21, -1 },
      ["compressed"] = "5 2",
    }) do
      assert.matches(cause, expect.bad_data(mask.from_rle, { size = { 4, 5 }, counts = counts }).cause, 1, true)
    end
    for cause, part in pairs({
      ["of 5 numbers"] = { 0, 0, 1, 1, 2 },
      ["for a coordinate"] = { 0, 0, 1, 1, 0 / 0, 2 },
    }) do
      assert.matches(cause, expect.bad_data(mask.from_polygons, { part }, 5, 4).cause, 1, true)
    end
    expect.bad_data(mask.from_packed, "\255", 5, 4)
  end)

  it("segmentation names a wrong argument", function()
    expect.error("the height", mask.from_polygons, { square(0, 0, 1, 1) }, 5)
    expect.error("part 1: item 2", mask.from_polygons, { { 0, "0" } }, 5, 4)
    expect.error("the parts are single points", mask.from_polygons, { { 0, 0 }, { 4, 0 }, { 4, 4 } }, 5, 4)
    expect.error("mask.from_rle: size", mask.from_rle, { counts = { 20 } })
    expect.error("mask.from_rle: counts", mask.from_rle, { size = { 4, 5 } })
  end)
end)

describe("stoker.masks", function()
  after_each(loading.clean_up)

  local function three()
    return stoker.masks({ block(0, 0, 2, 2), block(1, 1, 4, 3), block(0, 0, 0, 0) })
  end

  it("measures, joins and hides its masks", function()
    local masks = three()
    assert.same({ 4, 6, 0 }, masks:areas())
    assert.same({ { 0, 0, 2, 2 }, { 1, 1, 4, 3 }, { 0, 0, 0, 0 } }, masks:boxes():totable())
    assert.equal("11000 11110 01110 00000", drawn(masks:union()))

    local seen = masks:difference(block(0, 0, 5, 2))
    local classes = stoker.boxes({ { 0, 0, 1, 1, 7 }, { 0, 0, 1, 1, 8 }, { 0, 0, 1, 1, 9 } }, 5, 4)
    assert.same({ { 0, 0, 0, 0, 7 }, { 1, 2, 4, 3, 8 }, { 0, 0, 0, 0, 9 } }, seen:boxes(classes):totable())
    assert.same({ 4, 6, 0, 0, 3, 0 }, stoker.masks.concat({ masks, seen }):areas())
    assert.same(
      { 6 },
      masks
        :filter(function(_, i)
          return i == 2
        end)
        :areas()
    )
  end)

  it("joins a thousand masks", function()
    local list = {}
    for i = 1, 1000 do
      list[i] = mask.from_polygons({ square(i - 1, 0, i, 2) }, 1000, 3)
    end
    assert.equal(2000, stoker.masks(list):union():tensor():sum())
  end)

  it("fills with 0, whatever its masks or a transform say", function()
    local ones = stoker.tensor.from({ { 1, 1 } }, "uint8")
    for _, given in ipairs({ { mask.from(ones) }, { ones }, ones:unsqueeze(1) }) do
      local padded = T.Pad({ 1, 0 }, { fill = { mask = 255 } })(stoker.masks(given))
      assert.same({ { { 0, 1, 1, 0 } } }, padded:tensor():totable())
      assert.equal("0110", drawn(padded:get(1)))
    end
  end)

  it("moves exactly as its masks do one by one", function()
    local steps = {
      T.RandomResizedCrop({ 23, 31 }),
      T.ScaleJitter({ 40, 40 }, { 0.3, 4 }),
      T.Resize({ 50, 19 }, "torch7"),
      T.Resize({ 90, 70 }, "opencv_nearest"),
      T.RandomCrop(20, { pad_if_needed = true }),
      T.RandomCrop(9, 3, { padding_mode = "reflect" }),
      T.Pad({ 3, 1, 0, 5 }),
      T.RandomHorizontalFlip(1),
      T.RandomVerticalFlip(1),
      T.RandomRotation(180, { expand = true }),
      T.RandomAffine(90, { 0.3, 0.3 }, { 0.2, 5 }, 30),
      T.RandomPerspective(0.5, 1),
      T.ElasticTransform(20, 1),
    }
    random.seed(1)
    for round = 1, 300 do
      local list = {}
      for i = 1, 3 do
        local x, y = random.uniform(0, 37), random.uniform(0, 29)
        list[i] = mask.from_polygons({ square(x, y, x + random.uniform(-15, 15), y + random.uniform(-15, 15)) }, 37, 29)
      end
      local sample = { set = stoker.masks(list), list = list }
      for _ = 1, 3 do
        sample = steps[random.integer(1, #steps)](sample)
      end
      local planes, boxes = sample.set:tensor(), sample.set:boxes():totable()
      for i, single in ipairs(sample.list) do
        local x, y, width, height = single:bounding_box()
        assert(planes[i]:equal(single:tensor()), "round " .. round)
        assert.same(x and { x, y, x + width, y + height } or { 0, 0, 0, 0 }, boxes[i])
      end
    end
  end)

  it("draws only what a crop keeps of a huge picture", function()
    local before = loading.pool_bytes()
    local huge = stoker.masks({ mask.from_polygons({ square(3000, 2, 15000, 15000) }, 16000, 16000) })
    assert.same({ { { 0, 0 }, { 0, 1 } } }, huge:crop(2999, 1, 2, 2):tensor():totable())
    assert.is_true(loading.pool_bytes() < before + 1e6 and huge:count() == 1)
  end)

  it("is padded with blank masks in a batch, or listed", function()
    local script = [[
      function D:init() self.dot = stoker.masks({ stoker.mask.from_rle({ size = { 1, 2 }, counts = { 1, 1 } }) }) end
      function D:get(i)
        return { masks = i == 1 and stoker.masks({}, 2, 1) or stoker.masks.concat({ self.dot, self.dot:hflip() }) }
      end]]
    local batch, info = loading.first(script, { batch_size = 2 })
    local both = { { { 0, 1 } }, { { 1, 0 } } }
    assert.same({ { { { 0, 0 } }, { { 0, 0 } } }, both }, batch.masks:totable())
    assert.same({ "uint8", { { 0, 1, 2 }, { 2, 1, 2 } } }, { batch.masks:dtype(), loading.plain(info.sizes.masks) })
    assert.equal("2x2x4x4", tostring(loading.first(script, { batch_size = 2, size_divisible = 4 }).masks:size()))

    batch =
      loading.first(script .. ' D.fields = { masks = { collate = "list", dtype = "float32" } }', { batch_size = 2 })
    assert.same({ "0x1x2", both }, { tostring(batch.masks[1]:size()), batch.masks[2]:totable() })
  end)

  it("goes through a mosaic with its boxes", function()
    local masks = stoker.masks({ mask.from_polygons({ square(8, 8, 24, 24) }, 32, 32), mask.from_polygons({}, 32, 32) })
    local tile = { image = stoker.image.new(32, 32, { 0, 0, 0 }), boxes = masks:boxes(), masks = masks }
    random.seed(2)
    local _, boxes, moved = stoker.geometry.mosaic({ tile, tile, tile, tile }, 64)
    assert.is_true(boxes:count() > 0)
    assert.is_true((moved:boxes():tensor() - boxes:tensor()):abs():max() <= 1)
    expect.error(
      "every tile",
      stoker.geometry.mosaic,
      { tile, tile, tile, { image = tile.image, boxes = tile.boxes } },
      64
    )
  end)

  it("names a wrong argument", function()
    expect.error("an empty list has no size", stoker.masks, {})
    expect.error("item 2 is 4x5, not 5x4", stoker.masks, { block(0, 0, 1, 1), block(0, 0, 1, 1):transpose() })
    expect.error("masks: item 1 must be", stoker.masks, { stoker.image.new(2, 2, { 0, 0, 0 }) })
    expect.error("do not match", stoker.masks.concat, { three(), three():transpose() })
    expect.error("get: the index", three().get, three(), 4)
    expect.error("of 3 rows", three().boxes, three(), stoker.boxes({}, 5, 4))
    expect.error("sizes differ", three().difference, three(), block(0, 0, 1, 1):transpose())
  end)
end)
