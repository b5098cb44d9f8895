local annotating = require("spec.support.annotating")
local annotations = require("stoker.annotations")
local expect = require("spec.support.expect")

local detect, folder, raises = annotating.detect, annotating.folder, expect.error

local BOX = { 8, 6, 28, 36, 1 }

local function file(text)
  return folder({ ["a.json"] = text }) .. "/a.json"
end

describe("a COCO file", function()
  local IMAGE, CAT = '{"id": 1, "file_name": "a.jpg"}', '{"id": 1, "name": "cat"}'

  local function text(records, image, categories)
    return ('{"images": [%s], "categories": [%s], "annotations": [%s]}'):format(
      image or IMAGE,
      categories or CAT,
      records
    )
  end

  local function record(fields)
    return '{"image_id": 1, "category_id": 1, ' .. fields .. "}"
  end

  local GOOD = record('"bbox": [8, 6, 20, 30]')

  local function read(...)
    local root = folder({ ["annotations/instances_train2017.json"] = text(...), ["train2017/a.jpg"] = true })
    return detect(root, { format = "coco" })
  end

  it("may have ids that are words, or numbers in quotes", function()
    local words = text(
      '{"image_id": "scene_07_b", "category_id": 10, "bbox": [8, 6, 20, 30]}',
      '{"id": "scene_07_b", "file_name": "a.jpg"}, {"id": 123456789012345, "file_name": "b.jpg"}',
      '{"id": "10", "name": "ten"}, {"id": "x"}, {"id": "9", "name": "nine"}'
    )
    local set = annotations.coco(file(words))
    assert.same({ { "nine", "ten", "x" }, { 9, 10, "x" } }, { set.classes, set.category_ids })
    assert.same({ "scene_07_b", "123456789012345" }, set.ids:totable())
    assert.same({ { 8, 6, 28, 36, 2 } }, annotations.labels(set, 1, 64, 48):totable())
    local sets =
      { annotations.coco(file(text(GOOD))), annotations.coco(file(text("", '{"id": "b", "file_name": "b"}'))) }
    assert.same({ "1", "b" }, annotations.concat(sets).ids:totable())
  end)

  it("is not refused for what is never used", function()
    local unused = '"id": null, "area": NaN, "score": -Infinity, "iscrowd": "no", "segmentation": {"counts": "N\\\\"}'
    assert.same({ { BOX } }, read(record('"bbox": [8, 6, 20, 30], ' .. unused)).boxes)
  end)

  it("may have numbers in quotes, and placeholders for a size", function()
    for _, width in ipairs({ '"64"', "64.0", "null", '""', "0", "-1", "NaN", '"unknown"' }) do
      local image = ('{"id": 1.0, "file_name": "a.jpg", "width": %s, "height": 48}'):format(width)
      assert.same({ { BOX } }, read(record('"bbox": [8, 6, "20.000", "30"]'), image).boxes)
    end
    raises("its annotation says 65x0", read, GOOD, '{"id": 1, "file_name": "a.jpg", "width": "65"}')
  end)

  it("may leave a box to its polygons, or have an annotation with no shape", function()
    local polygons = '"segmentation": [[8, 6, 20, 6, 9, 9], [28, 36, 27, 30, 20, 30, 21, 31]]'
    local records = { record('"bbox": [], ' .. polygons), record(polygons), '{"image_id": 1, "bbox": []}', GOOD }
    assert.same({ { BOX, BOX, BOX } }, read(table.concat(records, ",")).boxes)
    raises("record 1 of annotations: bbox is missing", read, record('"box": [8, 6, 20, 30]'))
    local rle = '"bbox": [], "segmentation": {"size": [4, 5], "counts": [5, 2, 2, 3, 8]}'
    assert.same({ { { 1, 1, 3, 4, 1 } } }, read(record(rle)).boxes)
    raises("the segmentation is not a polygon", read, record('"bbox": [], "segmentation": {"counts": "0"}'))
    raises("bbox must have 4 numbers, but has 5", read, record('"bbox": [8, 6, 20, 30, 45]'))
    raises("bbox has null, NaN or Infinity", read, record('"bbox": [8, 6, NaN, 30]'))
  end)

  it("may not be in fractions, and loses no box of negative size in silence", function()
    local fractions = record('"bbox": [0.1, 0.2, 0.5, 0.5]')
    raises("its boxes are all fractions of 1", read, fractions)
    raises("its boxes are all fractions of 1", read, fractions .. "," .. record('"bbox": [0, 0.1, 1.03, 0.5]'))
    local mixed = read(fractions .. "," .. GOOD)
    assert.same({ { BOX } }, mixed.boxes)
    assert.matches("boxes seem to be fractions of 1 but were taken as pixels, 1 in all", mixed.stats.warnings[1])
    assert.matches(
      "negative width or height were dropped, 1 in all",
      read(record('"bbox": [9, 9, -5, 5]')).stats.warnings[1]
    )
  end)

  it("may have Label Studio's paths", function()
    for _, name in ipairs({ "images/1/a.jpg", "/data/upload/1/a.jpg", "..\\\\..\\\\media\\\\a.jpg" }) do
      assert.same({ "train2017/a.jpg" }, read(GOOD, ('{"id": 1, "file_name": "%s"}'):format(name)).paths)
    end
  end)

  describe("of people", function()
    local function person(first_joints, more)
      local joints = first_joints .. (", 0, 0, 0"):rep(15)
      return ('{"image_id": "a", "keypoints": [%s], %s}'):format(joints, more or '"bbox": [8, 6, 20, 30]')
    end
    local function people(...)
      return file(text(table.concat({ ... }, ","), '{"id": "a", "file_name": "a.jpg"}'))
    end

    it("may have NaN for joints that are not labelled, and anything in a crowd", function()
      local path = people(person("NaN, null, 0, 3, 4, 2.0"), '{"image_id": "a", "iscrowd": true, "keypoints": [1]}')
      local set = annotations.coco_people(path)
      assert.same({ "a" }, set.ids:totable())
      assert.same({ { 0.5, 0.5, 0 }, { 3.5, 4.5, 2 } }, { unpack(annotations.labels(set, 1, 64, 48):totable(), 1, 2) })
      raises("has no person", annotations.coco_people, path, { exclude = { "a" } })
      raises("NaN or Infinity in a labelled joint", annotations.coco_people, people(person("NaN, 1, 2, 0, 0, 0")))
    end)

    it("needs boxes in pixels, where it needs them at all", function()
      local fractions = people(person("1, 1, 2, 3, 4, 2", '"bbox": [0.1, 0.1, 0.5, 0.5]'))
      raises("its boxes are all fractions of 1", annotations.coco_people, fractions)
      local boxless = ('{"image_id": "a", "keypoints": [%s]}'):format(("5, 5, 2"):rep(17, ","))
      assert.same({ "a.jpg" }, annotations.mix_from_coco(people(boxless)).paths:totable())
    end)
  end)
end)

describe("an MPII file", function()
  local function ids(...)
    local names = { ... }
    local people = annotating.list(#names, function(i)
      return { image = names[i], center = { 9, 9 }, scale = 1 }
    end)
    return annotations.mpii(file(people)).ids:totable()
  end

  it("gives each image an id of its own", function()
    assert.same({ "a", "b", "a", "v1.0/c", "../d" }, ids("./a.jpg", ".\\b.jpg", "a.jpg", "v1.0/c.jpg", "../d.jpg"))
    assert.same({ "a.rf.1", "a.rf.2" }, ids("a.rf.1.jpg", "a.rf.2.jpg"))
  end)
end)

describe("a list of boxes", function()
  it("may not be in fractions", function()
    raises("its boxes are all fractions of 1", annotations.lines, file("a.jpg .1,.2,.5,.6,0"), { classes = 1 })
  end)

  it("may lie beside its pictures, as Roboflow's does", function()
    local root = folder({ ["train/_annotations.txt"] = "a.jpg 8,6,28,36,0", ["train/a.jpg"] = true })
    assert.same(
      { { BOX } },
      detect(root, { format = "lines", annotations = "train/_annotations.txt", classes = 1 }).boxes
    )
  end)
end)
