-- URLs wherever a path is taken.

local annotating = require("spec.support.annotating")
local expect = require("spec.support.expect")
local files = require("spec.support.files")
local loading = require("spec.support.loading")
local object_server = require("spec.support.object_server")
local pictures = require("spec.support.pictures")
local remote = require("spec.support.remote")
local stoker = require("stoker")

local SCENES = { size = 32, targets = "boxes" }
local FRAMES = { new_height = 12, new_width = 16, size = 6, num_segments = 3 }

-- A dataset, its root and its options. `lists` marks those that list a folder.
local SETS = {
  ["an image folder"] = { "imagefolder", "photos", { size = 10, allow_empty = true }, lists = true },
  ["CIFAR"] = { "cifar", "cifar10", {} },
  ["MNIST"] = { "mnist", "mnist", {} },
  ["matting"] = { "matting", "glass", { scale_w = 14, scale_h = 12, crop_w = 10, crop_h = 8, in_trimap = true } },
  ["VOC"] = { "detection", "voc", SCENES, { format = "voc" } },
  ["COCO"] = { "detection", "scenes", SCENES, { format = "coco", annotations = "instances.json", images = "images" } },
  ["a YOLO folder"] = {
    "detection",
    "scenes",
    SCENES,
    { format = "yolo", annotations = "images", classes = 3 },
    lists = true,
  },
  ["a YOLO list"] = { "detection", "scenes", SCENES, { format = "yolo", annotations = "yolo.txt", classes = 3 } },
  ["a data.yaml"] = { "detection", "scenes/set.yaml", SCENES, needs = "yaml" },
  ["lines of boxes"] = { "detection", "scenes", SCENES, { format = "lines", annotations = "lines.txt", classes = 3 } },
  ["COCO's people"] = { "pose", "scenes", { annotations = "people.json", images = "images" } },
  ["MPII"] = { "pose", "scenes", { format = "mpii", annotations = "mpii.json", images = "images" } },
  ["MIX"] = { "multipose", "scenes", { annotations = "mix.json", folders = { COCO = "images", MUCO = "images" } } },
  ["folders of frames"] = { "video", "videos", FRAMES },
  ["UCF101's splits"] = { "video", "videos", FRAMES, { splits = ".", fold = 2 }, lists = true },
  ["a video file"] = { "video", "videos", FRAMES, { list = "files.txt" }, needs = "video" },
}

local function options_of(set, root)
  local options = { root = root }
  for _, given in ipairs({ set[3], set[4] }) do
    for key, value in pairs(given) do
      options[key] = value
    end
  end
  return options
end

describe("the names of URLs", function()
  it("are joined and split with the query at the end", function()
    local join, split = stoker.files.join, stoker.files.split
    assert.equal("https://h/a/b%23c%3F%25%2B.jpg?sig=x/y", join("https://h/a?sig=x/y", "b#c?%+.jpg"))
    assert.same({ "https://h/a/?sig=x/y", "b#c.jpg" }, { split("https://h/a/b%23c.jpg?sig=x/y") })
    assert.equal("s3://b/what?/50%.jpg", join("s3://b/what?", "50%.jpg"))
    assert.same({ "s3://b/", "" }, { split("s3://b") })
    assert.equal("s3://b/k", stoker.files.resolve("root", "s3://b/k"))
    expect.error("only the first part can be", join, "root", "s3://b/k")
  end)

  it("are explained when they are of another kind, or have lost a slash", function()
    for _, name in ipairs({ "gs://bucket/a.jpg", "s3:/bucket/a.jpg" }) do
      expect.error("a URL must begin with http://, https:// or s3://", stoker.image.load, name)
    end
  end)
end)

object_server.describe("reading URLs", function()
  local root, server

  setup(function()
    root = remote.folder()
    files.write(root .. "/data/scenes/yolo.txt", "images/1.jpg\nimages/2.jpg\nimages/3.jpg\nimages/4.jpg\n")
    files.write(root .. "/data/scenes/set.yaml", "train: yolo.txt\nnames: [cat, dog, horse]\n")
    server = object_server.start(root)
  end)

  before_each(function()
    server:set({ reset = true, log = true, page = 1000, delay = 0 })
  end)

  after_each(loading.clean_up)

  teardown(function()
    server:stop()
  end)

  for name, set in pairs(SETS) do
    it("gives the local batches of " .. name, function()
      if set.needs and pictures.missing_package(set.needs) then
        return pending("needs " .. pictures.missing_package(set.needs))
      end
      local expected = remote.epoch(set[1], options_of(set, root .. "/data/" .. set[2]))
      assert.same(expected, (remote.epoch(set[1], options_of(set, "s3://data/" .. set[2]))))
      local web = options_of(set, server.url .. "/data/" .. set[2] .. "?sig=a/b.c")
      if set.lists then
        assert.has_error(function()
          remote.epoch(set[1], web)
        end)
        return
      end
      server:counts()
      assert.same(expected, (remote.epoch(set[1], web)))
      for _, request in ipairs(server:counts().log) do
        assert.matches("^/data/[^?]*%?sig=a/b%.c$", request.target)
      end
    end)
  end

  it("reads single files of every kind", function()
    local function read_all(folder)
      return {
        stoker.image.load(folder .. "/scenes/images/1.jpg"):encode("png"),
        { stoker.image.size(folder .. "/scenes/images/1.jpg") },
        stoker.npy.load(folder .. "/tables/array.npy"):totable(),
        stoker.pickle.load(folder .. "/tables/list.pickle"),
        stoker.files.read(folder .. "/tables/plain.csv"),
        stoker.lists.paths(folder .. "/glass/train.txt"):totable(),
      }
    end
    local expected = loading.plain(read_all(root .. "/data"))
    assert.same(expected, loading.plain(read_all("s3://data")))
    assert.same(expected, loading.plain(read_all(server.url .. "/data")))
  end)

  it("reads empty objects and long ones, with or without a length", function()
    for _, size in ipairs({ 0, 1, 65536, 65537, 3e6 }) do
      local bytes = remote.bytes(size)
      files.write(root .. "/data/bytes.txt", bytes)
      for _, faults in ipairs({ {}, { { action = "chunked" } }, { { action = "ignore_range" } } }) do
        server:set({ faults = faults })
        assert(bytes == stoker.files.read("s3://data/bytes.txt"))
        local lines = {}
        for _, line in stoker.lists.lines("s3://data/bytes.txt") do
          lines[#lines + 1] = line
        end
        assert(bytes:gsub(" $", "") == table.concat(lines))
        assert.is_true(stoker.files.exists("s3://data/bytes.txt"))
      end
    end
    server:set({ faults = {} })
  end)

  it("lists a folder through all of its pages, in the local order", function()
    local names =
      { "a b.jpg", "a+b.jpg", "a&<b>.jpg", "50%25.jpg", "q?#.jpg", "é.jpg", "Z.JPG", "a/b.jpg", "a.b/c.jpg" }
    for _, name in ipairs(names) do
      files.write(root .. "/data/odd +%/class/" .. name, name)
    end
    files.write(root .. "/data/odd +%/class/._a.jpg", "litter")
    server:set({ page = 2 })
    local found, here = stoker.folders.scan("s3://data/odd +%"), stoker.folders.scan(root .. "/data/odd +%")
    assert.equal(#names, #found)
    for i, path in ipairs(here) do
      assert.equal("s3:/" .. path:sub(#root + 1), found[i])
      assert.equal(files.read(path), stoker.files.read(found[i]))
      assert.equal(files.read(path), stoker.files.read(stoker.files.join(server.url, path:sub(#root + 2))))
    end
  end)

  it("tells files from folders and from nothing", function()
    local function kinds(name)
      return { stoker.files.exists(name), stoker.files.is_folder(name) }
    end
    assert.same({ true, true }, kinds("s3://data"))
    assert.same({ true, true }, kinds("s3://data/photos"))
    assert.same({ true, true }, kinds("s3://data/photos/../voc/"))
    assert.same({ true, false }, kinds("s3://data/glass/train.txt"))
    assert.same({ false, false }, kinds("s3://data/phot"))
    assert.same({ false, false }, kinds(server.url .. "/data/absent"))
    assert.matches("no key begins", expect.bad_data(stoker.files.list, "s3://data/phot").cause)
    remote.outage("a web server's folders cannot be listed", stoker.files.list, server.url .. "/data/")
  end)

  it("keeps its connections", function()
    for _ = 1, 20 do
      stoker.files.read("s3://data/glass/train.txt")
    end
    assert(server:counts().connections <= 1)
  end)

  it("asks for each label file once, and for many at a time", function()
    local contents = { ["ImageSets/Main/train.txt"] = "" }
    for i = 1, 300 do
      contents["images/" .. i .. ".jpg"], contents["JPEGImages/" .. i .. ".jpg"] = "-", "-"
      contents["labels/" .. i .. ".txt"] = i % 10 > 0 and ("0 0.5 0.5 %g 0.5"):format(i / 400) or nil
      contents["Annotations/" .. i .. ".xml"] = "<annotation><size><width>400</width><height>9</height></size>"
        .. annotating.voc_object("cat", { 1, 1, i + 1, 5 })
        .. "</annotation>"
      contents["ImageSets/Main/train.txt"] = contents["ImageSets/Main/train.txt"] .. i .. "\n"
    end
    files.shell_in(root, "mv " .. files.quote(annotating.folder(contents)) .. " many")
    local function boxes(folder)
      local yolo = stoker.annotations.yolo(folder .. "/images", { classes = 1 })
      return { yolo.rows:totable(), stoker.annotations.voc(folder, { split = "train" }).rows:totable() }
    end
    server:set({ delay = 0.02 })
    assert.same(boxes(root .. "/many"), boxes("s3://many"))
    local log, seen, overlapping = server:counts().log, {}, 0
    for i, request in ipairs(log) do
      assert.is_nil(
        not request.target:find("?", 1, true) and request.target:find("%d%.") and seen[request.target] or nil
      )
      seen[request.target] = true
      overlapping = overlapping + (i > 1 and request.time - log[i - 1].time < 0.02 and 1 or 0)
    end
    assert(overlapping > #log / 2)
  end)

  it("resumes a local run from a bucket", function()
    local function loader(folder, resume)
      local options = { root = folder, size = 10, allow_empty = true }
      return stoker.loader({ dataset = "imagefolder", options = options, batch_size = 2, seed = 3, resume = resume })
    end
    local here = loader(root .. "/data/photos")
    local next_batch = here:run()
    next_batch()
    local there = loader("s3://data/photos", here:state())
    assert.same(loading.plain((select(2, next_batch()))), loading.plain((select(2, there:run()()))))
    here:close()
    there:close()
  end)

  it("works in a forked child, beside its parent's connections", function()
    local output = files.run([[
      local ffi, stoker = require("ffi"), require("stoker")
      ffi.cdef("int fork(void); int wait(int *); void _exit(int);")
      local expected, status = stoker.files.read("s3://data/glass/train.txt"), ffi.new("int[1]")
      local is_child = ffi.C.fork() == 0
      for _ = 1, 20 do assert(expected == stoker.files.read("s3://data/glass/train.txt")) end
      if is_child then ffi.C._exit(0) end
      ffi.C.wait(status)
      print(status[0])]])
    assert.equal("0\n", output)
    assert.equal(2, server:counts().connections)
  end)

  it("loads libcurl only for the first URL", function()
    local output = files.run([[
      local stoker = require("stoker")
      local function is_loaded() return io.open("/proc/self/maps"):read("*a"):find("libcurl") ~= nil end
      print(is_loaded(), stoker.files.exists("s3://data/glass/train.txt"), is_loaded())]])
    assert.equal("false\ttrue\ttrue\n", output)
  end)

  it("serves the command", function()
    local function dump(name, from)
      local words = "bin/stoker dump imagefolder --set allow_empty=true --set size=10 --set root=%s --output %s"
      files.shell_in(".", words:format(files.quote(from), files.quote(root .. "/" .. name)))
      return files.shell_in(root .. "/" .. name, "find . -name '*.npy' | sort | xargs cksum")
    end
    assert.matches("input", dump("here", root .. "/data/photos"))
    assert.equal(dump("here again", root .. "/data/photos"), dump("there", "s3://data/photos"))
  end)

  it("packs a bucket into the shards that the local folder gives", function()
    local function pack(name, from)
      files.shell_in(".", ("bin/stoker pack %s --allow-empty --output %s"):format(files.quote(from), root .. name))
      return files.shell_in(root .. name, "cksum *.tar classes.txt")
    end
    for i, folder in ipairs({ "/data/photos", "/data/photos/train" }) do
      assert.equal(pack("/packed-here" .. i, root .. folder), pack("/packed-there" .. i, "s3:/" .. folder))
    end
  end)

  it("serves a program in C #unsanitized", function()
    local function read_from(folder)
      local build = "cc examples/read_batches.c -Iinclude $STOKER_BUILD/prefix/lib/libstoker.so.0 -o "
        .. root
        .. "/example"
      local settings = ('{"options": {"root": "%s", "allow_empty": true}, "batch_size": 2, "seed": 1}'):format(folder)
      local run = ("LD_LIBRARY_PATH=$STOKER_BUILD/prefix/lib %s/example imagefolder %s"):format(
        root,
        files.quote(settings)
      )
      return files.shell_in(".", build .. " && " .. run)
    end
    local output = read_from("s3://data/photos")
    assert.matches("batch 2", output)
    assert.equal(read_from(root .. "/data/photos"), output)
  end)

  it("refuses to write to a URL, or to run one", function()
    expect.error("does not write to URLs", stoker.files.write, "s3://data/new", "")
    expect.error("does not write to URLs", stoker.files.make_folder, server.url .. "/new")
    expect.error("must be a local script", stoker.loader, { dataset = server.url .. "/script.lua" })
    expect.error("a local folder", stoker.folders.scan, root, { index_cache = "s3://data/cache" })
    for _, command in ipairs({ "pack", "dump", "preview" }) do
      local words = 'cd %s && "$OLDPWD/bin/stoker" %s imagefolder --set root=data/photos/train --output s3://data/a.png'
      local output, code = files.shell(words:format(files.quote(root), command) .. " --threads 1")
      assert.matches("does not write to URLs", output)
      assert.equal(1, code)
    end
    assert.is_false(stoker.files.exists(root .. "/s3:"))
  end)

  describe("inside a file", function()
    local url

    setup(function()
      url = server.url .. "/data/scenes/images/1.jpg?sig=secret"
    end)

    -- Each reads a file that lists the name, and gives the path that results.
    local READERS = {
      ["lists.paths"] = function(name, allowed)
        return stoker.lists.paths(files.write(root .. "/list.txt", name), { allow_urls = allowed })[1]
      end,
      ["lists.path"] = function(name, allowed)
        return stoker.lists.path(name, root, { allow_urls = allowed })
      end,
      ["lists.table"] = function(name, allowed)
        local path = files.write(root .. "/list.csv", "file,label\n" .. name .. ",1\n")
        return stoker.lists.table(path, { columns = { file = "path" }, allow_urls = allowed, root = root }).file[1]
      end,
      ["annotations.lines"] = function(name, allowed)
        local path = files.write(root .. "/lines.txt", name .. " 1,1,5,5,0")
        return stoker.annotations.lines(path, { classes = 1, allow_urls = allowed }).paths[1]
      end,
      ["annotations.yolo"] = function(name, allowed)
        local path = files.write(root .. "/list.txt", name)
        return stoker.annotations.yolo(path, { classes = 3, allow_urls = allowed }).paths[1]
      end,
      ["annotations.coco"] = function(name, allowed)
        local path = annotating.write_json(root .. "/coco.json", {
          images = { { id = 1, file_name = name, width = 9, height = 9 } },
          annotations = { { image_id = 1, category_id = 1, bbox = { 1, 1, 4, 4 } } },
          categories = { { id = 1, name = "cat" } },
        })
        return stoker.annotations.coco(path, { allow_urls = allowed, bad_labels = "skip" }).paths[1]
      end,
      ["annotations.mix"] = function(name, allowed)
        local record = annotating.mix_record("COCO", name, 9, 9, { { { 1, 1, 0, 2 } } })
        local path = annotating.write_json(root .. "/mix.json", { root = { record } })
        return stoker.annotations.mix(path, { folders = { COCO = "" }, allow_urls = allowed }).paths[1]
      end,
      ["video.read_list"] = function(name, allowed)
        local path = files.write(root .. "/list.txt", name .. " 12 0")
        return stoker.video.read_list(path, { allow_urls = allowed }).paths[1]
      end,
    }

    for reader, read in pairs(READERS) do
      it("is refused by " .. reader .. ", however it is spelt, unless the script allows it", function()
        local names = { url, "s3://data/a.jpg", "S3://data/a.jpg", "s3:\\\\data\\a.jpg", '"s3://data/a.jpg"' }
        for _, name in ipairs(names) do
          assert.not_matches("secret", expect.error("allow_urls = true", read, name))
        end
        assert.equal(0, server:counts().requests)
        assert.equal(url, read(url, true))
      end)
    end

    it("is not reached by way of a guess at where a picture has moved", function()
      for _, name in ipairs({ "old/" .. url, "/" .. url, "../s3://data/scenes/images/1.jpg" }) do
        for _, reader in ipairs({ "annotations.lines", "annotations.coco", "annotations.yolo" }) do
          pcall(READERS[reader], name)
        end
      end
      assert.equal(0, server:counts().requests)
    end)

    it("is refused in a data.yaml", function()
      if pictures.missing_package("yaml") then
        return pending("needs libyaml")
      end
      for _, keys in ipairs({ "train: s3://data/scenes/images", "path: s3://data/scenes\ntrain: images" }) do
        local path = files.write(root .. "/far.yaml", keys .. "\nnames: [a, b, c]\n")
        server:counts()
        expect.error("allow_urls = true", stoker.annotations.yolo, path)
        assert.equal(0, server:counts().requests)
        assert.equal("s3://data/scenes/images/1.jpg", stoker.annotations.yolo(path, { allow_urls = true }).paths[1])
      end
    end)

    it("is allowed by a bundled dataset's option", function()
      local options = { root = root, format = "lines", annotations = "far.txt", classes = 1, size = 32 }
      files.write(root .. "/far.txt", "data/scenes/images/1.jpg 1,1,9,9,0")
      local expected = remote.epoch("detection", options)
      files.write(root .. "/far.txt", url .. " 1,1,9,9,0")
      expect.error("far.txt: line 1", remote.epoch, "detection", options)
      options.allow_urls = true
      assert.same(expected, (remote.epoch("detection", options)))
    end)
  end)
end)

if pictures.missing_package("url") then
  describe("a build without libcurl", function()
    it("names the package that URLs need", function()
      local server = object_server.start(files.temporary_folder())
      finally(function()
        server:stop()
      end)
      remote.outage("libcurl4-openssl-dev", stoker.files.read, "s3://data/a")
      remote.outage("libcurl4-openssl-dev", stoker.folders.scan, "s3://data")
    end)
  end)
end
