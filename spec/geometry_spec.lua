local annotating = require("spec.support.annotating")
local expect = require("spec.support.expect")
local stoker = require("stoker")

local geometry, list, near, raises = stoker.geometry, annotating.list, annotating.near, expect.error

---A black picture that is white inside each box.
local function scene(width, height, rows)
  local image = stoker.image.new(width, height, { 0, 0, 0 })
  for _, box in ipairs(rows) do
    image = image:paste(stoker.image.new(box[3] - box[1], box[4] - box[2], { 255, 255, 255 }), box[1], box[2])
  end
  return image, stoker.boxes(rows, width, height)
end

---The mean of the first channel well inside a box.
local function level_inside(image, box)
  local x, y = math.ceil(box[1]) + 2, math.ceil(box[2]) + 2
  local width, height = math.floor(box[3]) - 2 - x, math.floor(box[4]) - 2 - y
  return math.min(width, height) > 0 and image:crop(x, y, width, height):tensor()[1]:mean() or nil
end

describe("stoker.geometry", function()
  before_each(function()
    stoker.random.seed(1)
  end)

  it("makes the published person crops", function()
    local region = geometry.grow({ x = 140, y = 150, width = 80, height = 200 }, 1.09, 1.135, 192 / 256)
    near({ 0.85125, 1.135 }, { region.width / 200, region.height / 200 })
    local options = { from = { 140, 150 }, to = { 96, 128 }, scale = 192 / region.width }
    near({ 1.127753, 0, -61.8855, 0, 1.127753, -41.1630 }, geometry.affine(options))
    options.scale, options.angle = 1, -30
    near({ 0.866025, 0.5, -100.2436, -0.5, 0.866025, 68.0962 }, geometry.affine(options))
  end)

  it("mirrors before it turns", function()
    local matrix = geometry.affine({ from = { 10, 10 }, angle = 90, mirror = true })
    near({ { 0, -1 } }, stoker.keypoints({ { 11, 10 } }, 20, 20):warp(matrix, 20, 20))
  end)

  it("places a picture that overhangs or misses the canvas", function()
    local image = stoker.image.from(stoker.tensor.from({ { 1, 2 }, { 3, 4 } }, "uint8"))
    near({ { { 9, 9, 3 }, { 9, 9, 9 } } }, geometry.place(image, 2, -1, 3, 2, 9):tensor())
    near({ { { 9, 9 } } }, geometry.place(image, 2, 0, 2, 1, 9):tensor())
    raises("must be an image or another spatial value", geometry.place, {}, 0, 0, 1, 1)
  end)

  it("hides joints past the last pixel or its centre", function()
    local joints = stoker.keypoints(
      list(5, function(i)
        return { ({ -0.01, 0, 9, 9.5, 10 })[i] + 0.5, 3, 2 }
      end),
      10,
      10
    )
    near({ 0, 2, 2, 0, 0 }, geometry.hide_outside(joints):tensor():select(2, 3))
    near({ 0, 2, 2, 2, 0 }, geometry.hide_outside(joints, "pixel"):tensor():select(2, 3))
  end)

  describe("half_body", function()
    local function half(upper_count, lower_count, options, spread)
      local joints = list(10, function(joint)
        local labelled = joint <= upper_count or (joint > 5 and joint <= 5 + lower_count)
        return { joint * (spread or 1), joint * 2 * (spread or 1), labelled and 1 or 0 }
      end)
      options.upper = { 1, 2, 3, 4, 5 }
      return geometry.half_body(stoker.keypoints(joints, 50, 50), options)
    end

    it("takes the half that has enough joints", function()
      assert.same({ x = 2.5, y = 5, width = 3, height = 6 }, half(4, 4, { upper_chance = 1 }))
      assert.equal(7.5, half(4, 4, { upper_chance = 0 }).x)
      assert.equal(7.5, half(3, 4, { upper_chance = 1 }).x)
      assert.equal(2, half(3, 3, { upper_chance = 0 }).x)
    end)

    it("declines with few joints or no extent", function()
      assert.is_nil(half(2, 3, {}))
      assert.is_nil(half(4, 4, { more_than = 8 }))
      assert.is_nil(half(5, 5, {}, 0))
    end)

    it("draws with the given chances", function()
      local taken, upper = 0, 0
      for _ = 1, 4000 do
        local region = half(5, 5, { chance = 0.3, upper_chance = 0.7 })
        taken, upper = taken + (region and 1 or 0), upper + (region and region.x == 3 and 1 or 0)
      end
      near({ 0.3, 0.7 }, { taken / 4000, upper / taken }, 0.04)
    end)
  end)

  describe("letterbox", function()
    local function picture_size(width, height)
      local white = stoker.image.new(width, height, { 1 })
      local pixels = geometry.letterbox(white, stoker.boxes({}, width, height), 416):tensor()[1]
      return { pixels[208]:sum(), pixels:select(2, 208):sum() }
    end

    it("gives the published example", function()
      local image, boxes = scene(500, 375, { { 48, 240, 195, 371 } })
      near({ { 305, 240, 452, 371 } }, boxes:hflip())
      local square, moved, placement = geometry.letterbox(image:float(), boxes, 416, 128 / 255)
      near({ { 39.936, 251.68, 162.24, 360.672 } }, moved)
      assert.same({ scale = 0.832, x = 0, y = 52 }, placement)
      local column = square:tensor()[{ 1, {}, 400 }]
      near({ 0.501961, 0, 0, 0.501961 }, { column[52], column[53], column[364], column[365] }, 1e-6)
    end)

    it("never leaves the long side short or the other empty", function()
      assert.same(
        { { 416, 252 }, { 115, 416 }, { 416, 1 } },
        { picture_size(165, 100), picture_size(100, 360), picture_size(900, 1) }
      )
    end)

    it("refuses boxes of another picture", function()
      raises("the image is 8x8, but has boxes", geometry.letterbox, scene(8, 8, {}), stoker.boxes({}, 9, 8), 4)
    end)
  end)

  for _, step in ipairs({ "crop_around", "shift_around" }) do
    it(step .. " keeps every box whole and on its object", function()
      for _ = 1, 30 do
        local image, boxes = geometry[step](scene(90, 70, { { 20, 10, 40, 30 }, { 50, 35, 70, 55 } }))
        near(boxes:totable(), boxes:clip())
        near(255 * 800, image:tensor()[1]:sum(), 255)
        for _, box in ipairs(boxes:totable()) do
          assert.equal(255, level_inside(image, box))
        end
      end
    end)

    it(step .. " does nothing without boxes, and copes with boxes off the picture", function()
      local image, none = scene(9, 9, {})
      assert.is_true(rawequal(image, (geometry[step](image, none))))
      for _, box in ipairs({ { -5, -5, 20, 20 }, { 30, 30, 40, 40 }, { -9, -9, -5, -5 }, { 0, 0, 0, 0 } }) do
        assert.is_true(geometry[step](image, stoker.boxes({ box }, 9, 9)):tensor():count() > 0)
      end
    end)
  end

  it("crop_around trims the right and the bottom unless told not to", function()
    local function right_margins(all_sides)
      local total = 0
      for _ = 1, 200 do
        local image, boxes = scene(90, 70, { { 20, 10, 40, 30 } })
        image, boxes = geometry.crop_around(image, boxes, { all_sides = all_sides })
        total = total + image:width() - boxes:totable()[1][3]
      end
      return total / 200
    end
    near(24.5, right_margins(true), 4)
    assert.equal(50, right_margins(false))
  end)

  it("mixup blends the images and weighs the boxes", function()
    local image, boxes = scene(2, 1, { { 0, 0, 1, 1, 7 } })
    local other_image, other_boxes = scene(2, 1, { { 1, 0, 2, 1, 8 } })
    image, boxes = geometry.mixup(image:float(), boxes, other_image:float(), other_boxes, 0.75)
    near({ { 0.75, 0.25 } }, image:tensor()[1])
    assert.same({ { 0, 0, 1, 1, 7, 0.75 }, { 1, 0, 2, 1, 8, 0.25 } }, boxes:totable())
  end)

  it("mosaic leaves boxes of some size on their objects, each tile in its quarter", function()
    local tiles, kept = {}, 0
    for i = 1, 4 do
      local image, boxes = scene(40 + 20 * i, 80, { { 10, 10, 30 + 20 * i, 70, i } })
      tiles[i] = { image = image, boxes = boxes }
    end
    for _ = 1, 30 do
      local image, boxes = geometry.mosaic(tiles, 96)
      local of = {}
      near(boxes:totable(), boxes:clip())
      for _, box in ipairs(boxes:totable()) do
        assert.is_true(math.min(box[3] - box[1], box[4] - box[2]) > 2)
        near(255, level_inside(image, box) or 255, 1)
        of[box[5]], kept = box, kept + 1
      end
      assert.is_true(not (of[1] and of[2]) or of[1][3] < of[2][1])
      assert.is_true(not (of[2] and of[4]) or of[2][4] < of[4][2])
    end
    assert.is_true(kept > 45 and kept < 120)
  end)
end)
