local as_source = require("spec.support.as_source")
local fetching = require("spec.support.fetching")
local files = require("spec.support.files")
local object_server = require("spec.support.object_server")
local stoker = require("stoker")

object_server.describe("disk_cache", function()
  local COUNT, SIZE = 48, 40000
  local root, server, objects, shards, shard_bytes, cache

  setup(function()
    root = files.temporary_folder()
    server = object_server.start(root)
    objects = fetching.objects(root .. "/objects", server.url .. "/objects", COUNT, SIZE)
    shards, shard_bytes = fetching.shards(root .. "/shards", server.url .. "/shards", 8, 24, 16000)
  end)

  teardown(function()
    server:stop()
  end)

  before_each(function()
    cache = { path = files.temporary_folder() .. "/cache", bytes = 1e8 }
    server:set({ delay = 0, faults = {}, reset = true })
  end)

  -- The bytes that a run downloads, but for the single ones that checking a version may take.
  local function downloaded(options, given, epochs)
    given = given or {}
    given.disk_cache = cache
    server:counts()
    local _, stats = fetching.run(options, given, epochs)
    local counts = server:counts()
    return counts.bytes > counts.requests and counts.bytes - counts.bytes % 100 or 0, stats
  end

  -- The larger of the files' sizes and their blocks.
  local function usage()
    local apparent = tonumber(files.shell("du -sb " .. cache.path):match("(%d+)\t"))
    return math.max(apparent, tonumber(files.shell("du -sB1 " .. cache.path):match("(%d+)\t")))
  end

  local function segments()
    local paths = {}
    for _, name in ipairs(stoker.files.list(cache.path .. "/objects.v1")) do
      paths[#paths + 1] = name:find("%.segment$") and cache.path .. "/objects.v1/" .. name or nil
    end
    return paths
  end

  it("serves later epochs and runs of single objects", function()
    for _, threads in ipairs({ 2, 0 }) do
      files.remove(cache.path)
      assert.equal(COUNT * SIZE, (downloaded(objects, { threads = threads }, 3)))
      local bytes, stats = downloaded(objects, { threads = threads })
      assert.equal(0, bytes)
      assert.equal(stats.network.reads, stats.network.disk_cache_hits)
    end
  end)

  it("serves shards, whichever way they were read before", function()
    local ways = { { shuffle_window = 2 }, { shuffle = false }, {}, { fetch_bytes = 0, threads = 0 } }
    for _, first in ipairs(ways) do
      files.remove(cache.path)
      local bytes = downloaded(shards, first, 2)
      assert.is_true(bytes <= shard_bytes, bytes .. " of " .. shard_bytes)
      for _, second in ipairs(ways) do
        assert.equal(0, (downloaded(shards, second)))
      end
    end
  end)

  it("holds a window in place of memory", function()
    fetching.run(shards)
    local loader = stoker.loader(fetching.settings(shards, { shuffle_window = 8, disk_cache = cache }))
    fetching.epoch(loader)
    loader:close()
    assert.equal(0, loader:stats().network.peak_bytes)
  end)

  it("serves reads that no will_read names, of any range, across segments", function()
    local text = {}
    for i = 1, 1.2e6 do
      text[i] = ("%07d\n"):format(i)
    end
    files.write(root .. "/long.txt", table.concat(text))
    local source = [[
      local stoker, D = require("stoker"), {}
      function D:init(options)
        local count = 0
        for number, line in stoker.lists.lines(options.url) do count = count + (tonumber(line) == number and 1 or 0) end
        assert(count == 1.2e6 and #stoker.files.read(options.url) == 9.6e6)
      end
      function D:size() return 1 end
      function D:get(i) return { i = i } end
      return D]]
    local options = { url = server.url .. "/long.txt" }
    assert.equal(9.6e6, (downloaded(options, { dataset = { source = source } })))
    assert.equal(0, (downloaded(options, { dataset = { source = source } })))
  end)

  it("downloads once for processes that ask at the same moment", function()
    for _, case in ipairs({ { objects, COUNT * SIZE, COUNT }, { shards, shard_bytes, 192 } }) do
      server:set({ delay = 0.1, reset = true })
      local processes = {}
      for i = 1, 4 do
        processes[i] = fetching.spawn(case[1], { disk_cache = cache, seed = i })
      end
      for _, process in ipairs(processes) do
        assert.equal(case[3] .. "\n", process.finish())
      end
      local counts = server:counts()
      assert.is_true(counts.bytes <= case[2] + counts.requests, counts.bytes)
    end
  end)

  it("keeps a steady part of a set that is larger than the budget", function()
    cache.bytes = 1e6
    local loader = stoker.loader(fetching.settings(objects, { disk_cache = cache }))
    fetching.epoch(loader)
    local kept = segments()
    fetching.epoch(loader)
    fetching.epoch(loader)
    loader:close()
    assert.same(kept, segments())
    assert.is_true(usage() <= 1e6 and #kept >= 20)
  end)

  it("holds to the budget at every moment that processes compete for it", function()
    cache.bytes = 5e5
    server:set({ delay = 0.05 })
    local processes = {}
    for i = 1, 3 do
      processes[i] = fetching.spawn(objects, { disk_cache = cache, seed = i })
    end
    for _, process in ipairs(processes) do
      assert.equal(COUNT .. "\n", process.finish())
      assert.is_true(usage() <= 5e5)
    end
  end)

  it("passes by an object that is larger than the budget, and evicts nothing for it", function()
    cache.bytes = 3e6
    downloaded(objects)
    assert.equal(4e6, (downloaded(fetching.objects(root .. "/big", server.url .. "/big", 1, 4e6), { iterations = 1 })))
    assert.equal(COUNT, #segments())
  end)

  it("makes way for another dataset, shrinks to a smaller budget, and leaves others' files alone", function()
    cache.bytes = 3.7e6
    downloaded(objects)
    local strangers = { "/notes.txt", "/objects.v1/notes.txt", "/objects.v1/1.segment" }
    for _, name in ipairs(strangers) do
      files.write(cache.path .. name, "mine")
    end
    files.shell("find " .. cache.path .. " -type f -exec touch -d 2020-01-01 {} +")
    downloaded(shards)
    assert.equal(0, (downloaded(shards)))
    files.shell("find " .. cache.path .. " -type f -exec touch -d 2020-01-01 {} +")
    cache.bytes = 0
    downloaded(objects, { limit = 1 })
    assert.same({ cache.path .. strangers[3] }, segments())
    for _, name in ipairs(strangers) do
      assert.equal("mine", files.read(cache.path .. name))
    end
  end)

  it("leaves no lock and loses no room when a process is killed in a download", function()
    cache.bytes = 12288 + COUNT * 45500
    server:set({ faults = { { match = "/objects/", after = 10, action = "stall_body" } } })
    local victim = fetching.spawn(objects, { disk_cache = cache })
    fetching.await(function()
      return server:set({}).requests >= 40
    end)
    server:set({ faults = {} })
    local survivor = fetching.spawn(objects, { disk_cache = cache })
    files.shell("kill -KILL " .. victim.pid)
    assert.equal("", victim.finish())
    assert.equal(COUNT .. "\n", survivor.finish())
    assert.equal(0, (downloaded(objects)))
    assert.is_true(usage() <= cache.bytes)
  end)

  it("counts again after a process was killed while it changed the folder", function()
    cache.bytes = 12288 + COUNT * 45500
    downloaded(objects)
    for _, ledger in ipairs({ ("\255"):rep(8) .. ("\0"):rep(8), "", "damaged, not empty" }) do
      os.remove(segments()[1])
      files.write(cache.path .. "/objects.v1/ledger", ledger)
      assert.equal(SIZE, (downloaded(objects, { shuffle = false })))
      assert.equal(COUNT, #segments())
    end
  end)

  it("downloads again what is damaged or cut short", function()
    downloaded(objects)
    local paths = segments()
    local whole = files.read(paths[1])
    files.write(paths[1], whole:sub(1, 20000) .. "?" .. whole:sub(20002))
    files.write(paths[2], files.read(paths[2]):sub(1, 30000))
    files.write(paths[3], files.read(paths[3]):sub(1, 10))
    files.write(paths[4], files.read(paths[4]):sub(1, 400) .. ("\0"):rep(#whole - 400))
    assert.is_true(downloaded(objects) > 2 * SIZE)
    assert.equal(0, (downloaded(objects)))
  end)

  it("never serves an earlier version", function()
    local url = server.url .. "/changing"
    downloaded(fetching.objects(root .. "/changing", url, 8, 800))
    assert.equal(6400, (downloaded(fetching.objects(root .. "/changing", url, 8, 800, "b"))))
    assert.equal(8, #segments())
    server:set({ faults = { { match = "/changing", headers = { ETag = false, ["Last-Modified"] = false } } } })
    for _, edition in ipairs({ "c", "d" }) do
      assert.equal(6400, (downloaded(fetching.objects(root .. "/changing", url, 8, 800, edition), {}, 3)))
    end
  end)

  it("holds no secret, and knows an object under a new signature", function()
    local function signed(signature)
      local query = "?X-Amz-Credential=SECRET&X-Amz-Signature=SECRET" .. signature
      return { root = objects.root, count = 8, size = SIZE, query = query }
    end
    downloaded(signed(1))
    assert.equal(0, (downloaded(signed(2))))
    assert.equal("", (files.shell(("grep -rl SECRET %s; find %s -name '*SECRET*'"):format(cache.path, cache.path))))
  end)

  it("tells apart objects that differ only in a token", function()
    downloaded({ root = objects.root, count = 8, size = SIZE, query = "?token=one" })
    assert.equal(8 * SIZE, (downloaded({ root = objects.root, count = 8, size = SIZE, query = "?token=two" })))
  end)

  it("tells apart two endpoints' buckets of one name, while both are in use", function()
    local folder = files.temporary_folder()
    local other = object_server.start(folder)
    finally(function()
      object_server.isolate(server.url)
      other:stop()
    end)
    local theirs = fetching.objects(folder .. "/objects", "s3://objects", 8, SIZE, "b")
    local loader = stoker.loader(fetching.settings(theirs, { disk_cache = cache, threads = 0 }))
    local process = fetching.spawn(
      { root = "s3://objects", count = 8, size = SIZE },
      { disk_cache = cache },
      "AWS_ENDPOINT_URL=" .. server.url
    )
    assert.equal("8\n", process.finish())
    assert.equal(8, #fetching.epoch(loader))
    loader:close()
  end)

  it("goes on when its files cannot be written", function()
    local process = fetching.spawn(objects, { disk_cache = cache }, "trap '' XFSZ; ulimit -f 8;")
    assert.equal(COUNT .. "\n", process.finish())
    assert.same({}, segments())
  end)

  it("goes on, and says so, when the disk is full", function()
    stoker.files.make_folder(cache.path)
    -- The small disk lasts only as long as the process that sees it.
    local on_small_disk = ("unshare --map-root-user --mount sh -c %s %s "):format(
      files.quote('mount -t tmpfs -o size=300k none "$0" && exec "$@"'),
      files.quote(cache.path)
    )
    if select(2, files.shell(on_small_disk .. "true")) ~= 0 then
      return pending("needs a mount namespace")
    end
    local program = [[for _ = 1, 2 do
      local numbers, stats = require("spec.support.fetching").run(%s, %s, 2)
      print(#numbers, stats.network.disk_cache_error)
    end]]
    program = program:format(as_source(objects), as_source({ disk_cache = cache }))
    local output = files.shell(on_small_disk .. "luajit -e " .. files.quote(program))
    assert.equal((COUNT .. "\tNo space left on device\n"):rep(2), output)
  end)

  it("goes on when its folder is deleted", function()
    local loader = stoker.loader(fetching.settings(objects, { disk_cache = cache }))
    fetching.epoch(loader)
    files.remove(cache.path)
    assert.equal(COUNT, #fetching.epoch(loader))
    loader:close()
  end)

  it("refuses wrong settings by name", function()
    for message, given in pairs({
      ['disk_cache: the option "bytes" is required'] = { path = root },
      ['disk_cache: the option "path" is required'] = { bytes = 1 },
      ['unknown option "size"'] = { path = root, bytes = 1, size = 1 },
      ["disk_cache: bytes"] = { path = root, bytes = -1 },
      ["disk_cache: path must be a local folder"] = { path = "s3://bucket", bytes = 1 },
      ["1.bin: cannot keep a cache here: "] = { path = root .. "/objects/1.bin", bytes = 1 },
    }) do
      assert.error_matches(function()
        stoker.loader(fetching.settings(objects, { disk_cache = given }))
      end, message, nil, true)
    end
  end)
end)
