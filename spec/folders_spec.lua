local stoker = require("stoker")
local support = require("spec.support.files")

local folders = stoker.folders

describe("stoker.folders", function()
  local root

  local function shell(command)
    return support.shell_in(root, command)
  end

  local function touch(names)
    for name in names:gmatch("%S+") do
      support.write(root .. "/" .. name, "")
    end
  end

  local function relative(paths)
    return (table.concat(paths:totable(), " "):gsub(root:gsub("%p", "%%%0") .. "/", ""))
  end

  local function classified(options)
    local paths, labels, classes = folders.scan_classes(root, options)
    return { relative(paths), labels:totable(), classes }
  end

  local function assert_refused(pattern, options)
    assert.error_matches(function()
      folders.scan_classes(root, options)
    end, pattern)
  end

  before_each(function()
    root = support.temporary_folder()
  end)

  it("has torchvision's order, without hidden names", function()
    touch("loose.jpg .hid/x.jpg B/x.JPEG a/.h.jpg a/10.png a/2.png a/z.jpg a/s/k.jpg a/s-1/j.jpg a/s/t/m.jpg")
    touch("a/g.gif a/n.txt a/._z.jpg a/.ipynb_checkpoints/z.jpg a-1/y.webp")
    local order = "B/x.JPEG a/10.png a/2.png a/z.jpg a/s/k.jpg a/s-1/j.jpg a/s/t/m.jpg a-1/y.webp"
    assert.same({ order, { 1, 2, 2, 2, 2, 2, 2, 3 }, { "B", "a", "a-1" } }, classified())
    assert.same({ 0, 1, 1, 1, 1, 1, 1, 2 }, classified({ label_base = 0 })[2])
    assert.equal("a/g.gif a/n.txt", relative(folders.scan(root .. "/", { extensions = { "TXT", ".gif" } })))
    assert.equal(11, #folders.scan(root))
    assert.equal(root .. "/loose.jpg", folders.scan(root)[1])
  end)

  it("agrees with a naive walk of a random tree", function()
    stoker.random.seed(3)
    local NAMES, found = { "a", "a-", "a.b", "B", "é", "a0" }, {}
    for i = 1, 150 do
      local parts = {}
      for depth = 1, stoker.random.integer(1, 4) do
        parts[depth] = stoker.random.choice(NAMES)
      end
      found[i] = { parts[1], table.concat(parts, "/"), i .. ".png" }
      touch(found[i][2] .. "/" .. found[i][3])
    end
    table.sort(found, function(a, b)
      return table.concat(a, "\0") < table.concat(b, "\0")
    end)
    for i, file in ipairs(found) do
      found[i] = file[2] .. "/" .. file[3]
    end
    assert.equal(table.concat(found, " "), classified()[1])
  end)

  it("follows links, lists broken ones, and refuses a cycle", function()
    touch("a/1.jpg a/folder.jpg/2.jpg")
    shell("ln -s a b && ln -s nowhere a/gone.jpg && ln -s self.jpg a/self.jpg")
    local files = "X/1.jpg X/gone.jpg X/self.jpg X/folder.jpg/2.jpg"
    assert.equal(files:gsub("X", "a") .. " " .. files:gsub("X", "b"), classified()[1])
    shell("ln -s ../.. a/folder.jpg/up")
    assert_refused("/a/folder.jpg/up: a cycle of symbolic links")
  end)

  it("refuses a root without classes and a class without images", function()
    touch("1.jpg")
    assert_refused("no class folders")
    touch("a/notes.txt b/1.jpg")
    assert_refused("/a: this class has no files ending in jpg, .*allow_empty")
    assert.same({ "b/1.jpg", { 2 }, { "a", "b" } }, classified({ allow_empty = true }))
    support.remove(root)
    assert_refused("cannot list the folder: No such file")
  end)

  describe("with splits", function()
    it("numbers every split's classes as training does", function()
      touch("train/a/1.jpg train/b/1.jpg train/c/1.jpg Val/a/1.jpg Val/c/1.jpg devkit/readme")
      assert.same({ "Val/a/1.jpg Val/c/1.jpg", { 1, 3 }, { "a", "b", "c" } }, classified({ split = "val" }))
      touch("Val/bb/1.jpg")
      assert_refused("Val/bb: .*/train lacks this class", { split = "val" })
    end)

    it("never takes splits for classes", function()
      touch("train/a/1.jpg")
      assert_refused('no folder for the split "val", only train', { split = "val" })
      touch("devkit/1.jpg train/stray.jpg")
      assert_refused('no folder for the split "val", only train', { split = "val" })
      touch("val/1.jpg")
      assert_refused("/val: it has no class folders", { split = "val" })
    end)

    it("takes a folder of images called train for a class", function()
      touch("bus/1.jpg train/1.jpg")
      assert.is_nil(folders.splits(root))
      assert.same({ "bus/1.jpg train/1.jpg", { 1, 2 }, { "bus", "train" } }, classified({ split = "train" }))
    end)

    it("knows a split of any name when asked for it", function()
      touch("gallery/a/1.jpg query/a/2.jpg")
      assert.equal("query/a/2.jpg", classified({ split = "query" })[1])
    end)
  end)
end)
