local archives = require("spec.support.archives")
local braces = require("stoker.internal.read.archives.braces")
local expect = require("spec.support.expect")
local stoker = require("stoker")
local support = require("spec.support.files")

local tar = stoker.tar

local function contents(index)
  local samples = {}
  for i = 1, index.count do
    samples[i] = { index.keys[i] }
    for _, extension in ipairs(tar.extensions(index, i)) do
      samples[i][extension] = tar.read(index, i, extension)
    end
  end
  return samples
end

local function assert_bad_data(pattern, action, ...)
  assert.matches(pattern, expect.bad_data(action, ...).message)
end

describe("brace patterns", function()
  it("expand as in bash", function()
    local PATTERNS = { "a{08..11}.tar", "{9..11}", "{3..1}{a,b{0..1},}x", "{a}{,b}", "{{1..2}}", "a{", "{0..010}" }
    for _, pattern in ipairs(PATTERNS) do
      local expected = support.shell("bash -c " .. support.quote("echo " .. pattern))
      assert.equal(expected, table.concat(braces.expand(pattern), " ") .. "\n")
    end
  end)

  it("refuse to stand for too many names", function()
    assert.error_matches(function()
      tar.open("{0..99999999999}.tar")
    end, "at most 1048576 names")
  end)
end)

describe("stoker.tar", function()
  local root

  before_each(function()
    root = support.temporary_folder()
  end)

  it("groups members as WebDataset does", function()
    archives.make(root .. "/0.tar", {
      { "v1.0/a.JPG", "picture" },
      { "v1.0/._a.JPG", "macOS" },
      { "README", "no extension" },
      { "__meta__/x.json", "reserved" },
      { "v1.0/a.seg.png", ("x"):rep(512) },
      { "b.txt", "" },
    })
    archives.make(root .. "/1.tar", { { "b.cls", "7" } })
    local index = tar.open(root .. "/{0..1}.tar")
    assert.same({
      { "v1.0/a", jpg = "picture", ["seg.png"] = ("x"):rep(512) },
      { "b", txt = "" },
      { "b", cls = "7" },
    }, contents(index))
    assert.equal("picture", (tar.read(index, 1, { "png", "JPG", "seg.png" })))
    assert.same({ 2, 1 }, tar.shard_sizes(index))
    assert.is_true(tar.has(index, 3, "cls"))
    assert.is_false(tar.has(index, 2, "cls"))
    assert_bad_data("0.tar:b: the sample has no cls member, only txt", tar.read, index, 2, "cls")
    assert.error_matches(function()
      tar.read(index, 4, "cls")
    end, "the sample must be a whole number from 1 to 3")
  end)

  local function gzipped(bytes)
    return support.shell_in(root, "gzip -c " .. support.write(root .. "/plain", bytes))
  end

  it("serves a gzipped member under its plain extension, unless another has that", function()
    local png, seven = stoker.image.new(5, 3, 9):encode("png"), gzipped("7")
    local index = tar.open(archives.make(root .. "/a.tar", {
      { "a.cls.GZ", seven },
      { "a.png.gz", gzipped(png) },
      { "a.txt.gz", gzipped("packed") },
      { "a.txt", "plain" },
    }))
    assert.same({ "7", root .. "/a.tar:a.cls.gz@512" }, { tar.read(index, 1, "cls") })
    assert.is_true(tar.has(index, 1, "cls"))
    assert.equal(9, tar.image(index, 1):tensor():max())
    assert.same({ 5, 3 }, { tar.image_size(index, 1) })
    assert.equal("plain", (tar.read(index, 1, "txt")))
    assert.equal("plain", (tar.read(index, 1, { "cls", "txt" })))
    assert.equal(seven, (tar.read(index, 1, "cls.gz")))
    assert.equal(seven, (tar.read(index, 1, { "cls", "cls.gz" })))
  end)

  it("names a gzipped member that is damaged or too large", function()
    local large = gzipped(("x"):rep(1e5))
    local members = { { "a.cut.gz", large:sub(1, 40) }, { "a.raw.gz", "7" }, { "a.big.gz", large } }
    local index = tar.open(archives.make(root .. "/a.tar", members))
    local previous = stoker.limits.set({ max_file_bytes = 99999 })
    finally(function()
      stoker.limits.set(previous)
    end)
    assert_bad_data("a.cut.gz@512: the gzip data is truncated", tar.read, index, 1, "cut")
    assert_bad_data("a.raw.gz@%d+: not a gzip file", tar.read, index, 1, "raw")
    assert_bad_data("a.big.gz@%d+: it expands beyond the max_file_bytes", tar.read, index, 1, "big")
  end)

  it("measures an image from its header", function()
    local noise = stoker.synthetic.texture(600, 400, 1):encode("jpeg", { quality = 100 })
    local turned = noise:sub(1, 2) .. "\255\225\0\34Exif\0\0MM\0*\0\0\0\8\0\1\1\18\0\3\0\0\0\1\0\6\0\0\0\0\0\0"
    local members = { { "a.jpg", turned .. noise:sub(3) }, { "b.jpg", noise:sub(1, 30) }, { "c.jpg", noise } }
    local index = tar.open(archives.make(root .. "/a.tar", members))
    local function bytes_read()
      return tonumber(support.read("/proc/self/io"):match("rchar: (%d+)"))
    end
    local before = bytes_read()
    assert.same({ 400, 600 }, { tar.image_size(index, 1) })
    assert.is_true(bytes_read() - before < #noise / 4)
    assert.same({ 600, 400 }, { tar.image_size(index, 1, "jpg", { exif = false }) })
    assert_bad_data("a.tar:b.jpg@%d+: ", tar.image_size, index, 2)
    archives.make(root .. "/a.tar", { members[3] })
    assert_bad_data("has changed since it was opened", tar.image_size, index, 1)
  end)

  for _, format in ipairs({ "ustar", "gnu", "pax" }) do
    it("reads long names in the " .. format .. " format", function()
      local key = ("folder"):rep(15) .. "/猫 " .. ("n"):rep(format == "ustar" and 80 or 200)
      local path = archives.make(root .. "/a.tar", { { key .. ".txt", "long" }, { "b.txt", "short" } }, "-H " .. format)
      assert.same({ { key, txt = "long" }, { "b", txt = "short" } }, contents(tar.open(path)))
    end)
  end

  it("reads a member beyond 8 GiB", function()
    for _, format in ipairs({ "gnu", "pax" }) do
      local last = archives.make(root .. "/last.tar", { { "b.txt", "far" } })
      local head = format == "gnu" and 512 or 1536
      local script = "cd %s && truncate -s 9G a.bin && (tar -H %s -cf - a.bin | head -c %d > a.tar; "
        .. "truncate -s +9G a.tar && cat %s >> a.tar)"
      assert.equal(0, select(2, support.shell(script:format(root, format, head, last))))
      local index = tar.open(root .. "/a.tar")
      assert.equal("far", (tar.read(index, 2, "txt")))
      assert_bad_data("9663676416 bytes is over the max_file_bytes", tar.read, index, 1, "bin")
    end
  end)

  it("finds a split's archives in a folder", function()
    local function found(split)
      return table.concat(tar.open(root, { split = split }).paths:totable(), " "):gsub("/%S*/", "")
    end
    local sample = { { "a.txt", "" } }
    archives.make(root .. "/part-1.tar", sample)
    archives.make(root .. "/part-0.TAR", sample)
    assert.equal("part-0.TAR part-1.tar", (found("val")))
    archives.make(root .. "/in1k-train-0.tar", sample)
    archives.make(root .. "/test/0.tar", sample)
    assert.equal("in1k-train-0.tar", (found("train")))
    assert.equal("0.tar", (found("test")))
    archives.make(root .. "/train-0.tar", sample)
    archives.make(root .. "/train_extra-0.tar", sample)
    assert.equal("train-0.tar", (found("train")))
    assert.equal("train_extra-0.tar", (found("train_extra")))
    assert_bad_data('no archive in it is named for the split "val"', found, "val")
  end)

  it("refuses an archive cut off anywhere before its end marker", function()
    local whole = support.read(archives.make(root .. "/a.tar", { { "a.txt", ("x"):rep(600) }, { "b.txt", "y" } }))
    for _, size in ipairs({ 0, 100, 512, 700, 1112, 1536, 1600, 2048, 2049, 2560, 2600 }) do
      assert_bad_data("cut.tar: .*cut off", tar.open, support.write(root .. "/cut.tar", whole:sub(1, size)))
    end
  end)

  it("says why it cannot read an archive", function()
    local members = { { "a.txt", "x" }, { "b.txt", "y" } }
    local whole = support.read(archives.make(root .. "/a.tar", members))
    local function open(bytes)
      return tar.open(support.write(root .. "/bad.tar", bytes))
    end
    assert_bad_data("bad header at byte 1024", open, whole:gsub("b%.txt", "c.txt"))
    assert_bad_data("bad header at byte 1536", open, whole:sub(1, 1024) .. ("\0"):rep(512) .. whole:sub(1537))
    assert_bad_data("not a tar archive", open, ("<html>"):rep(200))
    assert_bad_data("bad.tar: it is compressed with gzip", open, support.shell_in(root, "gzip -c a.tar"))
    assert_bad_data("/1.tar: cannot open: No such file", tar.open, root .. "/{a,1,2,3}.tar")
    assert.equal(4, open(whole .. whole).count)
    local twice = tar.open(archives.make(root .. "/twice.tar", { { "a.txt", "x" }, { "a.TXT", "y" } }))
    assert_bad_data("two .txt members", tar.read, twice, 1, "txt")
    assert.error_matches(function()
      tar.open("pipe:cat a.tar")
    end, "is not a file")
  end)

  it("does not read an archive that was replaced after it was opened", function()
    local index = tar.open(archives.make(root .. "/a.tar", { { "a.txt", "old" } }))
    archives.make(root .. "/a.tar", { { "b.txt", ("new"):rep(200) } })
    assert_bad_data("has changed since it was opened", tar.read, index, 1, "txt")
  end)

  it("reads WebDataset's own test archives", function()
    local folder = support.shared("data/files/webdataset")
    local index = tar.open(folder .. "/mpdata.tar")
    assert.equal(tonumber((support.shell("tar tf " .. folder .. "/mpdata.tar | wc -l"))), index.count)
    assert.equal(support.shell("tar xOf " .. folder .. "/mpdata.tar 000007.mp"), (tar.read(index, 8, "mp")))
    assert.same({ "txt.gz" }, tar.extensions(tar.open(folder .. "/compressed.tar"), 3))
  end)
end)
