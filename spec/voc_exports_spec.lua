local annotating = require("spec.support.annotating")
local expect = require("spec.support.expect")
local stoker = require("stoker")

local detect, folder, object, raises = annotating.detect, annotating.folder, annotating.voc_object, expect.error

local CORNERS, BOX = { 8, 6, 28, 36 }, { 8, 6, 28, 36, 8 }
local CAT = object("cat", CORNERS)

local function xml(body)
  return "<annotation>" .. body .. "</annotation>"
end

describe("a VOC file", function()
  local function read(text, classes)
    local contents = { ["ImageSets/Main/train.txt"] = "a", ["Annotations/a.xml"] = text, ["JPEGImages/a.jpg"] = true }
    return detect(folder(contents), { format = "voc", classes = classes }).boxes[1]
  end

  it("names the class that is spelt so, before one in another case", function()
    local both = xml(object("A", CORNERS) .. object("a", CORNERS) .. object("c", CORNERS))
    local boxes = read(both, { "A", "B", "a", "b", "C" })
    assert.same({ 1, 3, 5 }, { boxes[1][5], boxes[2][5], boxes[3][5] })
    raises('"cat" differs only in case from more than one class', read, xml(CAT), { "Cat", "CAT" })
    raises("its accents are decomposed", read, xml(object("e\204\129", CORNERS)), { "é" })
  end)

  it("is read in the encoding that it declares", function()
    for encoding, name in pairs({
      ["windows-1252"] = { "\128\233", "€é" },
      GBK = { "\195\168", "猫" },
      utf8 = { "é", "é" },
    }) do
      local text = ('<?xml version="1.0" encoding="%s"?>'):format(encoding) .. xml(object(name[1], CORNERS))
      assert.equal(2, read(text, { "dog", name[2] })[1][5])
    end
    raises('the encoding "klingon" is unknown', read, '<?xml version="1.0" encoding="klingon"?>' .. xml(CAT))
  end)

  it("may have placeholders", function()
    for _, side in ipairs({ "", "0", "-1", "None", "Unspecified" }) do
      assert.same(
        { BOX },
        read(xml(("<size><width>%s</width><height>48.0</height><depth/></size>"):format(side) .. CAT))
      )
    end
    assert.same({ BOX }, read(xml(object("", { "", "", "", "" }) .. "<object/>" .. CAT)))
    assert.same({ BOX }, read(xml(object("cat", CORNERS, "<difficult>Unspecified</difficult>"))))
    assert.same({ BOX }, read(xml(CAT .. object("dog", CORNERS, "<difficult>True</difficult>"))))
  end)

  it("is not refused for what is never used", function()
    local more = "<attributes><attribute><name>x</name></attribute></attributes><polygon><x1>a</x1></polygon>"
    local dropped = object("yak", { 9, 9, 1, 1 }, "<difficult>1</difficult>")
    local name = "<filename>" .. ("n"):rep(5000) .. "</filename>"
    assert.same({ BOX }, read(xml(name .. object("cat", CORNERS, more) .. dropped)))
  end)

  it("may not be in fractions", function()
    raises("its boxes are all fractions of 1", read, xml(object("cat", { 0.1, 0.2, 0.5, 1 })))
  end)
end)

describe("a VOC set", function()
  it("has pictures of any format", function()
    local png = stoker.image.new(64, 48, 0):encode("png")
    local found = detect(
      folder({
        ["ImageSets/Main/train.txt"] = "a\nb\nc.jpeg\nd\ne\nf\n",
        ["Annotations/a.xml"] = xml("<filename>a.png</filename>" .. CAT),
        ["Annotations/b.xml"] = xml("<filename>a.jpg</filename>" .. CAT),
        ["Annotations/c.xml"] = xml(CAT),
        ["Annotations/d.xml"] = xml("<filename>C:\\photos\\other.jpg</filename>" .. CAT),
        ["Annotations/e.xml"] = xml("<filename>e.png</filename>" .. CAT),
        ["Annotations/f.xml"] = xml("<filename>f.jfif</filename>" .. CAT),
        ["JPEGImages/a.jpg"] = true,
        ["JPEGImages/a.png"] = png,
        ["JPEGImages/e.jpeg"] = true,
        ["JPEGImages/e.png"] = png,
        ["JPEGImages/f.jfif"] = true,
        ["JPEGImages/b.JPG"] = true,
        ["JPEGImages/c.jpeg"] = true,
        ["JPEGImages/other.jpg"] = true,
      }),
      { format = "voc" }
    )
    assert.equal("a.jpg b.JPG c.jpeg other.jpg e.png f.jfif", (table.concat(found.paths, " "):gsub("JPEGImages/", "")))
    assert.same({ BOX }, found.boxes[1])
  end)

  for tool, names in pairs({
    labelImg = { "a.xml", "a.jpg" },
    Roboflow = { "train/a_jpg.rf.0a.xml", "train/a_jpg.rf.0a.jpg", "valid/b.xml" },
    ["Label Studio"] = { "Annotations/a.xml", "images/a.jpg" },
  }) do
    it("opens as " .. tool .. " saves it", function()
      local root = folder({ [names[1]] = xml(CAT), [names[2]] = true, [names[3] or "._a.xml"] = "not for training" })
      local found = detect(root, { format = "voc" })
      assert.same({ { names[2] }, { { BOX } } }, { found.paths, found.boxes })
    end)
  end

  it("never gives one split for another in silence", function()
    local root = folder({ ["train/a.xml"] = xml(CAT), ["valid/b.xml"] = xml(CAT) })
    raises('it has no folder for the split "test", only train, valid', detect, root, { format = "voc" }, "test")
    root = folder({ ["ImageSets/Main/train.txt"] = "a", ["Annotations/a.xml"] = xml(CAT) })
    raises("ImageSets/Main/test.txt", detect, root, { format = "voc" }, "test")
    root = folder({ ["a.xml"] = xml(CAT), ["a.jpg"] = true })
    assert.matches('so "val" is all of it', detect(root, { format = "voc" }, "val").stats.warnings[1])
    root = folder({ ["VOC2007/ImageSets/Main/train.txt"] = "a", ["VOC2007/Annotations/a.xml"] = xml(CAT) })
    raises("the set seems to be in VOC2007", detect, root, { format = "voc" }, "test")
  end)

  it("takes its classes from CVAT's labelmap.txt", function()
    local root = folder({
      ["labelmap.txt"] = "# label:color_rgb:parts:actions\nbackground:0,0,0::\ncat:250,50,83::\n",
      ["ImageSets/Main/default.txt"] = "day 1/a\n",
      ["Annotations/day 1/a.xml"] = xml("<filename>day 1/a.jpg</filename>" .. CAT),
      ["JPEGImages/day 1/a.jpg"] = true,
    })
    local found = detect(root, { format = "voc", classes = "labelmap.txt" }, "default")
    assert.same({ { "background", "cat" }, { { { 8, 6, 28, 36, 2 } } } }, { found.classes, found.boxes })
  end)
end)
