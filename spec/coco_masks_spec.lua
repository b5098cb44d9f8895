local annotating = require("spec.support.annotating")
local expect = require("spec.support.expect")
local files = require("spec.support.files")
local stoker = require("stoker")

local annotations = stoker.annotations

local SQUARE = { { 8, 6, 28, 6, 28, 36, 8, 36 } }
local CROWD = { size = { 48, 64 }, counts = { 48 * 10, 48 * 4, 48 * 50 } }

local function object(segmentation, more)
  local record = { image_id = 5, category_id = 3, bbox = { 8, 6, 20, 30 }, segmentation = segmentation }
  for key, value in pairs(more or {}) do
    record[key] = value
  end
  return record
end

local function folder_of(records)
  local images = {
    { id = 5, file_name = "a.jpg", width = 64, height = 48 },
    { id = 6, file_name = "b.jpg", width = 64, height = 48 },
  }
  return annotating.folder({
    ["annotations/instances_val2017.json"] = {
      images = images,
      categories = { { id = 3 }, { id = 9 } },
      annotations = records,
    },
    ["val2017/a.jpg"] = true,
    ["val2017/b.jpg"] = true,
  })
end

local function read(records, options)
  local root = folder_of(records)
  options = options or {}
  options.folder, options.masks = root .. "/val2017", true
  return annotations.coco(root .. "/annotations/instances_val2017.json", options)
end

local function areas(set, i)
  return select(3, annotations.load(set, i)):areas()
end

describe("a COCO file's masks", function()
  local records = {
    object(CROWD, { iscrowd = 1, bbox = { 10, 0, 4, 48 } }),
    object({ { 0, 0, 3, 0, 3, 3, 0, 3 } }, { image_id = 6 }),
    object({ { 0, 0, 9, 0, 9, 9 } }, { bbox = { 0, 0, 1, 1 } }), -- Its box is too small to be kept.
    object({ SQUARE[1], { 40, 0, 42, 0, 42, 5, 40, 5 } }, { category_id = 9 }),
  }

  it("stay with their boxes, crowds included", function()
    local set = read(records)
    assert.same({ { 192, 610 }, { 9 } }, { areas(set, 1), areas(set, 2) })
    assert.same({ 1, 0, 0 }, set.crowds:totable())
    assert.same({ 610 }, areas(read(records, { keep_crowds = false }), 1))
    assert.same({ 192, 610 }, areas(annotations.concat({ read({ object(SQUARE) }), set }), 3))
  end)

  it("may be a bare polygon, a list of pairs, or a list of RLEs", function()
    local corners = { { 8, 6 }, { 28, 6 }, { 28, 36 }, { 8, 36 } }
    local set = read({ object(SQUARE[1]), object({ corners }), object({ CROWD }), object({}), object(nil) })
    assert.same({ 600, 600, 192, 0, 0 }, areas(set, 1))
    assert.same({}, areas(set, 2))
  end)

  it("are bad labels if they cannot be read", function()
    for cause, segmentation in pairs({
      ["has a polygon of 5 numbers"] = { { 1, 2, 3, 4, 5 } },
      ["has counts that add up to 7"] = { size = { 48, 64 }, counts = { 3, 4 } },
      ["has the size [64, 48]"] = { size = { 64, 48 }, counts = { 48 * 64 } },
      ["must be polygons or an RLE, but has counts without a size"] = { counts = "52216" },
      ["must be polygons or an RLE, but has a string"] = "mask.png",
    }) do
      local faulty = { object(SQUARE, { image_id = 6 }), object(segmentation) }
      expect.error("record 2 of annotations: segmentation " .. cause, read, faulty)
      local set = read(faulty, { bad_labels = "skip" })
      assert.same({ 1, { 600 } }, { #set.paths, areas(set, 1) })
    end
    expect.error("no annotation has a segmentation", read, { object(nil), object({}) })
  end)

  it("can be read as a column", function()
    local path = files.write(files.temporary_folder() .. "/a.json", annotating.json({ { s = SQUARE }, { s = CROWD } }))
    local column = stoker.json.records(path, { s = "segmentation" }).s
    assert.same({ 10, 0, 4, 48 }, { stoker.mask.from_packed(column[2], 64, 48):bounding_box() })
    expect.error("is 64x48, but its picture is 48x64", stoker.mask.from_packed, column[2], 48, 64)
  end)

  describe("in the detection dataset", function()
    local function first_batch(options, settings)
      settings = settings or {}
      options.root, options.format =
        folder_of({ records[1], records[4], object(SQUARE, { bbox = { 70, 0, 9, 9 } }) }), "coco"
      settings.dataset, settings.split, settings.options, settings.batch_size = "detection", "val", options, 2
      return (annotating.first_batch(settings))
    end

    it("are what Mask R-CNN takes, and no class is its background", function()
      local batch = first_batch({ targets = "mask_rcnn", label_base = 0 })
      local first, second = unpack(batch.targets)
      assert.same({ "float32 3x48x64", "float32 3x48x64" }, annotating.shapes(batch.images))
      assert.same({ { 10, 0, 14, 48 }, { 8, 6, 28, 36 } }, first.boxes:totable())
      assert.same({ { 1, 2 }, { 1, 0 }, 5 }, { first.labels:totable(), first.iscrowd:totable(), first.image_id })
      assert.same({ 192, 610 }, { first.masks[1]:sum(), first.masks[2]:sum() })
      assert.same({
        boxes = "float32 0x4",
        labels = "int64 0",
        iscrowd = "int64 0",
        masks = "uint8 0x48x64",
        image_id = "number",
      }, annotating.shapes(second))
      assert.is_nil(first_batch({ targets = "faster_rcnn" }).targets[1].masks)
    end)

    it("follow the transform setting", function()
      local transform = { { name = "CenterCrop", size = { 48, 20 } }, { name = "SanitizeBoundingBoxes" } }
      local first = first_batch({ targets = "mask_rcnn" }, { transform = transform }).targets[1]
      assert.same({ { { 0, 6, 6, 36 } }, { 2 } }, { first.boxes:totable(), first.labels:totable() })
      assert.same({ "1x48x20", 190 }, { tostring(first.masks:size()), first.masks:sum() })
    end)

    it("refuse YOLO's options", function()
      expect.error("mosaic is not an option for mask_rcnn", first_batch, { targets = "mask_rcnn", mosaic = true })
      expect.error("multiscale", first_batch, { targets = "mask_rcnn" }, { multiscale = { sizes = { 32, 64 } } })
    end)
  end)

  it("are on their objects after jitter and copy-paste", function()
    local root = stoker.synthetic.coco(files.temporary_folder(), { train = 4, val = 0, size = 160 })
    local batch, info = annotating.first_batch({
      dataset = "examples/datasets/copy_paste.lua",
      options = { root = root },
      batch_size = 4,
    })
    local leads, area = 0, 0
    for sample, masks in ipairs(batch.masks) do
      local boxes = batch.boxes[sample]:narrow(1, 1, info.sizes.boxes[sample][1])
      assert.is_true(stoker.masks(masks):boxes():tensor():equal(boxes:narrow(2, 1, 4)))
      for i = 1, #masks do -- Class k is painted in channel k.
        local own, next_one = batch.image[sample][boxes[i][5]], batch.image[sample][boxes[i][5] % 3 + 1]
        leads, area = leads + (own:gt(next_one) * masks[i]):sum(), area + masks[i]:sum()
      end
    end
    assert.is_true(area > 1e5 and leads > 0.8 * area, leads / area)
  end)
end)
