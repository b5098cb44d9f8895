local annotating = require("spec.support.annotating")
local expect = require("spec.support.expect")
local files = require("spec.support.files")
local stoker = require("stoker")

local near, raises, shapes = annotating.near, expect.error, annotating.shapes

describe("the detection dataset", function()
  local root
  local LETTERBOXED = { 39.936, 251.68, 162.24, 360.672 }

  setup(function()
    root = files.temporary_folder()
    local picture = stoker.image.new(500, 375, { 0, 0, 0 }):paste(stoker.image.new(147, 131, { 255, 0, 0 }), 48, 240)
    for _, name in ipairs({ "images/val/a.png", "val2017/a.png", "2007/JPEGImages/a.jpg", "2012/JPEGImages/a.jpg" }) do
      files.write(root .. "/" .. name, picture:encode("png"))
    end
    local boxed, bare = "images/val/a.png 48,240,195,371,11\n", "images/val/a.png\n"
    files.write(root .. "/val_annotation.txt", boxed .. bare .. boxed)
    files.write(root .. "/train_annotation.txt", boxed:rep(24))
    files.write(root .. "/bare.txt", bare:rep(8))
    files.write(root .. "/labels/val/a.txt", ("11 0.243 %.9f 0.294 %.9f"):format(305.5 / 375, 131 / 375))
    for year, width in pairs({ [2007] = 500, [2012] = 501 }) do
      local size = ("<size><width>%d</width><height>375</height></size>"):format(width)
      local object = annotating.voc_object("dog", { 48, 240, 195, 371 })
      files.write(("%s/%d/ImageSets/Main/val.txt"):format(root, year), "a\n")
      files.write(("%s/%d/Annotations/a.xml"):format(root, year), "<annotation>" .. size .. object .. "</annotation>")
    end
    annotating.write_json(root .. "/annotations/instances_val2017.json", {
      images = { { id = 3, file_name = "a.png" } },
      categories = annotating.list(20, function(i)
        return { id = 2 * i, name = "class" }
      end),
      annotations = { { image_id = 3, category_id = 24, bbox = { 48, 240, 147, 131 } } },
    })
  end)

  local function first_batch(split, options, settings)
    settings = settings or {}
    options.root, options.format = root, options.format or "lines"
    options.classes = (options.format == "lines" or options.format == "yolo") and 20 or nil
    settings.dataset, settings.split, settings.options, settings.batch_size = "detection", split, options, 24
    return annotating.first_batch(settings)
  end

  for format, given in pairs({ lines = false, yolo = false, coco = false, voc = "2007" }) do
    it("gives the published example from " .. format, function()
      local batch, _, dataset = first_batch("val", { format = format, annotations = given or nil })
      assert.equal(20, #dataset.classes)
      near({ 0.832, 0, 52 }, batch.letterbox[1])
      near(
        { { 0.501961, 0.501961, 0.501961 }, { 1, 0, 0 } },
        { batch.images[{ 1, {}, 52, 1 }], batch.images[{ 1, {}, 300, 100 }] }
      )
      local slot = batch.grid_16[{ 1, 20, 7, 3 }]
      near({ 101.088, 306.176, 122.304, 108.992, 1, 1, 0.0005 }, slot[{ { 1, 7 } }])
      near(0.9905, slot[18])
      near({ 101.088, 306.176, 122.304, 108.992 }, batch.boxes_32[1][1])
    end)
  end

  it("trains on seven tensors, at the size that multi-scale asks for", function()
    local batch = first_batch("train", {}, { multiscale = { sizes = { 320 }, step = 10, first = 320 } })
    assert.same({
      images = "float32 24x3x320x320",
      grid_8 = "float32 24x40x40x3x26",
      grid_16 = "float32 24x20x20x3x26",
      grid_32 = "float32 24x10x10x3x26",
      boxes_8 = "float32 24x150x4",
      boxes_16 = "float32 24x150x4",
      boxes_32 = "float32 24x150x4",
    }, shapes(batch))
    raises("multiple of 32", first_batch, "train", { size = 100 })
  end)

  it("offers plain boxes, padded or in YOLOv5's form", function()
    local batch, info = first_batch("val", { targets = "boxes" })
    near({ LETTERBOXED[1], LETTERBOXED[2], LETTERBOXED[3], LETTERBOXED[4], 12, 1 }, batch.boxes[1][1])
    assert.same({ { 1, 6 }, { 0, 6 }, { 1, 6 } }, info.sizes.boxes)
    local box = { 0.243, 0.736, 0.294, 0.262 }
    near(
      { { 0, 11, unpack(box) }, { 2, 11, unpack(box) } },
      first_batch("val", { targets = "yolov5", label_base = 0 }).labels
    )
  end)

  for _, mosaic in ipairs({ false, true }) do
    it("keeps boxes on their objects, with weights for mixup" .. (mosaic and ", in mosaics" or ""), function()
      local batch, info = first_batch("train", { targets = "boxes", size = 128, mosaic = mosaic })
      local whole, mixed = 0, 0
      for sample, extent in ipairs(info.sizes.boxes) do
        for i = 1, extent[1] do
          local x1, y1, x2, y2, _, weight = unpack(batch.boxes[sample][i]:totable())
          local red, green =
            unpack(batch.images[{ sample, {}, math.ceil((y1 + y2) / 2), math.ceil((x1 + x2) / 2) }]:totable())
          assert.is_true(red - green > weight - 0.02 or math.min(x2 - x1, y2 - y1) < 5) -- Edges are blurred.
          whole, mixed = whole + (weight == 1 and 1 or 0), mixed + (weight < 1 and 1 or 0)
        end
        assert.is_true(mosaic or math.abs(batch.boxes[{ sample, {}, 6 }]:sum() - 1) < 1e-6)
      end
      assert.is_true(whole > 3 and mixed > 6)
    end)

    it("accepts images without boxes" .. (mosaic and ", in mosaics" or ""), function()
      local options = { annotations = "bare.txt", size = 64, mosaic = mosaic }
      assert.equal(0, first_batch("train", options).grid_8:select(5, 5):max())
      options.targets = "yolov5"
      assert.equal("0x6", tostring(first_batch("train", options).labels:size()))
    end)
  end

  it("joins VOC years, and skips an image that contradicts its annotation if asked", function()
    local _, info = first_batch("val", { format = "voc", annotations = { "2012", "2007" } }, { on_error = "skip" })
    assert.same({ 2 }, info.indices)
    assert.same({
      index = 1,
      file = root .. "/2012/JPEGImages/a.jpg",
      cause = "the image is 500x375, but its annotation says 501x375",
    }, info.errors[1])
  end)

  it("refuses options that its format would ignore", function()
    raises("images is an option for COCO only", first_batch, "val", { images = "elsewhere" })
    local options = { root = root, format = "coco", classes = { "person" } }
    raises("classes is not an option for COCO", stoker.loader, { dataset = "detection", options = options })
  end)

  it("reads a real VOC annotation", function()
    local shared = files.shared("data/files/voc")
    files.write(root .. "/real/ImageSets/Main/val.txt", "000001\n")
    files.write(root .. "/real/Annotations/000001.xml", files.read(shared .. "/000001.xml"))
    files.write(root .. "/real/JPEGImages/000001.jpg", files.read(shared .. "/000001.jpg"))
    local batch = first_batch("val", { format = "voc", annotations = "real", targets = "boxes", size = 500 })
    near({ { { 48 + 73, 240, 195 + 73, 371, 12, 1 }, { 8 + 73, 12, 352 + 73, 498, 15, 1 } } }, batch.boxes)
  end)
end)
