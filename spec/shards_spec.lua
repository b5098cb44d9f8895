local archives = require("spec.support.archives")
local command = require("spec.support.command")
local stoker = require("stoker")
local support = require("spec.support.files")

local image, tar = stoker.image, stoker.tar

local function epochs(settings, count)
  local loader, batches = stoker.loader(settings), {}
  for _ = 1, count or 1 do
    for _, batch in loader:run() do
      batches[#batches + 1] = { batch.input:bytes(), batch.target and batch.target:totable() }
    end
  end
  loader:close()
  return batches, loader
end

describe("shards", function()
  local root, photos

  local function pack(words)
    return command.run("pack " .. words:gsub("@", root))
  end

  setup(function()
    root = support.temporary_folder()
    photos = stoker.synthetic.imagefolder(root .. "/photos", { train = 12, val = 2, size = 64 })
    local output, code = pack("@/photos --output @/shards --shard-megabytes 0.01")
    assert(code == 0, output)
  end)

  describe("the dataset", function()
    local function on(dataset, options, settings)
      options.size, settings.dataset, settings.options, settings.batch_size = 16, dataset, options, 4
      return settings
    end

    it("gives the batches of the folder that was packed, on any rank", function()
      for _, settings in ipairs({ { split = "val" }, { seed = 3, rank = 1, world_size = 2, threads = 3 } }) do
        local found, loader = epochs(on("shards", { root = root .. "/shards" }, settings), 2)
        assert.same(epochs(on("imagefolder", { root = photos }, settings), 2), found)
        assert.same({ "ball", "ring", "rod" }, loader:dataset().classes)
        assert.same({ 64, 48 }, { loader:dataset():image_size(1) })
      end
    end)

    it("keeps members in the image cache, even those of one name", function()
      local red = archives.make(root .. "/red.tar", { { "a.png", image.new(4, 4, { 9, 0, 0 }):encode("png") } })
      local blue = archives.make(root .. "/blue.tar", {
        { "b.png", image.new(4, 4, { 0, 9, 0 }):encode("png") },
        { "a.png", image.new(4, 4, { 0, 0, 9 }):encode("png") },
      })
      local options =
        { root = support.write(root .. "/same.tar", support.read(red) .. support.read(blue)), label = false }
      local cached, loader = epochs(on("shards", options, { cache_bytes = 1e6, threads = 0 }), 2)
      assert.same(epochs(on("shards", options, {}), 2), cached)
      assert.same({ 3, 3 }, { loader:stats().cache.images, loader:stats().cache.hits })
    end)

    it("reads a class that webdataset gzipped", function()
      local path = support.shared("data/cases/other/gzipped_member.tar")
      local class = tonumber(support.shell_in(".", ("tar xOf %s a.cls.gz | gunzip"):format(path)))
      assert.same({ class + 1 }, epochs(on("shards", { root = path }, {}))[1][2])
    end)

    it("takes no label but an extension or false", function()
      assert.error_matches(function()
        stoker.loader({ dataset = "shards", options = { root = "anywhere", label = true } })
      end, "label must be an extension")
    end)

    it("names the member of each bad sample", function()
      local png = image.new(4, 4, 0):encode("png")
      local path = archives.make(root .. "/bad.tar", {
        { "a.png", png },
        { "a.cls", "cat" },
        { "b.cls", "1" },
        { "c.jpg", "not a picture" },
        { "c.cls", "1" },
        { "d.png", png },
        { "d.cls", "4\r\n" },
      })
      local batches, loader =
        epochs(on("shards", { root = path, label_base = 0 }, { split = "val", on_error = "skip" }))
      local faults = loader:stats().errors
      assert.same({ 4 }, batches[1][2])
      assert.same(
        { path .. ":a.cls@1536", 'expected a class number from 0, found "cat"' },
        { faults[1].file, faults[1].cause }
      )
      assert.matches("no jpg or .* member, only cls", faults[2].cause)
      assert.equal(path .. ":c.jpg@3584", faults[3].file)
    end)

    it("reads far more shards than it may have descriptors", function()
      local shard = support.read(root .. "/shards/val-000000.tar")
      for i = 1, 300 do
        support.write(("%s/many/%03d.tar"):format(root, i), shard)
      end
      local line = "dump shards --set 'root=%s/many/{001..300}.tar' --set size=8 "
        .. "--threads 16 --batch-size 100 --all --output %s/batches"
      local output, code = command.run(line:format(root, root), support.limit_descriptors(64))
      assert.matches("Wrote 6 of 6 batches", output)
      assert.equal(0, code)
    end)
  end)

  describe("stoker pack", function()
    it("copies the bytes into archives that tar reads, the same for any thread count", function()
      local first = stoker.folders.scan(photos .. "/train")[1]
      assert.same(
        { support.read(first), 0 },
        { support.shell("tar xOf " .. root .. "/shards/train-000000.tar 00000000.jpg") }
      )
      assert.same(
        { "00000000.jpg\n00000000.cls\n00000001.jpg\n00000001.cls\n", 0 },
        { support.shell("tar tf " .. root .. "/shards/val-000000.tar") }
      )
      local output = pack("imagefolder --set root=@/photos --output @/again --shard-megabytes 0.01 --threads 7")
      assert.matches("Wrote 12 of 12 images to .*/again/train%-{000000%.%.00000[1-9]}%.tar", output)
      assert.same({ "", 0 }, { support.shell(("diff -r %s/shards %s/again"):format(root, root)) })
    end)

    it("shrinks only what is larger than --max-side", function()
      local small = image.new(32, 5, 7):encode("jpeg")
      support.write(root .. "/sizes/a/1.JPEG", image.new(100, 75, { 200, 100, 50 }):encode("jpeg"))
      support.write(root .. "/sizes/a/2.png", image.new(1, 200, { 1, 2, 3 }):encode("png"))
      support.write(root .. "/sizes/a/3.jpg", small)
      assert.equal(0, select(2, pack("@/sizes --output @/small --max-side 32")))
      local index = tar.open(root .. "/small")
      local photo, strip = tar.image(index, 1, "jpg"):tensor(), tar.image(index, 2, "png"):tensor()
      assert.same({ "3x24x32", "3x32x1" }, { tostring(photo:size()), tostring(strip:size()) })
      assert.near(200, photo[1]:mean(), 2)
      assert.same({ 1, 2, 3 }, strip[{ {}, 9, 1 }]:totable())
      assert.equal(small, (tar.read(index, 3, "jpg")))
    end)

    it("shuffles on request, and keeps each sample's number and label", function()
      pack("@/photos --output @/mixed --split train --shuffle")
      local index, keys = tar.open(root .. "/mixed"), {}
      for i = 1, index.count do
        keys[i] = tonumber(index.keys[i])
        assert.equal(tostring(math.floor(keys[i] / 4)), (tar.read(index, i, "cls")))
      end
      local ordered = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11 }
      assert.are_not.same(ordered, keys)
      table.sort(keys)
      assert.same(ordered, keys)
    end)

    it("leaves nothing behind when it fails, and skips bad files on request", function()
      support.shell(("cp -r %s %s/broken && echo text > %s/broken/val/ring/z.jpg"):format(photos, root, root))
      local output, code = pack("@/broken --output @/none --max-side 32 --shard-megabytes 0.001")
      assert.matches("ring/z.jpg", output)
      assert.same({ 1, "" }, { code, (support.shell("ls -A " .. root .. "/none")) })
      output = pack("@/broken --output @/none --max-side 32 --on-error skip")
      assert.matches("skipped .*ring/z.jpg.*Wrote 2 of 3 images", output)
      output = pack("@/broken --output @/copied --on-error skip")
      assert.matches("skipped .*ring/z.jpg.*Wrote 2 of 3 images", output)
    end)

    it("does not mix its shards with others", function()
      assert.matches("train%-000000.tar exists", (pack("@/photos --output @/shards")))
      assert.matches("classes.txt: it names other classes", (pack("@/photos/val --output @/shards")))
    end)
  end)
end)
