local annotating = require("spec.support.annotating")
local expect = require("spec.support.expect")
local pictures = require("spec.support.pictures")

local detect, folder, near, raises = annotating.detect, annotating.folder, annotating.near, expect.error

-- All pictures are 64x48.
local ROW, BOX = "1 .5 .5 .25 .5\n", { 24, 12, 40, 36, 2 }

describe("a YOLO row", function()
  local function read(rows, options)
    options = options or {}
    options.format, options.classes = "yolo", 2
    return detect(folder({ ["images/train/a.jpg"] = true, ["labels/train/a.txt"] = rows }), options)
  end

  it("may pass the picture's edge by 1%", function()
    near({ { 0, 12, 64, 36, 1 } }, read("0 0.5 0.5 1.000001 0.5").boxes[1], 0)
    near({ { 0, 12, 0, 36, 1 } }, read("0 -0.000000 0.5 -1e-7 0.5").boxes[1], 0)
    raises("1.02 is not a fraction", read, "0 0.5 0.5 1.02 0.5")
  end)

  it("may be a turned box with corners outside the picture", function()
    near({ { 0, 0, 32, 24, 1 } }, read("0 -0.1 0.2 0.2 -0.1 0.5 0.2 0.2 0.5").boxes[1])
    raises("30 is not a fraction", read, "0 10 10 30 10 20 20")
  end)

  it("counts once if it is repeated, however it is spelt", function()
    local rows = "1 .5 .5 .25 .5\n1 .5 .25 .25 .5\n1\t0.50  5e-1 .25 .5\n0 .5 .5 .25 .5\n1 .5 .25 .25 .5"
    assert.same({ BOX, { 24, 0, 40, 24, 2 }, { 24, 12, 40, 36, 1 } }, read(rows).boxes[1])
  end)

  it("may end in a track id", function()
    near({ { 19.2, 14.4, 44.8, 33.6, 1 } }, read("0 0.5 0.5 0.4 0.4 7").boxes[1])
  end)

  it("may have anything after its box, if the user says so", function()
    for _, tail in ipairs({ "0.93", "0.93 4", ".5 .5 2 nan nan 0 1.4 -0.2 1" }) do
      raises('set long_rows = "box"', read, "1 .5 .5 .25 .5 " .. tail)
      near({ BOX }, read("1 .5 .5 .25 .5 " .. tail, { long_rows = "box" }).boxes[1])
    end
  end)

  it("is a polygon by default, with a warning if it could be a pose", function()
    local pose = "0 0.75 0.75 0.25 0.25 0.7 0.7 0.8 0.8\n"
    local doubtful = read(pose)
    near({ { 16, 12, 51.2, 38.4, 1 } }, doubtful.boxes[1])
    assert.matches("a.txt: rows of 9 numbers were read as polygons, but could be", doubtful.stats.warnings[1])
    assert.same({}, read(pose, { long_rows = "polygon" }).stats.warnings)
    assert.same({}, read(pose .. "0 .1 .2 .6 .1 .3 .9").stats.warnings)
    assert.same({}, read("0 .1 .2 .6 .1 .3 .9").stats.warnings)
    for _, row in ipairs({
      "0 .5 .5 .4 .4 .45 .45 .98 .55 .55 .87", -- A model's keypoints, each with a confidence.
      "0 .5 .5 .2 .2 .45 .45 .9 .9", -- One keypoint of two is off the box.
      "0 .5 .5 .2 .2 .93 1", -- A confidence and a track id.
    }) do
      assert.matches("could be boxes", read(row).stats.warnings[1])
    end
    near({ { 40, 30, 56, 42, 1 } }, read(pose, { kpt_shape = { 2, 2 } }).boxes[1])
    raises("kpt_shape makes a row 56 numbers long, but this has 9", read, pose, { kpt_shape = { 17, 3 } })
  end)
end)

describe("a YOLO set", function()
  it("opens as CVAT exports it", function()
    local root = folder({
      ["train.txt"] = "data/obj_train_data/a.jpg\n",
      ["obj.names"] = "cat\ndog\n",
      ["obj.data"] = "classes = 2\ntrain = data/train.txt\nnames = data/obj.names\n",
      ["obj_train_data/a.jpg"] = true,
      ["obj_train_data/a.txt"] = ROW,
    })
    local found = detect(root, { format = "yolo" })
    assert.same(
      { { "obj_train_data/a.jpg" }, { "cat", "dog" }, { { BOX } } },
      { found.paths, found.classes, found.boxes }
    )
    assert.same({}, found.stats.warnings)
    raises("obj.data: it has Darknet's settings", detect, root, { format = "yolo", classes = "obj.data" })
  end)

  it("opens as Label Studio exports it", function()
    local notes = { categories = { { id = 1, name = "dog" }, { id = 0, name = "cat" } } }
    local root = folder({ ["images/a.jpg"] = true, ["labels/a.txt"] = ROW, ["notes.json"] = notes })
    local found = detect(root, { format = "yolo", annotations = "images", classes = "notes.json" })
    assert.same({ { "cat", "dog" }, { { BOX } } }, { found.classes, found.boxes })
  end)

  it("has its labels beside its images, as labelImg saves them, if it has no tree of labels", function()
    local contents = { ["images/train/a.jpg"] = true, ["images/train/a.txt"] = ROW, ["classes.txt"] = "cat\ndog" }
    assert.same({ { BOX } }, detect(folder(contents), { format = "yolo" }).boxes)
    contents["images/train/b.jpg"], contents["labels/train/b.txt"] = true, ROW
    assert.same({ {}, { BOX } }, detect(folder(contents), { format = "yolo" }).boxes)
  end)

  it("finds pictures that were listed on another machine, but takes no folder twice", function()
    local contents = { ["images/a.jpg"] = true, ["labels/a.txt"] = ROW, ["train.txt"] = "C:\\set\\images\\a.jpg" }
    local found = detect(folder(contents), { format = "yolo", classes = 2 })
    assert.same({ { BOX } }, found.boxes)
    assert.matches("which is not there, so .*/images/a.jpg is read in its place", found.stats.warnings[1])
    contents["train.txt"] = "images/a.jpg\nother/images/a.jpg"
    raises("other/images/a.jpg", detect, folder(contents), { format = "yolo", classes = 2 })
  end)

  it("blames missing pictures rather than their labels, and warns of an unlabelled split", function()
    local root = folder({ ["train.txt"] = "data/a.jpg", ["images/val/a.jpg"] = true })
    raises("its first image, " .. root .. "/data/a.jpg, is not there", detect, root, { format = "yolo", classes = 2 })
    local warnings = detect(root, { format = "yolo", classes = 2 }, "val").stats.warnings
    assert.matches("none of its images has a label file", warnings[1])
  end)
end)

describe("data.yaml", function()
  local function set(yaml, rows)
    return folder({ ["data.yaml"] = yaml, ["images/train/a.jpg"] = true, ["labels/train/a.txt"] = rows or ROW })
  end

  if pictures.missing_package("yaml") then
    it("names the package that it needs", function()
      raises("install libyaml-dev", detect, set("nc: 2"))
      assert.same({ { BOX } }, detect(set("nc: 2"), { format = "yolo", classes = 2 }).boxes)
    end)
    return
  end

  it("is enough to open a set, however it is named", function()
    local root = set("path: .\ntrain: images/train\nval: images/val\nnames:\n  0: cat\n  1: dog\n")
    for _, options in ipairs({
      {},
      { root = root .. "/data.yaml" },
      { annotations = "data.yaml" },
      { format = "yolo", classes = "data.yaml" },
    }) do
      local found = detect(root, options)
      assert.same({ { "cat", "dog" }, { { BOX } }, {} }, { found.classes, found.boxes, found.stats.warnings })
    end
  end)

  it("is read as Roboflow writes it", function()
    local root = folder({
      ["data.yaml"] = "train: ../train/images\r\nval: ../valid/images\r\n\r\n"
        .. "nc: 2\r\nnames: ['0', 'no']\r\nroboflow:\r\n  version: 1",
      ["valid/images/a_jpg.rf.0a.jpg"] = true,
      ["valid/labels/a_jpg.rf.0a.txt"] = ROW,
    })
    for _, split in ipairs({ "val", "valid" }) do
      local found = detect(root, {}, split)
      assert.same({ { "0", "no" }, { { BOX } } }, { found.classes, found.boxes })
    end
  end)

  it("is read as CVAT writes it", function()
    local root = folder({
      ["data.yaml"] = 'Train: Train.txt\nkpt_shape:\n- 1\n- 3\nnames:\n  1: "caf\\xE9"\n  0: a\npath: .\n',
      ["Train.txt"] = "data/images/Train/a.jpg\n",
      ["images/Train/a.jpg"] = true,
      ["labels/Train/a.txt"] = "1 .5 .5 .25 .5 0.0 0.0 0\n",
    })
    local found = detect(root)
    assert.same({ { "a", "café" }, { { BOX } } }, { found.classes, found.boxes })
  end)

  it("may have another machine's paths, several sources, anchors and only a count", function()
    for _, paths in ipairs({
      "path: ../datasets/pets # comment\ntrain: images/train",
      "path: /nowhere/pets\ntrain: [images/train/]",
      "path:\ntrain: /nowhere/pets/images/train",
      "train: pets-1/images/train",
      "train: ../datasets/pets/images/train/",
      "base: &b images\\train\ntrain: *b\ntest:\ndownload: |\n  print(1)",
    }) do
      local found = detect(set(paths .. "\nnc: 2"))
      assert.same({ { "0", "1" }, { { BOX } } }, { found.classes, found.boxes })
    end
    assert.same({ { BOX }, { BOX } }, detect(set("train:\n- images/train\n- images\nnc: 2")).boxes)
  end)

  it("is found under its other usual names", function()
    for _, name in ipairs({ "data.yml", "dataset.yaml" }) do
      local root = set("train: images/train\nnames: [cat, dog]")
      assert(os.rename(root .. "/data.yaml", root .. "/" .. name))
      assert.same({ "cat", "dog" }, detect(root).classes)
    end
  end)

  it("gives kpt_shape also where it only names the classes", function()
    local root = set("names: [a]\nkpt_shape: [2, 2]", "0 0.75 0.75 0.25 0.25 0.7 0.7 0.8 0.8")
    near({ { 40, 30, 56, 42, 1 } }, detect(root, { format = "yolo", classes = "data.yaml" }).boxes[1])
  end)

  it("has its faults named", function()
    for text, message in pairs({
      ["train: images/train\nnames:\n  1: a\n  2: b"] = "names has no name for class 0",
      ["train: gone/images\nnc: 2"] = 'train is "gone/images", but there is no',
      ["train: images/train"] = "it needs names",
      ["train: images/gone\nnc: 2"] = 'train is "images/gone", but there is no',
      ["val: images/train\ntrain:\nnc: 2"] = 'it has no split "train", only val',
      ["train: images/train\nnc: 2\nkpt_shape: 17"] = "kpt_shape must be two whole numbers",
      ["nc: 2\nnames: [a\n"] = "line 3: not valid YAML",
      ["train: *a"] = 'not valid YAML: there is no anchor "a"',
      [""] = "it must have keys",
    }) do
      raises("data.yaml: " .. message, detect, set(text))
    end
  end)
end)
