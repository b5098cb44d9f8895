local archives = require("spec.support.archives")
local command = require("spec.support.command")
local expect = require("spec.support.expect")
local object_server = require("spec.support.object_server")
local stoker = require("stoker")
local support = require("spec.support.files")
local tar_writer = require("stoker.internal.read.archives.writer")

local tar = stoker.tar

local SCRIPT = [[
local stoker = require("stoker")
local D = {}
function D:init(options) self.index = stoker.tar.open(options.root, { index_cache = options.cache or false }) end
function D:size() return self.index.count end
function D:will_read(i) return stoker.tar.locate(self.index, i) end
function D:get(i) return { text = (stoker.tar.read(self.index, i, "txt")), key = self.index.keys[i] } end
return D
]]

---Writes a shard in which each sample's text is its key.
local function write_shard(path, keys)
  stoker.files.make_folder(path:match("^(.*)/"))
  local writer = tar_writer.open(path)
  for _, key in ipairs(keys) do
    writer:add(key .. ".txt", key)
    writer:add(key .. ".cls", "0")
  end
  writer:finish()
end

local function numbered(prefix, count)
  local keys = {}
  for i = 1, count do
    keys[i] = ("%s%05d"):format(prefix, i)
  end
  return keys
end

---Every member of every sample, as "KEY.EXTENSION=BYTES".
local function contents(source, options)
  local index, found = tar.open(source, options), {}
  for i = 1, index.count do
    for _, extension in ipairs(tar.extensions(index, i)) do
      found[#found + 1] = ("%s.%s=%s"):format(index.keys[i], extension, (tar.read(index, i, extension)))
    end
  end
  return found
end

local function texts(settings)
  settings.dataset, settings.batch_size, settings.threads = { source = SCRIPT }, 4, 2
  local loader, found = stoker.loader(settings), {}
  local succeeded, problem = pcall(function()
    for _, batch in loader:run() do
      assert.same(batch.key, batch.text)
      table.move(batch.text, 1, #batch.text, #found + 1, found)
    end
  end)
  loader:close()
  assert(succeeded, problem)
  return found
end

describe("a manifest", function()
  local root, data, manifest

  local function index(words)
    local output, code = command.run("index " .. (words or data))
    assert(code == 0, output)
    return output
  end

  before_each(function()
    root = support.temporary_folder()
    data, manifest = root .. "/bucket/data", root .. "/bucket/data/stoker.manifest"
    for _, name in ipairs({ "a", "b", "c" }) do
      write_shard(("%s/%s.tar"):format(data, name), numbered(name, 3))
    end
  end)

  it("gives what the headers give, for every flavour of tar and any length of name", function()
    local members = { { "d/1.TXT", "upper" }, { "d/1.seg.png", "" }, { ("long/"):rep(240) .. "2.txt", ("x"):rep(512) } }
    for i = 3, 12 do
      members[#members + 1] = { ("d/é %d.txt"):format(i), tostring(i) }
    end
    archives.make(data .. "/gnu.tar", members, "--format=gnu")
    archives.make(data .. "/pax.tar", members, "--format=pax")
    support.write(data .. "/empty.tar", ("\0"):rep(1024))
    support.write(data .. "/joined.tar", support.read(data .. "/a.tar") .. support.read(data .. "/pax.tar"))
    assert.equal(("Wrote %s: 48 samples in 7 shards\n"):format(manifest), index())
    local found = contents(data)
    assert.same(contents(data, { manifest = false }), found)
    assert.same({ "a00001.txt=a00001", "d/1.txt=upper", "d/é 12.txt=12" }, { found[1], found[19], found[#found] })
    assert.same({ 3, 3, 3, 0, 12, 15, 12 }, tar.shard_sizes(tar.open(data)))
  end)

  it("is read by a program that follows the manual", function()
    archives.make(data .. "/long.tar", { { "a.txt", "1" }, { "b.txt", "" }, { ("x/"):rep(600) .. "c.txt", "3" } })
    index()
    assert.equal("12 samples agree\n", support.shell_in(".", "python3 spec/support/check_manifest.py " .. manifest))
  end)

  it("opens shards without touching them", function()
    index()
    support.shell_in(data, "for name in b c; do rm $name.tar && mkfifo $name.tar; done")
    for _, source in ipairs({ data, data .. "/{a,b,c}.tar" }) do
      local opened = tar.open(source)
      assert.same({ 9, "c00003", "a00002" }, { opened.count, opened.keys[9], (tar.read(opened, 2, "txt")) })
    end
  end)

  it("follows shards that were added or removed", function()
    index()
    os.remove(data .. "/a.tar")
    write_shard(data .. "/bb.tar", { "new" })
    assert.same({ 3, 1, 3 }, tar.shard_sizes(tar.open(data)))
    assert.same(contents(data, { manifest = false }), contents(data))
    assert.equal(data .. "/a.tar", expect.bad_data(tar.open, data .. "/{a,b}.tar").file)
  end)

  for name, keys in pairs({
    ["has other samples of the same sizes"] = numbered("x", 3),
    ["has its samples in another order"] = { "b00001", "b00003", "b00002" },
    ["has its names in capitals"] = numbered("B", 3),
    ["has grown"] = numbered("b", 4),
    ["has shrunk"] = numbered("b", 2),
  }) do
    it("stops a run whatever on_error says, if a shard " .. name, function()
      index()
      write_shard(data .. "/b.tar", keys)
      local message = expect.error("b.tar: the archive has changed since the manifest", texts, {
        options = { root = data },
        on_error = "skip",
      })
      assert.matches("stoker index", message)
      index()
      assert.equal(6 + #keys, #texts({ options = { root = data } }))
    end)
  end

  it("notices a sample that was appended within a shard's padding", function()
    support.shell_in(data, "printf p > p.txt && printf q > q.txt && tar cf p.tar p.txt")
    index()
    support.shell_in(data, "tar rf p.tar q.txt && test $(stat -c %s p.tar) = 10240")
    expect.error("has changed since the manifest", contents, data)
  end)

  it("is not believed that a shard is empty", function()
    support.write(data .. "/d.tar", ("\0"):rep(10240))
    index()
    support.shell_in(data, "printf p > p.txt && tar cf d.tar p.txt && test $(stat -c %s d.tar) = 10240")
    assert.same({ 3, 3, 3, 1 }, tar.shard_sizes(tar.open(data)))
  end)

  it("of other shards with the same names stops a run", function()
    write_shard(root .. "/other/b.tar", numbered("x", 3))
    index(("%s/other --output %s"):format(root, manifest))
    expect.error("b.tar: the archive has changed since", texts, { options = { root = data }, on_error = "skip" })
  end)

  it("never gives other samples, whichever of its bytes is damaged", function()
    index()
    local whole, expected, refused = support.read(manifest), contents(data), 0
    for at = 1, #whole do
      for _, damaged in ipairs({ whole:sub(1, at - 1), whole:sub(1, at - 1) .. "\255" .. whole:sub(at + 1) }) do
        support.write(manifest, damaged)
        local succeeded, found = pcall(contents, data)
        if succeeded then
          assert.same(expected, found)
        else
          assert.matches("stoker%.manifest: .*stoker index", found)
          refused = refused + 1
        end
      end
    end
    assert.is_true(refused > 1.5 * #whole)
  end)

  it("of a later version is refused by its number", function()
    index()
    support.write(manifest, (support.read(manifest):gsub("^STKSHARD\1", "STKSHARD\7")))
    expect.error("the manifest is of version 7, and this stoker reads version 1", tar.open, data)
  end)

  it("may lie elsewhere, and covers the folders of splits", function()
    write_shard(root .. "/splits/train/0.tar", { "learn" })
    write_shard(root .. "/splits/val/0.tar", { "judge", "again" })
    index(("%s/splits --output %s/elsewhere/"):format(root, root))
    local options = { split = "val", manifest = root .. "/elsewhere/stoker.manifest" }
    assert.same({ "judge", "again" }, tar.open(root .. "/splits", options).keys:totable())
    expect.error("the manifest has none of these archives", tar.open, data, { manifest = options.manifest })
  end)

  it("does not change a saved state's fingerprint", function()
    local function fingerprints()
      local found = {}
      for i, dataset in ipairs({ "shards", { source = SCRIPT } }) do
        local loader = stoker.loader({ dataset = dataset, options = { root = data }, threads = 0 })
        found[i] = assert(loader:state().fingerprint)
        loader:close()
      end
      return found
    end
    archives.make(data .. "/d.tar", { { "x/y/1.txt", "1" }, { "x/z/2.txt", "22" } })
    local before = fingerprints()
    index()
    assert.same(before, fingerprints())
  end)

  it("gives the checksums that the lists themselves would", function()
    local function fingerprint(expression)
      local source = SCRIPT:gsub("return D", "function D:fingerprint() return " .. expression .. " end return D")
      local loader = stoker.loader({ dataset = { source = source }, options = { root = root .. "/deep" }, threads = 0 })
      loader:close()
      return loader:state().fingerprint
    end
    archives.make(root .. "/deep/0.tar", { { "x/y/z/1.txt", "1" }, { "x/y/z/2.txt", "22" }, { "x/y/z/2.cls", "" } })
    archives.make(root .. "/deep/1.tar", { { "x/yy/3.txt", "333" } })
    local lists = [[{ self.index.paths, { "x/y/z/1", "x/y/z/2", "x/yy/3" }, "x/y/z/1",
      stoker.tensor.from({ 1, 1, 2 }, "int64"), stoker.tensor.from({ 1, 2, 0, 3 }, "int64") }]]
    assert.equal(fingerprint(lists), fingerprint("stoker.tar.fingerprint(self.index)"))
  end)

  it("keeps a large index out of the process's memory #unsanitized", function()
    write_shard(root .. "/original.tar", numbered("k", 2000))
    support.shell_in(root, "mkdir many && for i in $(seq 1000 1249); do ln original.tar many/$i.tar; done")
    local program = [[
      local function peak() return io.open("/proc/self/status"):read("*a"):match("VmHWM:%%s*(%%d+)") * 1024 end
      local tar = require("stoker").tar
      local before = peak()
      local index = tar.open(%q)
      for i = 1, index.count, 101 do assert(index.keys[i] == ("k%%05d"):format((i - 1) %% 2000 + 1)) end
      io.write(index.count, " ", peak() - before)]]
    index(root .. "/many")
    local count, growth = support.run(program:format(root .. "/many")):match("^(%d+) (%d+)$")
    assert.equal("500000", count)
    assert.is_true(tonumber(growth) < #support.read(root .. "/many/stoker.manifest") / 4)
  end)

  describe("from stoker index", function()
    it("is not written over another file, nor for a damaged shard", function()
      assert.matches("is not a manifest", (command.run(("index %s --output %s/a.tar"):format(data, data))))
      support.write(data .. "/c.tar", support.read(data .. "/c.tar"):sub(1, 1100))
      local output, code = command.run("index " .. data)
      assert.same({ 1, "c.tar" }, { code, output:match("(c%.tar): the archive is cut off") })
      assert.equal("a.tar\nb.tar\nc.tar\n", support.shell_in(data, "ls -A"))
      assert.matches("no .tar files", (command.run("index " .. support.temporary_folder())))
    end)

    it("takes a brace pattern or several shards", function()
      assert.matches("6 samples in 2 shards", index(support.quote(data .. "/{a,c}.tar")))
      assert.matches("9 samples in 3 shards", index(data .. "/*.tar " .. data .. "/a.tar"))
    end)
  end)

  it("from stoker pack describes every split that was packed into the folder", function()
    stoker.synthetic.imagefolder(root .. "/photos", { train = 2, val = 1, size = 16 })
    for _, split in ipairs({ "val", "train" }) do
      local output, code = command.run(("pack %s/photos --output %s/packed --split %s"):format(root, root, split))
      assert(code == 0, output)
    end
    local packed = support.read(root .. "/packed/stoker.manifest")
    index(root .. "/packed")
    assert.equal(support.read(root .. "/packed/stoker.manifest"), packed)
  end)

  object_server.describe("on a server", function()
    local server, url

    ---The names that requests have been made for since the last call, with the number of each.
    local function requested()
      local counts = {}
      for _, request in ipairs(server:counts().log) do
        local name = request.target:match("^[^?]*"):match("[^/]*$")
        counts[name] = (counts[name] or 0) + 1
      end
      return counts
    end

    before_each(function()
      support.shell_in(data, "touch -d 2020-01-01 *")
      server = object_server.start(root)
      server:set({ log = true })
      url = server.url .. "/bucket/data"
    end)

    after_each(function()
      server:stop()
    end)

    it("opens a folder, a pattern or a prefix without asking for any shard", function()
      index()
      for _, source in ipairs({ url, url .. "/", url .. "/{a,b,c}.tar", url .. "?token=1", "s3://bucket/data" }) do
        server:counts()
        assert.equal(9, tar.open(source).count)
        local counts = requested()
        assert.is_nil(counts["a.tar"] or counts["b.tar"] or counts["c.tar"])
        assert.same(contents(data), contents(source))
        assert.same(texts({ options = { root = data } }), texts({ options = { root = source } }))
      end
    end)

    it("is the same whether it was made from there or from the disk", function()
      index()
      local expected = support.read(manifest)
      os.remove(manifest)
      for _, source in ipairs({ "s3://bucket/data", support.quote(url .. "/{a,b,c}.tar") }) do
        index(("%s --output %s/made"):format(source, root))
        assert.equal(expected, support.read(root .. "/made"))
        assert.matches("give %-%-output a local path", (command.run("index " .. source)))
      end
      assert.equal(9, tar.open(url, { manifest = root .. "/made" }).count)
      expect.error("no stoker.manifest to list a web server's folder", tar.open, url)
    end)

    it("stops a run if it is stale", function()
      index()
      write_shard(data .. "/b.tar", numbered("x", 3))
      expect.error("has changed since the manifest", texts, { options = { root = url }, on_error = "skip" })
    end)

    it("stops a run if a shard is cut off, even before its first sample", function()
      index()
      local whole = support.read(data .. "/b.tar")
      for _, length in ipairs({ 700, 100, 0 }) do
        support.write(data .. "/b.tar", whole:sub(1, length))
        for _, source in ipairs({ data, url, "s3://bucket/data" }) do
          expect.error("has changed since the manifest", tar.read, tar.open(source), 6, "txt")
          expect.error("has changed since the manifest", texts, { options = { root = source }, on_error = "skip" })
        end
      end
    end)

    it("is fetched in parts if it is large, and each part once for all ranks", function()
      write_shard(data .. "/large.tar", numbered(("k"):rep(80), 20000))
      index()
      support.shell_in(data, "touch -d 2020-01-01 *")
      local function bytes_to_look_up()
        server:counts()
        local opened = tar.open(url, { index_cache = root .. "/cache" })
        for i = 1000, 20000, 4000 do
          assert.equal(("k"):rep(80) .. ("%05d"):format(i), opened.keys[i + 9])
        end
        return server:counts().bytes
      end
      local first, second = bytes_to_look_up(), bytes_to_look_up()
      assert.is_true(first < #support.read(manifest) / 4)
      assert.is_true(second < first - 5 * 32768)
      local mirror = root .. "/cache/" .. stoker.files.list(root .. "/cache")[1]
      support.write(mirror, (support.read(mirror):gsub("kk01000", "kk99999")))
      bytes_to_look_up()
      local settings = { options = { root = url }, world_size = 400, rank = 7 }
      local remote = texts(settings)
      settings.options.root = data
      assert.same(texts(settings), remote)
    end)

    it("lets samples be fetched ahead, with the headers that check them", function()
      write_shard(data .. "/b.tar", numbered("b", 200))
      index()
      server:counts()
      assert.equal(206, #texts({ options = { root = url }, shuffle = false }))
      assert.is_true(requested()["b.tar"] <= 3)
    end)

    it("has its parts fetched once each, on the loader's account", function()
      write_shard(data .. "/large.tar", numbered(("k"):rep(80), 20000))
      index()
      local options, parts = { root = url }, {}
      server:counts()
      local loader = stoker.loader({ dataset = { source = SCRIPT }, options = options, world_size = 200, threads = 2 })
      finally(function()
        loader:close()
      end)
      for _, batch in loader:run() do
        assert.same(batch.key, batch.text)
      end
      local counted, count = loader:stats().network.requests, 0
      for _, request in ipairs(server:counts().log) do
        if request.target:find("manifest$") and request.bytes > 30000 then
          assert.is_nil(parts[request.headers.range])
          parts[request.headers.range], count = true, count + 1
        end
      end
      assert.is_true(count > 30 and counted >= 100 + count)
    end)

    it("and the index of headers make room in the index cache, and hold no signature", function()
      write_shard(data .. "/large.tar", numbered(("k"):rep(80), 12000))
      index()
      support.shell_in(data, "touch -d 2020-01-01 *")
      local program = "require('stoker').tar.open(%q, { index_cache = %q, manifest = %s })"
      for option, kept in pairs({ ["nil"] = "^manifest%-%x+%.v1\n$", ["false"] = "^tar%-%x+%.v2\n$" }) do
        support.shell_in(root, "rm -rf cache && mkdir cache && cd cache && seq 999 > tar-0000000000000001.v2")
        support.shell_in(root, "touch -d 2020-01-01 cache/*")
        local opening = program:format(url .. "/{a,large}.tar?X-Amz-Signature=SECRET", root .. "/cache", option)
        assert.same({ "", 0 }, { support.run(opening, { env = { STOKER_INDEX_CACHE_BYTES = "1e6" } }) })
        local name = support.shell_in(root, "ls -A cache")
        assert.matches(kept, name)
        assert.is_nil(support.read(root .. "/cache/" .. name:sub(1, -2)):find("SECRET"))
      end
    end)

    it("is not needed: headers are read once, and then kept", function()
      local source, options = "s3://bucket/data", { index_cache = root .. "/cache" }
      assert.same(contents(data), contents(source, options))
      server:counts()
      assert.equal(9, tar.open(source, options).count)
      for _, request in ipairs(server:counts().log) do
        assert.is_true(request.bytes <= 1)
      end
      write_shard(data .. "/b.tar", numbered("x", 3))
      assert.same(contents(data), contents(source, options))
    end)

    it("is missed by only one of the ranks that start together", function()
      server:set({ delay = 0.2 })
      local rank =
        "package.path, package.cpath = %q, %q; io.write(require('stoker').tar.open(%q, { index_cache = %q }).count)"
      support.write(
        root .. "/rank.lua",
        rank:format(package.path, package.cpath, url .. "/{a,b,c}.tar", root .. "/cache")
      )
      assert.equal("9999", support.shell_in(root, "for i in 1 2 3 4; do luajit rank.lua & done; wait"))
      local bytes = server:counts().bytes
      assert.equal(3, math.floor(bytes / #support.read(data .. "/a.tar")))
    end)

    it("is missed with a line of progress only where that is asked for", function()
      server:set({ delay = 0.6 })
      local program = "require('stoker').tar.open(%q, { index_cache = false, manifest = false, progress = %s })"
      local source = url .. "/{a,b,c}.tar"
      assert.same({ "", 0 }, { support.run(program:format(source, "nil")) })
      assert.matches("^stoker: indexing shards: %d of 3\n$", (support.run(program:format(source, "true"))))
    end)
  end)
end)
