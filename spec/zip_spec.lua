local archives = require("spec.support.archives")
local expect = require("spec.support.expect")
local loading = require("spec.support.loading")
local object_server = require("spec.support.object_server")
local stoker = require("stoker")
local support = require("spec.support.files")

local files, zip = stoker.files, stoker.zip

local FLAVOURS = { "stored", "deflated", "zip64", "windows", "winrar", "macos", "prefixed", "wrapped" }

local function make_zip(flavour, folder, path)
  support.shell_in(".", ("python3 spec/support/make_zip.py %s %s %s"):format(flavour, folder, support.quote(path)))
  return path
end

---Every file under a folder, as its path from there and its bytes.
local function contents(folder)
  local found = {}
  for i, path in ipairs(stoker.folders.scan(folder, { index_cache = false }):totable()) do
    found[i] = { path:sub(#folder + 2), files.read(path) }
  end
  return found
end

describe("a zipped folder of splits", function()
  it("gives its split's folder from inside the wrapping", function()
    local folder = support.temporary_folder()
    for _, split in ipairs({ "train", "val" }) do
      support.write(("%s/set/%s/fgr/1.png"):format(folder, split), "")
    end
    support.shell_in(folder, "python3 -m zipfile -c set.zip set")
    assert.equal(folder .. "/set.zip/set/val", stoker.folders.of_split(folder .. "/set.zip", "val"))
  end)
end)

describe("a zip's wrapping folder", function()
  local folder

  local function zipped(archive, top, ...)
    for _, name in ipairs({ ... }) do
      support.write(("%s/%s/%s"):format(folder, top, name), "")
    end
    support.shell_in(folder, ("python3 -m zipfile -c %s %s"):format(support.quote(archive), top))
    return folder .. "/" .. archive
  end

  before_each(function()
    folder = support.temporary_folder()
  end)

  it("is seen through by pairs as by classes, whatever the archive is called", function()
    local pictures = zipped("download (1).zip", "fg", "cat/1.jpg", "dog/1.jpg")
    local mattes = zipped("alpha.zip", "alpha", "cat/1.png", "dog/1.png")
    local paths, _, classes = stoker.folders.scan_classes(pictures)
    assert.same({ "cat", "dog" }, classes)
    local expected = { mattes .. "/alpha/cat/1.png", mattes .. "/alpha/dog/1.png" }
    assert.same(expected, stoker.folders.pair(paths, pictures, mattes):totable())
  end)

  it("may hold only files if the archive is named after it", function()
    local wrapped, lone = zipped("owls.zip", "owls", "1.jpg"), zipped("birds.zip", "owls")
    expect.error("has no class folders", stoker.folders.scan_classes, wrapped)
    assert.same({ "owls" }, select(3, stoker.folders.scan_classes(lone)))
    local function partners(archive)
      return stoker.folders.pair(stoker.folders.scan(archive), archive, folder .. "/owls"):totable()
    end
    assert.same({ folder .. "/owls/1.jpg" }, partners(wrapped))
    expect.error("has no partner", partners, lone)
  end)

  it("may have a split's name for pairs, but is then still that split for classes", function()
    local pictures = zipped("train.zip", "train", "cat/1.jpg")
    local masks = zipped("train_masks.zip", "train_masks", "cat/1.png")
    local partners = stoker.folders.pair(stoker.folders.scan(pictures), pictures, masks)
    assert.same({ masks .. "/train_masks/cat/1.png" }, partners:totable())
    expect.error('no folder for the split "val"', stoker.folders.scan_classes, pictures, { split = "val" })
  end)
end)

local function epoch(dataset, options, settings)
  settings = settings or {}
  settings.dataset, settings.options, settings.batch_size, settings.threads = dataset, options, 4, 2
  local loader = stoker.loader(settings)
  local succeeded, batches = pcall(loading.epoch, loader)
  loader:close()
  assert(succeeded, batches)
  return batches, loader
end

describe("a zip archive", function()
  local root, plain

  before_each(function()
    root = support.temporary_folder()
    plain = root .. "/plain"
    support.write(plain .. "/a/1.txt", ("one "):rep(1000))
    support.write(plain .. "/a/1.cls", "7")
    support.write(plain .. "/a/deep/er/café 2.TXT", "two")
    support.write(plain .. "/a-b/3.txt", "")
    support.write(plain .. "/top.txt", "four")
  end)

  for _, flavour in ipairs(FLAVOURS) do
    it(("reads as its folder: %s"):format(flavour), function()
      local path = make_zip(flavour, plain, root .. "/x.zip")
      assert.equal(5, #contents(plain))
      assert.same(contents(plain), contents(path))
      assert.same(contents(plain .. "/a"), contents(path .. "/a"))
      assert.same({ "1.cls", "1.txt", "deep" }, files.list(path .. "/a/"))
    end)
  end

  it("answers about paths as a folder does", function()
    local path = make_zip("deflated", plain, root .. "/X.ZIP")
    for _, name in ipairs({ "", "a", "a/", "a/deep/../1.txt", "./a//1.txt", "a/1", "a-", "b/c" }) do
      local inside, outside = path .. "/" .. name, plain .. "/" .. name
      assert.same(
        { files.exists(outside), files.is_folder(outside) },
        { files.exists(inside), files.is_folder(inside) }
      )
    end
    assert.matches("No such file", expect.bad_data(files.read, path .. "/a/2.txt").cause)
    assert.matches("No such file", expect.bad_data(files.read, path .. "/../plain/top.txt").cause)
    assert.matches("Is a directory", expect.bad_data(files.read, path .. "/a").cause)
    assert.equal(support.read(path), files.read(path))
  end)

  it("is not what a folder with such a name is taken for", function()
    os.rename(plain, root .. "/unpacked.zip")
    assert.equal("four", files.read(root .. "/unpacked.zip/top.txt"))
    assert.equal(5, #contents(root .. "/unpacked.zip"))
  end)

  it("may have more members than 16 bits count", function()
    local program = "import zipfile\nwith zipfile.ZipFile('x.zip', 'w') as z:\n"
      .. "  for i in range(66000): z.writestr(f'{i:05}.txt', str(i))"
    support.shell_in(root, "python3 -c " .. support.quote(program))
    assert.same({ 66000, "65999" }, { #files.list(root .. "/x.zip"), files.read(root .. "/x.zip/65999.txt") })
  end)

  it("is read again once it has been replaced", function()
    local path = make_zip("stored", plain, root .. "/x.zip")
    assert.equal("four", files.read(path .. "/top.txt"))
    support.write(plain .. "/top.txt", "another")
    assert.equal("another", files.read(make_zip("stored", plain, path) .. "/top.txt"))
  end)

  it("never gives other bytes, whichever of its own is damaged", function()
    for _, flavour in ipairs({ "stored", "zip64" }) do
      support.write(plain .. "/a/1.txt", "one")
      local whole, refused = support.read(make_zip(flavour, plain, root .. "/x.zip")), 0
      for at = 1, #whole do
        local path =
          support.write(("%s/%s%d.zip"):format(root, flavour, at), whole:sub(1, at - 1) .. "\254" .. whole:sub(at + 1))
        local succeeded, found = pcall(files.read, path .. "/top.txt")
        assert(succeeded and found == "four" or not succeeded and found:find(path, 1, true), found)
        refused = refused + (succeeded and 0 or 1)
      end
      assert.is_true(refused > 50)
    end
  end)

  it("says what is wrong with one that cannot be read", function()
    local whole = support.read(make_zip("deflated", plain, root .. "/x.zip"))
    local cut = support.write(root .. "/cut.zip", whole:sub(1, -30))
    expect.error("cut.zip: not a zip archive, or cut off", files.list, cut)
    expect.error("compressed with bzip2", files.read, make_zip("bzip2", plain, root .. "/b.zip") .. "/top.txt")
    local locked = support.write(root .. "/locked.zip", (whole:gsub("(PK\1\2....)%z", "%1\1")))
    expect.error("it is encrypted", files.read, locked .. "/top.txt")
    support.write(plain .. "/inner.zip", whole)
    expect.error("inside another", files.read, make_zip("stored", plain, root .. "/o.zip") .. "/inner.zip/top.txt")
  end)

  it("inflates nothing past max_file_bytes", function()
    support.write(plain .. "/zeros.txt", ("\0"):rep(1e6))
    local path, limit = make_zip("deflated", plain, root .. "/x.zip"), stoker.limits.set({ max_file_bytes = 1e5 })
    finally(function()
      stoker.limits.set(limit)
    end)
    assert.matches("max_file_bytes", expect.bad_data(files.read, path .. "/zeros.txt").cause)
  end)

  it("may hold shards if it stores them", function()
    archives.make(root .. "/shards/0.tar", { { "a.txt", "one" }, { "b.txt", "two" } })
    local index = stoker.tar.open(make_zip("stored", root .. "/shards", root .. "/s.zip") .. "/")
    assert.equal("two", (stoker.tar.read(index, 2, "txt")))
    expect.error("it is deflated", stoker.tar.open, make_zip("deflated", root .. "/shards", root .. "/d.zip") .. "/")
  end)

  describe("of pictures", function()
    local photos, expected

    before_each(function()
      photos = stoker.synthetic.imagefolder(root .. "/wrapper/photos", { train = 9, val = 3, size = 24 })
      expected = epoch("imagefolder", { root = photos, size = 8 })
    end)

    it("gives its folder's batches, also if that folder is all that it holds", function()
      for i, source in ipairs({ photos, photos .. "/train", root .. "/wrapper" }) do
        local path = make_zip("macos", source, ("%s/%d.zip"):format(root, i))
        local found, loader = epoch("imagefolder", { root = path, size = 8 })
        assert.same(expected, found)
        assert.same({ "ball", "ring", "rod" }, loader:dataset().classes)
      end
    end)

    it("has a corrupt member passed over as bad data, but not an unreadable method", function()
      local whole = support.read(make_zip("stored", photos .. "/train", root .. "/x.zip"))
      local at = whole:find("\255\218") + 40
      support.write(root .. "/bad.zip", whole:sub(1, at) .. "wrong" .. whole:sub(at + 6))
      local _, loader = epoch("imagefolder", { root = root .. "/bad.zip", size = 8 }, { on_error = "skip" })
      assert.equal(1, #loader:stats().errors)
      assert.matches("CRC", loader:stats().errors[1].cause)
      local options = { root = make_zip("bzip2", photos, root .. "/b.zip") }
      expect.error("bzip2", epoch, "imagefolder", options, { on_error = "skip" })
    end)

    object_server.it("is read in place on a server, a request for each picture", function()
      files.make_folder(root .. "/bucket")
      make_zip("deflated", photos, root .. "/bucket/x y.zip")
      local server = object_server.start(root)
      finally(function()
        server:stop()
      end)
      local url = server.url .. "/bucket/x%20y.zip"
      for _, source in ipairs({ url, url .. "?token=1", url .. "/train", "s3://bucket/x y.zip" }) do
        server:counts()
        assert.same(expected, (epoch("imagefolder", { root = source, size = 8 })))
        local requests = server:counts().requests
        assert(requests <= 2 * 9 + 6, requests)
      end
    end)
  end)

  object_server.it("on a server has its members fetched ahead, and neighbours together", function()
    stoker.synthetic.imagefolder(root .. "/photos", { train = 90, val = 0, size = 16 })
    make_zip("deflated", root .. "/photos/train", root .. "/x.zip")
    local server = object_server.start(root)
    finally(function()
      server:stop()
    end)
    local expected = epoch("imagefolder", { root = root .. "/photos/train", size = 8 })
    assert.same(expected, (epoch("imagefolder", { root = server.url .. "/x.zip", size = 8 })))
    assert.is_true(server:counts().requests < 20)
  end)

  it("serves COCO as it is shipped: pictures in one archive, and annotations in another", function()
    local coco = stoker.synthetic.coco(root .. "/coco", { train = 6, val = 1, size = 48 })
    local expected = epoch("detection", { root = coco, format = "coco", size = 32, targets = "boxes" })
    support.shell_in(root, "mkdir zips a b && mv coco/train2017 a && mv coco/annotations b")
    make_zip("zip64", root .. "/a", root .. "/zips/train2017.zip")
    make_zip("deflated", root .. "/b", root .. "/zips/annotations_trainval2017.zip")
    local found = epoch("detection", {
      root = root .. "/zips",
      format = "coco",
      images = "train2017.zip/train2017",
      annotations = "annotations_trainval2017.zip/annotations/instances_train2017.json",
      size = 32,
      targets = "boxes",
    })
    assert.same(expected, found)
  end)

  object_server.it("gives a server's members by their literal names", function()
    support.write(plain .. "/a/50% off?#+.txt", "odd")
    make_zip("deflated", plain, root .. "/x.zip")
    local server = object_server.start(root)
    finally(function()
      server:stop()
    end)
    local function bytes(folder)
      local found = contents(folder)
      for i, file in ipairs(found) do
        found[i] = file[2]
      end
      return found
    end
    assert.same(bytes(plain), bytes(server.url .. "/x.zip"))
    assert.same(bytes(plain), bytes(server.url .. "/x.zip?token=1"))
    assert.equal("odd", (zip.read(zip.open(server.url .. "/x.zip/a?token=1"), 2, "txt")))
  end)

  describe("through stoker.zip", function()
    it("groups members as shards do, in the order of their names", function()
      local index = zip.open(make_zip("macos", plain, root .. "/x.zip"))
      assert.same({ "a-b/3", "a/1", "a/deep/er/café 2", "top" }, index.keys:totable())
      assert.same({ 4, { "cls", "txt" } }, { index.count, zip.extensions(index, 2) })
      assert.same({ "two", root .. "/x.zip/a/deep/er/café 2.TXT" }, { zip.read(index, 3, "txt") })
      assert.same({ true, false }, { zip.has(index, 2, "cls"), zip.has(index, 1, "cls") })
      assert.matches("no cls member, only txt", expect.bad_data(zip.read, index, 1, "cls").cause)
      expect.error("zip.read: the sample", zip.read, index, 5, "txt")
      expect.error("what zip.open returned", zip.read, {}, 1, "txt")
    end)

    it("names a sample's members for will_read", function()
      local index = zip.open(make_zip("stored", plain, root .. "/x.zip"))
      assert.same({ root .. "/x.zip/a/1.cls", root .. "/x.zip/a/1.txt" }, zip.locate(index, 2))
    end)

    it("serves a script from a folder of archives", function()
      for i, name in ipairs({ "train-0", "train-1", "val-0" }) do
        support.write(("%s/%s/%d.png"):format(root, name, i), stoker.image.new(i, 2, { i, 0, 0 }):encode("png"))
        files.make_folder(root .. "/zips")
        make_zip("deflated", root .. "/" .. name, ("%s/zips/%s.zip"):format(root, name))
      end
      finally(loading.clean_up)
      local script = [[
        function D:init(options, split) self.index = stoker.zip.open(options.root, { split = split }) end
        function D:size() return self.index.count end
        function D:get(i) return { width = stoker.zip.image(self.index, i):width() } end
        function D:will_read(i) return stoker.zip.locate(self.index, i) end
        function D:fingerprint() return stoker.zip.fingerprint(self.index) end]]
      local loader = loading.loader(script, { options = { root = root .. "/zips" }, batch_size = 2 })
      assert.same({ { width = { 1, 2 } } }, (loading.epoch(loader)))
      assert.same({ 1, 1 }, zip.shard_sizes(loader:dataset().index))
      assert.same({ 2, 2 }, { zip.image_size(loader:dataset().index, 2) })
    end)
  end)
end)
