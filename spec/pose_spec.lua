local annotating = require("spec.support.annotating")
local expect = require("spec.support.expect")
local files = require("spec.support.files")

local list, near, raises, shapes = annotating.list, annotating.near, expect.error, annotating.shapes

local BLACK = { -0.406 / 0.225, -0.456 / 0.224, -0.485 / 0.229 }

describe("the pose dataset", function()
  local root
  local BBOX = { 100, 50, 80, 200 }
  local JOINTS = { [1] = { 140, 60, 2 }, [6] = { 170, 100, 1 }, [7] = { 110, 100, 2 }, [12] = { 160, 170, 2 } }

  local function write_truth(split, name, width)
    annotating.write_json(root .. "/annotations/person_keypoints_" .. split .. "2014.json", {
      images = { { id = 42, file_name = name, width = width, height = 300 } },
      annotations = list(24, function()
        return annotating.coco_person(42, BBOX, JOINTS)
      end),
    })
  end

  setup(function()
    root = files.temporary_folder()
    annotating.write_spots(root .. "/train2014/a.png", 320, 300, JOINTS)
    annotating.write_spots(root .. "/val2014/val.png", 320, 300, JOINTS)
    write_truth("train", "a.png", 320)
    write_truth("val", "val.png", 320)
    write_truth("wrong", "a.png", 640)
  end)

  local function first_batch(split, batch_size, options, threads)
    options.root = options.root or root
    local settings = { dataset = "pose", split = split, options = options, batch_size = batch_size, threads = threads }
    return annotating.first_batch(settings)
  end

  it("frames the published example for evaluation, in BGR", function()
    local batch = first_batch("val", 1, { with_joints = true })
    near({ { 140, 150 } }, batch.centers)
    near({ { 0.85125, 1.135 } }, batch.scales)
    assert.same(
      { { 1 }, { 42 }, "int64" },
      { batch.scores:totable(), batch.image_ids:totable(), batch.image_ids:dtype() }
    )
    near({ 1.127753 * 170 - 61.8855 + 0.5, 1.127753 * 100 - 41.1630 + 0.5, 1 }, batch.joints[1][6], 1e-3)
    near({ BLACK[1], BLACK[2], (1 - 0.485) / 0.229 }, batch.images[{ 1, {}, 72, 131 }])
    -- The nose's spot covers source columns 137 to 143, so output column 100 samples 143.55 and is 45% red.
    near(BLACK[3] + 0.4535 / 0.229, batch.images[{ 1, 3, 27, 101 }], 0.1)
  end)

  it("evaluates a detector's boxes", function()
    annotating.write_json(
      root .. "/found.json",
      { { image_id = 42, category_id = 1, bbox = { 0, 0, 60, 20 }, score = 0.5 } }
    )
    local batch = first_batch("val", 4, { detections = "found.json" })
    near({ { { 30, 10 } }, { 0.5 } }, { batch.centers, batch.scores })
  end)

  it("puts every heatmap on its joint, and swaps sides in a mirror", function()
    local batch = first_batch("train", 24, { with_joints = true })
    local expected = { images = "float32 24x3x256x192", valids = "float32 24x17x1", labels = "float32 24x5x17x64x48" }
    expected.joints = "float32 24x17x3"
    assert.same(expected, shapes(batch))
    local mirrored = 0
    for sample = 1, 24 do
      local joints = batch.joints[sample]:totable()
      for joint, row in ipairs(joints) do
        local x, y, visibility = row[1] - 0.5, row[2] - 0.5, row[3]
        assert.equal(visibility, batch.valids[sample][joint][1])
        assert.equal(visibility > 0 and 255 or 0, batch.labels[{ sample, {}, joint }]:max())
        if visibility > 0 then
          assert.is_true(batch.labels[sample][5][joint][math.floor(y / 4) + 1][math.floor(x / 4) + 1] > 220)
          assert.is_true(batch.images[sample][3][math.floor(y + 1.5)][math.floor(x + 1.5)] > 2)
        end
      end
      assert.is_true(joints[6][1] > joints[7][1])
      mirrored = mirrored + (joints[7][3] == 1 and 1 or 0)
    end
    assert.is_true(mirrored > 3 and mirrored < 21)
  end)

  it("gives the same bytes on any number of threads", function()
    local one, three = first_batch("train", 6, {}, 0), first_batch("train", 6, {}, 3)
    assert.is_true(one.labels:bytes() == three.labels:bytes() and one.images:bytes() == three.images:bytes())
  end)

  it("takes an image that contradicts its annotation as bad data", function()
    raises("a.png: the image is 320x300, but its annotation says 640x300", first_batch, "wrong", 1, {})
    raises("has no person with labelled keypoints", first_batch, "train", 1, { exclude = { 42 } })
  end)

  it("runs on real COCO and MPII files", function()
    local shared = files.shared("data/files")
    local coco = first_batch("train", 64, { root = shared .. "/coco", annotations = "test_coco.json", images = "." })
    assert.equal("12x5x17x64x48", tostring(coco.labels:size()))
    local mpii = { root = shared .. "/mpii", format = "mpii", annotations = "test_mpii.json", images = "." }
    assert.equal("5x5x16x64x64", tostring(first_batch("train", 64, mpii).labels:size()))
    local batch = first_batch("val", 1, mpii)
    assert.same({ "005808361" }, batch.image_ids)
    near({ { { 965, 409.77732 } }, { { 5.89811, 5.89811 } } }, { batch.centers, batch.scales })
  end)
end)
