local annotating = require("spec.support.annotating")
local expect = require("spec.support.expect")
local files = require("spec.support.files")
local stoker = require("stoker")

local list, near, record = annotating.list, annotating.near, annotating.mix_record

local GREY_RED, BLACK_RED = (128 / 255 - 0.485) / 0.229, -0.485 / 0.229

describe("the multipose dataset", function()
  local root
  local PERSON = { { 100, 50, 300, 2 }, { 200, 50, 310, 1 }, { 320, 240, 330, 2 }, { 400, 300, 300, 2 } }

  setup(function()
    root = files.temporary_folder()
    annotating.write_spots(root .. "/a.png", 640, 480, PERSON)
    annotating.write_spots(root .. "/exact.png", 832, 512, {})
    annotating.write_spots(root .. "/large.png", 3328, 2048, {})
  end)

  local function first_batch(records, options, split)
    annotating.write_json(root .. "/mix.json", { root = records })
    options.root, options.annotations = root, options.annotations or "mix.json"
    options.use_augmentation = options.use_augmentation or false
    return annotating.first_batch({ dataset = "multipose", split = split, options = options, batch_size = 8 })
  end

  it("gives the published unaugmented example", function()
    local batch = first_batch({ record("MUCO", "a.png", 640, 480, { PERSON }) }, {})
    assert.same({
      images = "float32 1x3x512x832",
      valids = "float32 1x57x1",
      labels = "float32 1x5x57x128x208",
      rdepth = "float32 1x20x3",
    }, annotating.shapes(batch))
    local row = batch.images[{ 1, 3, 500 }]
    near({ GREY_RED, BLACK_RED, BLACK_RED, GREY_RED }, { row[75], row[76], row[758], row[759] })
    near({ 236.82, 225.04, 216.75, 198.33, 170 }, batch.labels[{ 1, {}, 1, 14, 47 }], 0.006)
    near({ 127, 0, 10 }, batch.labels[{ 1, 5, { 16, 18 }, 14, 60 }])
    assert.equal(57, batch.valids:sum())
  end)

  it("tests on the validation records, with joints in the file's columns", function()
    local records = { record("MUCO", "exact.png", 832, 512, {}), record("MUCO", "a.png", 640, 480, { PERSON }, 1) }
    local batch = first_batch(records, {}, "test")
    assert.same({ "1x20x15x11", { root .. "/a.png" } }, { tostring(batch.bodys:size()), batch.paths })
    near({ 181.667, 53.333, 300, 2, 1, 2, 300, 1500, 1400, 3, 4 }, batch.bodys[1][1][1], 1e-3)
    assert.equal(0, batch.bodys[{ 1, { 2, 20 } }]:abs():max())
    near(
      { { 1.066667 }, { { 640, 480 } }, { { 832, 512 } } },
      { batch.scales, batch.original_sizes, batch.network_sizes }
    )
  end)

  it("takes the other records in either kind of split if asked", function()
    local records = { record("MUCO", "exact.png", 832, 512, {}), record("MUCO", "a.png", 640, 480, { PERSON }, 1) }
    assert.same({ root .. "/exact.png" }, first_batch(records, { validation = false }, "test").paths)
    near({ { 64, 104.083, 330 / 1600 } }, first_batch(records, { validation = true }).rdepth[{ {}, 1 }], 1e-3)
    expect.error("no annotated image has isValidation 0", first_batch, { records[2] }, { validation = false }, "test")
  end)

  describe("turned by 10 degrees, without jitter or a flip,", function()
    local function joints_of(options)
      annotating.write_json(root .. "/mix.json", { root = { record("MUCO", "a.png", 640, 480, { PERSON }) } })
      local uniform, chance = stoker.random.uniform, stoker.random.chance
      stoker.random.uniform = function(_, high)
        return high == 10 and 10 or 0
      end
      stoker.random.chance = function() end
      local dataset = dofile("datasets/multipose.lua")
      options.root, options.annotations, options.with_joints = root, "mix.json", true
      dataset:init(require("stoker.internal.base.schema").apply(options, dataset.accepts, "multipose"), "train")
      local succeeded, sample = pcall(dataset.get, dataset, 1)
      stoker.random.uniform, stoker.random.chance = uniform, chance
      assert(succeeded, sample)
      return { unpack(sample.joints:totable()[1][1], 1, 2) }
    end

    -- The canvas is 713x583, with the joint at (172.835, 66.184).
    local scale = 512 / 583
    local function expected(centre_x, centre_y)
      return {
        172.835 * scale + 416 - math.floor(centre_x * scale) + 0.5,
        66.184 * scale + 256 - math.floor(centre_y * scale) + 0.5,
      }
    end

    it("centres the grown canvas", function()
      near(expected(356, 291), joints_of({}), 1e-3)
    end)

    it("can centre as the original did", function()
      near(expected(320, 240), joints_of({ unrotated_center = true }), 1e-3)
    end)
  end)

  it("sorts root depths, farthest first and ties in order", function()
    local function rooted(x, y, z, v)
      return { [3] = { x * 4, y * 4, z, v } }
    end
    local people = { rooted(100, 200, 300, 1), rooted(9, 9, 900, 0), rooted(402, 81, 450, 2), rooted(8, 4, 300, 2) }
    local batch = first_batch({ record("MUCO", "large.png", 3328, 2048, people) }, {})
    near({ { 20.25, 100.5, 1.2 }, { 50, 25, 0.8 }, { 1, 2, 0.8 }, { 0, 0, 0 } }, batch.rdepth[{ 1, { 1, 4 } }])
  end)

  it("drops occluded limbs from the coarse levels with with_mds", function()
    local records = { record("MUCO", "exact.png", 832, 512, { { { 40.9, 40, 300.7, 1 }, { 60, 40, 310.2, 2 } } }) }
    local function cells_covered(options)
      local labels = first_batch(records, options).labels
      return list(5, function(level)
        return labels[{ 1, level, 16 }]:sum() / 127
      end)
    end
    near({ 55, 27, 7, 7, 7 }, cells_covered({}))
    near({ 0, 0, 7, 7, 7 }, cells_covered({ with_mds = true }))
  end)

  it("joins the 3-D files in reverse and then COCO, whose head and depths are not valid", function()
    annotating.write_json(root .. "/second.json", { root = { record("H36M", "a.png", 640, 480, { PERSON }) } })
    annotating.write_json(root .. "/coco.json", { root = { record("coco", "a.png", 640, 480, {}) } })
    annotating.write_json(root .. "/keypoints.json", {
      images = { { id = 1, file_name = "a.png", width = 640, height = 480 } },
      annotations = { annotating.coco_person(1, { 0, 0, 9, 9 }, { [6] = { 9, 9, 2 }, { 1, 1, 2 }, { 2, 2, 2 } }) },
    })
    local options =
      { annotations = { "mix.json", "second.json" }, coco = "coco.json", coco_keypoints = "keypoints.json" }
    local batch, _, dataset = first_batch({ record("MUCO", "exact.png", 832, 512, {}) }, options)
    assert.same({ "H36M", "MUCO", "COCO", "COCO" }, dataset.scenes.sources:totable())
    near(
      list(57, function(i)
        return { (i == 2 or i == 16 or i == 17 or i >= 44) and 0 or 1 }
      end),
      batch.valids[3]
    )
    assert.same({ 0, 0, 255 }, { batch.labels[2]:abs():max(), batch.rdepth[2]:max(), batch.labels[{ 4, 1, 4 }]:max() })
  end)

  it("keeps joints on their spots under augmentation", function()
    local records = list(8, function(i)
      return record(i % 2 == 0 and "COCO" or "MUCO", "a.png", 640, 480, { PERSON })
    end)
    local batch, mirrored = first_batch(records, { use_augmentation = true, with_joints = true }), 0
    for sample = 1, 8 do
      for joint, row in ipairs(batch.joints[sample][1]:totable()) do
        if row[3] > 0 then
          assert.is_true(batch.images[sample][3][math.ceil(row[2])][math.ceil(row[1])] > 2)
          assert.equal(255, batch.labels[{ sample, 5, joint }]:max())
          mirrored = mirrored + (joint == 10 and 1 or 0)
        end
      end
    end
    assert.is_true(mirrored > 0 and mirrored < 8)
  end)

  it("needs annotations that agree with their images", function()
    expect.error("but its annotation says 480x640", first_batch, { record("MUCO", "a.png", 480, 640, {}) }, {})
    expect.error('set the option "annotations"', first_batch, {}, { annotations = {} })
    expect.error("no annotated image has isValidation 0", first_batch, { record("MUCO", "a.png", 640, 480, {}, 1) }, {})
  end)
end)
