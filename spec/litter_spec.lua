-- What archivers, file servers and operating systems leave behind, through every reader that finds its own files.

local archives = require("spec.support.archives")
local stoker = require("stoker")
local support = require("spec.support.files")

local folders, tar = stoker.folders, stoker.tar

-- stylua: ignore
local FOLDERS = {
  "__MACOSX", "@eaDir", "#recycle", "#snapshot", "@Recycle", "@Recently-Snapshot", "$RECYCLE.BIN", "$Recycle.Bin",
  "RECYCLER", "System Volume Information", "lost+found", "PaxHeader", "PaxHeaders.4711", "__pycache__", "~snapshot",
  "FOUND.000", ".Trash-1000", ".AppleDouble", ".ipynb_checkpoints",
}
-- stylua: ignore
local FILES = {
  "._1.jpg", "Thumbs.db", "Thumbs.db:encryptable", "Desktop.ini", "Icon\r", "Icon\239\128\141", "pax_global_header",
  "1.jpg:Zone.Identifier", "1.jpg\239\128\186Zone.Identifier",
}

describe("litter", function()
  local root

  before_each(function()
    root = support.temporary_folder()
  end)

  local function touch(...)
    for _, name in ipairs({ ... }) do
      support.write(root .. "/" .. name, "")
    end
  end

  local function scatter(...)
    for _, folder in ipairs({ ... }) do
      for _, name in ipairs(FOLDERS) do
        touch(("%s/%s/9.jpg"):format(folder, name))
      end
      for _, name in ipairs(FILES) do
        touch(folder .. "/" .. name)
      end
    end
  end

  local function classified(folder, options)
    local paths, labels, classes = folders.scan_classes(folder, options)
    return { #paths, labels:totable(), classes }
  end

  it("is no class in a set that macOS zipped", function()
    local folder = support.shared("data/cases/sets/unzipped_on_linux")
    assert.same({ 2, { 1, 2 }, { "cat", "dog" } }, classified(folder))
    assert.same({ 2, { 1, 2 }, { "cat", "dog" } }, classified(folder, { allow_empty = true }))
  end)

  it("is no split, class or sample, at any depth", function()
    touch("train/cat/1.jpg", "train/dog/more/1.jpg", "val/dog/1.jpg")
    scatter(".", "train", "val", "train/cat", "train/dog/more")
    support.shell_in(root, "ln -s nowhere train/@tmp")
    assert.same({ 2, { 1, 2 }, { "cat", "dog" } }, classified(root, { split = "train" }))
    assert.same({ 1, { 2 }, { "cat", "dog" } }, classified(root, { split = "val" }))
    assert.equal(3, #folders.scan(root))
    assert.same({ "cat", "dog" }, folders.list(root .. "/train"))
  end)

  it("does not make a split of a class, or a class of a split", function()
    touch("vehicles/bus/1.jpg", "vehicles/train/1.jpg", "vehicles/train/@eaDir/1.jpg/SYNOPHOTO_THUMB_M.jpg")
    assert.is_nil(folders.splits(root .. "/vehicles"))
    touch("pets/train/cat/1.jpg", "pets/train/Thumbs.db", "pets/train/desktop.ini", "pets/notes/a.txt")
    assert.same({ "train" }, folders.splits(root .. "/pets"))
  end)

  it("does not include names that only resemble it, or the root", function()
    local names = { "#1", "@home", "Icon", "__background__", "found", "recycle", "recycled", "recycler", "thumbs" }
    for _, name in ipairs(names) do
      touch("#snapshot/" .. name .. "/1.jpg")
    end
    assert.same(names, classified(root .. "/#snapshot")[3])
  end)

  it("is still given by files.list", function()
    touch("__MACOSX/a", "Thumbs.db")
    assert.same({ "Thumbs.db", "__MACOSX" }, stoker.files.list(root))
  end)

  it("is no member of a shard, and does not part a sample's members", function()
    local members = { { "./set/1.jpg", "picture" } }
    for _, name in ipairs(FOLDERS) do
      members[#members + 1] = { "./set/" .. name .. "/1.jpg", "litter" }
    end
    for _, name in ipairs(FILES) do
      members[#members + 1] = { "./set/" .. name, "litter" }
    end
    members[#members + 1] = { "./set/1.cls", "0" }
    members[#members + 1] = { "home/.cache/2.jpg", "picture" }
    local index = tar.open(archives.make(root .. "/a.tar", members))
    assert.same({ "./set/1", "home/.cache/2" }, index.keys:totable())
    assert.same({ "jpg", "cls" }, tar.extensions(index, 1))
  end)

  it("is no shard", function()
    archives.make(root .. "/a.tar", { { "1.txt", "" } })
    touch("._a.tar", "~$a.tar", "a.tar:Zone.Identifier", "@eaDir/a.tar")
    assert.same({ root .. "/a.tar" }, tar.open(root).paths:totable())
  end)

  it("stays out when the index cache lists it, as that of 0.1.0 does", function()
    support.shell_in(root, "mkdir -p data/cat && cd data/cat && touch $(seq -f %020g.jpg 200)")
    scatter("data", "data/cat")
    support.shell_in(root, "stat -c %z data | grep -q '\\.000000000' && sleep 2.2 || sleep 0.12")
    local options = { index_cache = root .. "/cache" }
    assert.equal(200, #folders.scan(root .. "/data", options))
    local stored = support.shell_in(root, "cat cache/*.v1")
    assert.is_truthy(stored:find("d@eaDir\0", 1, true) and stored:find("fThumbs.db\0", 1, true))
    assert.equal(200, #folders.scan(root .. "/data", options))
  end)
end)
