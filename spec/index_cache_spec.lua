local archives = require("spec.support.archives")
local stoker = require("stoker")
local support = require("spec.support.files")

describe("the index cache", function()
  local root, data, cache

  local function shell(command)
    return support.shell_in(root, command)
  end

  -- A listing is stored only once its source's clock has surely moved on.
  local function settle()
    shell(shell("stat -c %z data"):find("%.000000000") and "sleep 2.2" or "sleep 0.12")
  end

  local function scan(folder)
    return stoker.folders.scan(data, { index_cache = folder == nil and cache or folder }):totable()
  end

  local function cache_file()
    local names = stoker.files.list(cache)
    assert.equal(1, #names)
    return cache .. "/" .. names[1]
  end

  ---Rewrites the stored listings, with the checksum that gzip computes.
  local function plant(old, new)
    local bytes = support.read(cache_file())
    local body = bytes:sub(25):gsub(old, new)
    support.write(root .. "/body", body)
    support.write(cache_file(), bytes:sub(1, 16) .. shell("gzip -c body"):sub(-8, -5) .. "\0\0\0\0" .. body)
  end

  before_each(function()
    root = support.temporary_folder()
    data, cache = root .. "/data", root .. "/caches/stoker"
    shell("mkdir -p data/a data/b/c && touch data/b/c/deep.jpg && cd data/a && touch $(seq -f %020g.jpg 200)")
  end)

  after_each(function()
    shell("chmod -R u+w .")
    support.remove(root)
  end)

  it("serves unchanged folders, lists changed ones again, and writes nothing in the dataset", function()
    shell("chmod -R a-w data")
    settle()
    local before = shell("ls -AR data")
    assert.same(scan(false), scan())
    assert.equal(before, shell("ls -AR data"))
    local written = shell("ls -i caches/stoker")
    plant("deep", "fake")
    assert.equal(data .. "/b/c/fake.jpg", scan()[201])
    assert.equal(written, shell("ls -i caches/stoker"))
    shell("chmod u+w data/a && rm data/a/*1.jpg")
    assert.equal(data .. "/b/c/fake.jpg", scan()[181])
    shell("cp -a data/b/c was && chmod u+w data/b/c && mv data/b/c/deep.jpg data/b/c/weep.jpg && touch -r was data/b/c")
    assert.same(scan(false), scan())
  end)

  it("does not store a folder that changed within the last tick of its clock", function()
    settle()
    for _ = 1, 20 do -- Again if this machine is so busy that the tick may have passed.
      local started = require("stoker.internal.base.runtime").stk_now()
      support.remove(cache)
      stoker.files.write(data .. "/b/c/young.jpg", "")
      scan()
      if require("stoker.internal.base.runtime").stk_now() - started < 8e7 then
        local stored = support.read(cache_file())
        assert.matches("200%.jpg", stored)
        assert.is_nil(stored:find("young"))
        return
      end
    end
    pending("the machine is too busy")
  end)

  it("notices a link whose target comes and goes", function()
    shell("ln -s ../../mount data/b/link.jpg")
    settle()
    assert.equal(data .. "/b/link.jpg", scan()[201])
    shell("mkdir mount && touch mount/new.jpg")
    assert.equal(data .. "/b/link.jpg/new.jpg", scan()[202])
    shell("rm -r mount")
    assert.same(scan(false), scan())
  end)

  it("replaces a cache that is damaged or of another version", function()
    settle()
    local expected = scan()
    local whole = support.read(cache_file())
    local other_version = whole:sub(1, 8) .. "\2" .. whole:sub(10)
    for _, damaged in ipairs({ "", whole:sub(1, 3000), whole:gsub("deep", "fake"), whole .. "x", other_version }) do
      support.write(cache_file(), damaged)
      assert.same(expected, scan())
      assert.equal(whole, support.read(cache_file()))
    end
  end)

  it("goes on without a cache that cannot be written", function()
    settle()
    assert.equal(201, #scan(support.write(root .. "/file", "") .. "/cache"))
  end)

  describe("under its budget", function()
    local function scan_with(budget)
      local program = ("require('stoker').folders.scan(%q, { index_cache = %q })"):format(data, cache)
      return support.run(program, { env = { STOKER_INDEX_CACHE_BYTES = budget } })
    end

    local function plant_file(name, year)
      shell(("cd caches/stoker && head -c 100000 /dev/zero > %s && touch -d %d-01-01 %s"):format(name, year, name))
    end

    it("loses the files that have gone unused longest, and only its own", function()
      settle()
      shell("mkdir -p caches/stoker")
      local kept = { "folders-0000000000000003.v1", "notes.txt", "tar-old.v1" }
      plant_file(".stoker-12-0a", 2001)
      plant_file("folders-0000000000000001.v1", 2002)
      plant_file("tar-0000000000000002.v1", 2003)
      plant_file(kept[1], 2004)
      plant_file(kept[2], 2000)
      plant_file(kept[3], 2000)
      assert.same({ "", 0 }, { scan_with("2e5") })
      assert.equal("4\n", (shell("ls -A caches/stoker | wc -l")))
      shell("cd caches/stoker && ls " .. table.concat(kept, " "))
    end)

    it("counts reading as use, and keeps what the process needs whatever the budget", function()
      settle()
      scan_with("0")
      shell("sleep 0.02; cat " .. cache_file()) -- Most systems note only the first read of a day.
      local before = shell("stat -c %x " .. cache_file())
      shell("sleep 0.02")
      scan_with("0")
      assert.is_true(shell("stat -c %x " .. cache_file()) > before)
    end)

    it("refuses one that is no number of bytes", function()
      for _, budget in ipairs({ "4GB", "-1", "nan" }) do
        assert.matches("STOKER_INDEX_CACHE_BYTES.*a number of bytes", (scan_with(budget)))
      end
    end)
  end)

  it("lies where the environment says", function()
    settle()
    local function folders_written(env)
      env.HOME = root .. "/caches/home"
      assert.same({ "", 0 }, { support.run(("require('stoker').folders.scan(%q)"):format(data), { env = env }) })
      return shell("mkdir -p caches && find caches -type f -printf %h && rm -r caches")
    end
    local xdg = root .. "/caches/xdg"
    assert.equal("caches/home/.cache/stoker", folders_written({ STOKER_INDEX_CACHE = "", XDG_CACHE_HOME = "" }))
    assert.equal("caches/xdg/stoker", folders_written({ STOKER_INDEX_CACHE = "", XDG_CACHE_HOME = xdg }))
    assert.equal("caches/stoker", folders_written({ STOKER_INDEX_CACHE = cache, XDG_CACHE_HOME = xdg }))
    assert.equal("", folders_written({ STOKER_INDEX_CACHE = "off", XDG_CACHE_HOME = xdg }))
  end)

  it("is safe when ranks start together", function()
    settle()
    local rank = ("io.write(#require('stoker').folders.scan(%q, { index_cache = %q }), ' ')"):format(data, cache)
    support.write(
      root .. "/rank.lua",
      ("package.path, package.cpath = %q, %q; %s"):format(package.path, package.cpath, rank)
    )
    assert.same(
      { ("201 "):rep(8), 0 },
      { support.shell(("for i in $(seq 8); do luajit %s/rank.lua & done; wait"):format(root)) }
    )
    assert.matches("^folders%-%x+%.v1\n$", shell("ls -A caches/stoker"))
    plant("deep", "fake")
    assert.equal(data .. "/b/c/fake.jpg", scan()[201])
  end)

  describe("of archives", function()
    local function last_sample()
      local index = stoker.tar.open(data, { index_cache = cache })
      return index.keys[51] .. " " .. stoker.tar.read(index, 51, "txt")
    end

    before_each(function()
      local members = {}
      for i = 1, 50 do
        members[i] = { ("%080d.txt"):format(i), "" }
      end
      archives.make(data .. "/0.tar", members)
      archives.make(data .. "/1.tar", { { "real.txt", "one" } })
      settle()
    end)

    it("is left alone while they are unchanged, and a replaced one is read again", function()
      assert.equal("real one", last_sample())
      local written = shell("ls -i caches/stoker")
      assert.matches(" tar%-%x+%.v2\n$", written)
      assert.equal("real one", last_sample())
      assert.equal(written, shell("ls -i caches/stoker"))
      archives.make(data .. "/1.tar", { { "next.txt", "two" } })
      assert.equal("next two", last_sample())
    end)

    it("is replaced if it is damaged anywhere", function()
      last_sample()
      local whole = support.read(cache_file())
      for _, damaged in ipairs({ "", whole:sub(1, 3000), whole:gsub("real", "fake", 1), whole .. "x" }) do
        support.write(cache_file(), damaged)
        assert.equal("real one", last_sample())
        assert.equal(whole, support.read(cache_file()))
      end
    end)

    it("is read in the form that release 0.1.0 wrote", function()
      last_sample()
      local old_file = cache_file():gsub("2$", "1")
      os.remove(cache_file())
      local path = shell("realpath data/1.tar"):sub(1, -2)
      local program = [[
import os, struct, sys, zlib
status, listing = os.stat(sys.argv[1]), b"512 3 fake.txt\0"
body = struct.pack("<6Q", 1, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, len(listing))
body += sys.argv[1].encode() + b"\0" + listing
open(sys.argv[2], "wb").write(b"STKINDEX" + struct.pack("<2Q", 1, zlib.crc32(body)) + body)]]
      shell(("python3 -c %s %s %s"):format(support.quote(program), path, old_file))
      assert.equal("fake one", last_sample())
    end)
  end)
end)
