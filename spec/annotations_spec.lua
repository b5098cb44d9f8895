local annotating = require("spec.support.annotating")
local annotations = require("stoker.annotations")
local errors = require("stoker.internal.base.errors")
local expect = require("spec.support.expect")
local files = require("spec.support.files")
local skeletons = require("stoker.skeletons")

local near, person, raises = annotating.near, annotating.coco_person, expect.error

describe("stoker.annotations", function()
  local folder
  before_each(function()
    folder = files.temporary_folder()
  end)

  local function write(name, contents)
    return files.write(folder .. "/" .. name, type(contents) == "table" and annotating.json(contents) or contents)
  end

  local function labels(set, i, width, height)
    return annotations.labels(set, i, width or 640, height or 480):totable()
  end

  describe("lines", function()
    local function read(text)
      return annotations.lines(write("list.txt", text), { classes = 20, root = "data" })
    end

    it("skips blank lines and accepts images without boxes", function()
      local set = read("images/000001.jpg 48,240,195,371,11 8,12,352,498,14\r\n\r\n/b.jpg\n")
      assert.same({ "data/images/000001.jpg", "/b.jpg" }, set.paths:totable())
      assert.same({ { 48, 240, 195, 371, 12 }, { 8, 12, 352, 498, 15 } }, labels(set, 1))
      assert.same({}, labels(set, 2))
    end)

    it("takes paths with spaces", function()
      local set = read('my photos/a b.jpg 1,2,3,4,0\n"v1.0 raw/c.d e.jpg" 1,2,3,4,1\nno boxes.PNG')
      assert.same({ "data/my photos/a b.jpg", "data/v1.0 raw/c.d e.jpg", "data/no boxes.PNG" }, set.paths:totable())
      assert.same({ { 1, 2, 3, 4, 2 } }, labels(set, 2))
    end)

    it("gives the line and the cause of a fault", function()
      raises("names: it names no classes", annotations.lines, write("a.txt", "a"), { classes = write("names", "\n") })
      raises('list.txt: line 3: the box "1,2,3,4" is not x1,y1,x2,y2,class', read, "a.jpg\n\nb.jpg 1,2,3,4")
      raises("is not x1,y1,x2,y2,class", read, "a.jpg 1,2,nan,4,0")
      raises("is not x1,y1,x2,y2,class", read, "a.jpg 1,2,,3,4,0")
      raises("ends before it begins", read, "a.jpg 50,50,10,10,0")
      raises("line 1: the class must be a whole number from 0 to 19, but is 20", read, "a.jpg 1,2,3,4,20")
      raises("expected a path, a space and then the boxes", read, "a.jpg,1,2,3,4,0")
      raises("list.txt: has no images", read, "\n")
    end)

    it("joins sets, but only those of the same classes", function()
      local joined = annotations.concat({ read("a 1,1,2,2,0 2,2,3,3,1"), read("b\nc 5,5,6,6,2") })
      assert.same({ "data/a", "data/b", "data/c" }, joined.paths:totable())
      assert.same({ { 5, 5, 6, 6, 3 } }, labels(joined, 3))
      local other = annotations.lines(write("other.txt", "a"), { classes = write("names", "cat\ndog\n") })
      assert.same({ "cat", "dog" }, other.classes)
      raises("set 2 differs from the first", annotations.concat, { joined, other })
    end)
  end)

  describe("yolo", function()
    local function read(text)
      write("images/x/labels/train/a.b.txt", text)
      local list = write("list.txt", "images/x/images/train/a.b.jpg\nimages/unlabelled.png")
      return annotations.yolo(list, { classes = 3, root = folder })
    end

    it("scales fractions, bounds polygons and counts duplicates once", function()
      local set = read("0 0.5 0.5 0.25 0.5\n2 0.1 0.2 0.6 0.1 0.3 0.9\n0 0.50 0.5 .25 0.5\n")
      near({ { 75, 25, 125, 75, 1 }, { 20, 10, 120, 90, 3 } }, labels(set, 1, 200, 100))
      assert.same({}, labels(set, 2))
      assert.same({}, labels(read(""), 1))
    end)

    it("finds the images in a folder", function()
      write("images/b.jpg", "")
      write("images/notes.txt", "")
      write("labels/b.TXT", "1 0.5 0.5 1 1")
      local set = annotations.yolo(folder .. "/images", { classes = 2 })
      assert.same({ folder .. "/images/b.jpg" }, set.paths:totable())
      assert.same({ { 0, 0, 640, 480, 2 } }, labels(set, 1))
    end)

    it("can insist that some image has a label file", function()
      write("images/b.jpg", "")
      local options = { classes = 2, require_labels = true }
      raises(
        "none of its images has a label file, such as " .. folder .. "/labels/b.txt",
        annotations.yolo,
        folder .. "/images",
        options
      )
      write("labels/b.txt", "")
      assert.same({}, labels(annotations.yolo(folder .. "/images", options), 1))
    end)

    it("gives the line and the cause of a fault", function()
      raises("a.b.txt: line 2: 1.5 is not a fraction", read, "0 0 0 1 1\n0 0.5 1.5 0.1 0.1")
      raises("-0.1 is not a fraction", read, "0 0.5 -0.1 0.1 0.1")
      raises('expected "class cx cy w h"', read, "0 0.5 0.5 0.1 0.1 0.9")
      raises('expected "class cx cy w h"', read, "0 0,5 0,5 0,1 0,1")
      raises("from 0 to 2, but is 3", read, "3 0.5 0.5 0.1 0.1")
    end)
  end)

  it("takes any damage to a text file as bad data, or reads it", function()
    math.randomseed(7)
    local list, alphabet = write("list.txt", "images/a.jpg"), "0123456789.,-e \n\t\0%x"
    for _ = 1, 200 do
      for reader, case in pairs({
        lines = { "lines.txt", "a.jpg 48,240,195,371,1 8,12,352,498,0\nb.jpg 1,2,3,4,2\n" },
        yolo = { "labels/a.txt", "0 0.5 0.5 0.25 0.5\n2 0.1 0.2 0.6 0.1 0.3 0.9\n", list },
      }) do
        local path = write(case[1], case[2]:gsub(".", function()
          local at = math.random(#alphabet)
          return math.random() < 0.04 and alphabet:sub(at, at)
        end) .. "")
        local succeeded, result = pcall(annotations[reader], case[3] or path, { classes = 3, root = folder })
        assert.truthy(succeeded and labels(result, 1) or errors.as_bad_data(result), result)
      end
    end
  end)

  describe("voc", function()
    local object = annotating.voc_object

    local function read(xml, options)
      write("ImageSets/Main/train.txt", "a\nb\n")
      write("Annotations/a.xml", "<annotation>\n" .. xml .. "</annotation>")
      write(
        "Annotations/b.xml",
        "<annotation>" .. object("cat", { 1, 2, 3, 4 }, "<difficult>1</difficult>") .. "</annotation>"
      )
      options = options or {}
      options.split = "train"
      return annotations.voc(folder, options)
    end

    it("reads direct children as written, and drops difficult objects and empty images", function()
      local part = object("head", { 9, 9, 9, 9 }):gsub("object", "part")
      local xml = "<size><width>353</width><height>500</height></size>"
        .. object(" Dog\n", { 48, 240, " 195.5 ", 371 }, part)
        .. "<group>"
        .. object("bus", { 1, 1, 2, 2 })
        .. "</group>"
      local set = read(xml)
      assert.same({ folder .. "/JPEGImages/a.jpg" }, set.paths:totable())
      assert.same({ { 48, 240, 195.5, 371, 12 } }, labels(set, 1))
      assert.same({ { 353, 500 } }, set.sizes:totable())
      assert.same({ { 1, 2, 3, 4, 8 } }, labels(read(xml, { keep_difficult = true }), 2))
      assert.same({}, labels(read(xml, { keep_empty = true }), 2))
      assert.equal(2, labels(read(xml, { classes = { "cat", "DOG" } }), 1)[1][5])
    end)

    it("gives the line and the cause of a fault", function()
      raises('a.xml: line 2: "yak" is not one of the classes', read, object("yak", { 1, 2, 3, 4 }))
      raises('line 2: <ymin> must be a number, but is "2,5"', read, object("cat", { 1, "2,5", 3, 4 }))
      raises("line 2: <object> has no <ymax>", read, "<object><name>cat</name></object>")
      raises("<name> appears twice", read, object("cat", { 1, 2, 3, 4 }, "<name>dog</name>"))
      raises("ends before it begins", read, object("cat", { 5, 2, 3, 4 }))
      raises("<width> is not a possible size", read, "<size><width>-3</width></size>")
      raises("line 3: not valid XML: mismatched tag", read, "<object>\n")
      raises("max_nesting", read, ("<a>"):rep(1000))
      raises("has no image with a box", read, "")
      write("Annotations/a.xml", '<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>')
      raises("DOCTYPE with definitions", annotations.voc, folder, { split = "train" })
    end)
  end)

  describe("coco", function()
    local images = { { id = 9, file_name = "nine.jpg", width = 640, height = 480 }, { id = 4, file_name = "val4.jpg" } }
    local categories = { { id = 90, name = "toothbrush" }, { id = 1, name = "person" }, { id = 13, name = "sign" } }

    local function file(records)
      return write("coco.json", { images = images, categories = categories, annotations = records })
    end

    it("numbers classes by sorted id, and drops thin boxes and, if asked, crowds", function()
      local path = file({
        { image_id = 4, category_id = 90, bbox = { 10, 20, 30, 40 } },
        { image_id = 4, category_id = 1, bbox = { 1, 1, 1, 40 } },
        { image_id = 4, category_id = 13, bbox = { 0, 0, 5, 5 }, iscrowd = 1 },
      })
      local set = annotations.coco(path, { folder = "images" })
      assert.same({ "images/nine.jpg", "images/val4.jpg" }, set.paths:totable())
      assert.same({ { "person", "sign", "toothbrush" }, { 1, 13, 90 } }, { set.classes, set.category_ids })
      assert.same({ {}, { { 10, 20, 40, 60, 3 }, { 0, 0, 5, 5, 2 } } }, { labels(set, 1), labels(set, 2) })
      assert.equal(1, #labels(annotations.coco(path, { keep_crowds = false }), 2))
      assert.same({}, labels(annotations.coco(file(nil)), 1))
    end)

    it("gives the record and the cause of a fault", function()
      local bbox = { 0, 0, 5, 5 }
      local unknown = { { image_id = 5, category_id = 1, bbox = bbox } }
      raises("record 1 of annotations: image_id 5 is not among the images", annotations.coco, file(unknown))
      unknown[1].category_id = 2
      raises("category_id 2 is not among the categories", annotations.coco, file(unknown))
      local twice = write("twice.json", { images = { images[1], images[1] }, categories = {} })
      raises("record 2 of images: id 9 is also that of record 1", annotations.coco, twice)
      raises("has the visibility 3", annotations.coco_people, file({ person(9, bbox, { { 1, 1, 3 } }) }))
      raises("impossibly large", annotations.coco_people, file({ person(9, bbox, { { 1e30, 1, 2 } }) }))
      raises("bbox is empty", annotations.coco_people, file({ person(9, { 1, 1, 0, 0 }, { { 1, 1, 2 } }) }))
    end)

    it("keeps the people who can be trained on, in file order", function()
      local bbox, nose = { 100, 50, 80, 200 }, { { 120, 60, 2 } }
      local path = file({
        person(4, bbox, nose),
        person(77, bbox, nose),
        person(9, bbox, nose, { iscrowd = 1 }),
        person(9, bbox, nose, { num_keypoints = 0 }),
        person(9, bbox, {}, { num_keypoints = 2 }),
        person(9, bbox, { [2] = { 1, 2, 1 } }),
      })
      local set = annotations.coco_people(path, { folder = string.upper })
      assert.same({ "VAL4.JPG/val4.jpg", "NINE.JPG/nine.jpg" }, set.paths:totable())
      assert.same({ x = 140.5, y = 150.5, width = 80, height = 200 }, annotations.region(set, 1))
      assert.same({ { 120.5, 60.5, 2 }, { 1.5, 2.5, 1 } }, { labels(set, 1)[1], labels(set, 2)[2] })
      assert.same({ 9 }, annotations.coco_people(path, { exclude = { 4 } }).ids:totable())
    end)

    it("keeps a detector's people on known images", function()
      local truth = write("truth.json", { images = { images[1], { id = 785 } } })
      local function found(image_id, category_id, score)
        return { image_id = image_id, category_id = category_id, bbox = { 0, 0, 10, 20 }, score = score }
      end
      local path = write("found.json", { found(785, 1, 0.25), found(9, 2, 1), found(5, 1, 1), found(9, 1, 0.5) })
      local set = annotations.coco_detections(path, truth)
      assert.same({ "COCO_val2014_000000000785.jpg", "nine.jpg" }, set.paths:totable())
      assert.same({ 0.25, 0.5 }, set.scores:totable())
    end)

    it("converts people to MIX", function()
      local body = { [6] = { 60, 100, 2 }, [7] = { 40, 100, 2 }, [12] = { 70, 200, 1 }, [13] = { 50, 200, 2 } }
      local bbox = { 0, 0, 9, 9 }
      local set = annotations.mix_from_coco(file({
        person(4, bbox, { { 1, 1, 2 }, { 2, 2, 2 } }),
        person(9, bbox, body, { iscrowd = 1 }),
        person(9, bbox, body),
      }))
      local people = labels(set, 1)
      assert.same({ { "nine.jpg" }, { "COCO" }, 1 }, { set.paths:totable(), set.sources:totable(), #people })
      near({ 48.15 + 0.5, 81.5 + 0.5, 1, 0, 0, 0, 0, 640, 640, 320, 240 }, people[1][1])
      for joint, expected in pairs({ [3] = { 60, 200, 1 }, [4] = body[6], [7] = body[12], [10] = body[7] }) do
        near({ expected[1] + 0.5, expected[2] + 0.5, expected[3] }, { unpack(people[1][joint], 1, 3) })
      end
      assert.equal(0, people[1][2][3])
    end)
  end)

  it("reads MPII, whose test files have no joints", function()
    local labelled = { image = "015.a.jpg", center = { 100, 200 }, scale = 2 }
    labelled.joints = annotating.list(16, function(joint)
      return { joint, 10 }
    end)
    labelled.joints_vis = annotating.list(16, function(joint)
      return joint % 2
    end)
    local path = write("mpii.json", { labelled, { image = "b.jpg", center = { -1, -1 }, scale = 1 } })
    local set = annotations.mpii(path)
    assert.same({ "015", "b" }, set.ids:totable())
    assert.same({ x = 99.5, y = 229.5, width = 400, height = 400 }, annotations.region(set, 1))
    assert.same({ x = -1.5, y = -1.5, width = 200, height = 200 }, annotations.region(set, 2))
    assert.same({ { 0.5, 9.5, 2 }, { 1.5, 9.5, 0 } }, { unpack(labels(set, 1), 1, 2) })
    raises("record 2: joints is missing", annotations.mpii, path, { require_joints = true })
    labelled.scale = 0
    raises("record 1: the center (100, 200) and the scale 0", annotations.mpii, write("bad.json", { labelled }))
  end)

  it("reads one split of a MIX file, with each source's folder", function()
    local record = annotating.mix_record
    local path = write("mix.json", {
      root = {
        record("MuCo", "a.jpg", 64, 48, { { { 5, 6, 300, 1 } } }, 1),
        record("muco", "b.jpg", 64, 48, { {}, { { 7, 8, 400, 2 } } }),
        record("COCO", "c.jpg", 64, 48, {}),
      },
    })
    local folders = { MuCo = "m", COCO = "c" }
    local set = annotations.mix(path, { folders = folders })
    assert.same({ { "m/b.jpg", "c/c.jpg" }, { "MUCO", "COCO" } }, { set.paths:totable(), set.sources:totable() })
    assert.same({ 7.5, 8.5, 2, 400, 1, 2, 400, 1500, 1400, 3, 4 }, labels(set, 1)[2][1])
    assert.same({}, labels(set, 2))
    assert.same({ "m/a.jpg" }, annotations.mix(path, { folders = folders, validation = true }).paths:totable())
    local none = annotations.mix(write("none.json", { root = {} }), { folders = folders })
    assert.same(labels(set, 1), labels(annotations.concat({ none, set, none }), 1))
    raises('record 3 of root: dataset "COCO" is not one of MUCO', annotations.mix, path, { folders = { muco = "" } })
  end)
end)

describe("stoker.skeletons", function()
  local function from_zero(pairs, sort)
    local texts = annotating.list(#pairs, function(i)
      local a, b = pairs[i][1] - 1, pairs[i][2] - 1
      return sort and math.min(a, b) .. "-" .. math.max(a, b) or a .. ">" .. b
    end)
    return table.concat(texts, " ")
  end

  it("has the published pairs, limbs and upper bodies", function()
    assert.equal("1-2 3-4 5-6 7-8 9-10 11-12 13-14 15-16", from_zero(skeletons.coco.pairs, true))
    assert.equal("2-3 1-4 0-5 12-13 11-14 10-15", from_zero(skeletons.mpii.pairs, true))
    assert.equal("3-9 4-10 5-11 6-12 7-13 8-14", from_zero(skeletons.mix.pairs, true))
    assert.equal("0>1 0>2 0>9 9>10 10>11 0>3 3>4 4>5 2>12 12>13 13>14 2>6 6>7 7>8", from_zero(skeletons.mix.limbs))
    assert.same({ 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13 }, skeletons.coco.upper)
    assert.same({ 8, 9, 10, 11, 12, 13, 14, 15, 16 }, skeletons.mpii.upper)
  end)
end)
