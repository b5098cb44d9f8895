local fetching = require("spec.support.fetching")
local files = require("spec.support.files")
local loading = require("spec.support.loading")
local object_server = require("spec.support.object_server")
local stoker = require("stoker")

object_server.describe("fetching ahead", function()
  local root, server, objects, shards, shard_bytes

  setup(function()
    root = files.temporary_folder()
    server = object_server.start(root)
    objects = fetching.objects(root .. "/objects", server.url .. "/objects", 160, 4000)
    shards, shard_bytes = fetching.shards(root .. "/shards", server.url .. "/shards", 16, 24, 16000)
  end)

  teardown(function()
    server:stop()
    loading.clean_up()
  end)

  before_each(function()
    server:set({ delay = 0, faults = {}, log = true, reset = true })
  end)

  -- What the server did between the making of a loader and the end of its first epoch.
  local function traffic(options, given)
    local loader = stoker.loader(fetching.settings(options, given))
    server:counts()
    local numbers = fetching.epoch(loader)
    loader:close()
    return server:counts(), numbers, loader:stats()
  end

  local function requests()
    return server:set({}).requests
  end

  it("asks for what is coming while the workers still wait for the first sample", function()
    server:set({ faults = { { match = "/objects/1.bin", action = "stall" } } })
    local loader = stoker.loader(fetching.settings(objects, { shuffle = false, threads = 1 }))
    loader:run()
    fetching.await(function()
      return requests() >= 160
    end)
    loader:close()
    assert.equal(160, requests())
  end)

  it("fetches each single object once, over kept connections, and gives the local order", function()
    local expected = fetching.run({ root = root .. "/objects", count = 160, size = 4000 })
    for _, threads in ipairs({ 0, 2 }) do
      local counts, numbers = traffic(objects, { threads = threads, iterations = 20 })
      assert.same(expected, numbers)
      assert.same({ 160, 160 * 4000 }, { counts.requests, counts.bytes })
      assert.is_true(counts.connections <= 130)
    end
  end)

  it("keeps every connection between the bursts of a slow consumer", function()
    local options = fetching.objects(root .. "/bursts", server.url .. "/bursts", 2048, 8)
    local loader = stoker.loader(fetching.settings(options, { threads = 4, batch_size = 256, prefetch = 1 }))
    server:set({ delay = 0.1, log = false })
    for _ in loader:run() do
      files.shell("sleep 0.2")
    end
    loader:close()
    assert.is_true(server:counts().connections <= 256 + 4)
  end)

  it("makes do with few descriptors", function()
    server:set({ delay = 0.02 })
    local cache = { path = files.temporary_folder(), bytes = 1e8 }
    assert.equal("160\n", fetching.spawn(objects, { disk_cache = cache }, files.limit_descriptors(64) .. ";").finish())
    local unindexed = { shards = shards.shards, size = shards.size, index_cache = false }
    assert.equal(
      "384\n",
      fetching.spawn(unindexed, { disk_cache = cache }, files.limit_descriptors(64) .. ";").finish()
    )
  end)

  it("asks once for all the members of a sample", function()
    local counts = traffic(shards, { rank = 1, world_size = 8, iterations = 6 })
    assert.is_true(counts.requests <= 48 and counts.requests > 24)
    assert.is_true(counts.bytes < 48 * 18000)
  end)

  it("asks for neighbours together", function()
    local counts, numbers = traffic(shards, { shuffle = false, iterations = 48 })
    assert.equal(384, #numbers)
    assert.equal(16, counts.requests)
  end)

  it("reads each shard of a window once, and of a shared one only the rank's part", function()
    for _, ranks in ipairs({ 1, 3, 4 }) do
      local bytes, asked, samples = 0, 0, 0
      for rank = 0, ranks - 1 do
        local counts, numbers = traffic(shards, { shuffle_window = 2, rank = rank, world_size = ranks })
        bytes, asked, samples = bytes + counts.bytes, asked + counts.requests, samples + #numbers
      end
      assert.equal(384, samples)
      assert.is_true(bytes <= shard_bytes)
      assert.is_true(asked <= 16 + 2 * ranks, asked)
    end
  end)

  it("reads whole shards after a resume, and none that is finished", function()
    local loader = stoker.loader(fetching.settings(shards, { shuffle_window = 2 }))
    local whole, next_batch = fetching.epoch(loader), loader:run({ epoch = 1 })
    for _ = 1, 26 do
      next_batch()
    end
    local state = loader:state()
    loader:close()
    local counts, numbers = traffic(shards, { shuffle_window = 2, resume = state })
    assert.same({ unpack(whole, 209) }, numbers)
    assert.equal(8, counts.requests)
  end)

  it("resumes from a bucket on another number of ranks, as from a folder", function()
    local function in_folder(folder)
      return { shards = folder .. "/shards", size = shards.size, index_cache = false }
    end
    for _, window in ipairs({ 2, 0 }) do
      local function settings(rank, ranks, resume)
        return { shuffle_window = window > 0 and window or nil, rank = rank, world_size = ranks, resume = resume }
      end
      local seen, state = {}, nil
      for rank = 0, 1 do
        local loader = stoker.loader(fetching.settings(in_folder("s3:/"), settings(rank, 2)))
        local next_batch = loader:run()
        for _ = 1, 6 do
          for _, number in ipairs(select(2, next_batch()).i:totable()) do
            seen[#seen + 1] = number
          end
        end
        state = loader:state()
        loader:close()
      end
      for rank = 0, 2 do
        local numbers = fetching.run(in_folder("s3:/"), settings(rank, 3, state))
        assert.same(fetching.run(in_folder(root), settings(rank, 3, state)), numbers)
        table.move(numbers, 1, #numbers, #seen + 1, seen)
      end
      table.sort(seen)
      for number = 1, 385 do
        assert.equal(number <= 384 and number or nil, seen[number])
      end
    end
  end)

  it("keeps to fetch_bytes by reading sample by sample, and still fetches nothing twice", function()
    local given = { shuffle_window = 8, fetch_bytes = 1e6, batch_size = 4, prefetch = 2 }
    local counts, numbers, stats = traffic(shards, given)
    assert.equal(384, #numbers)
    assert.is_true(counts.bytes <= shard_bytes)
    assert.is_true(stats.network.peak_bytes <= 1e6 + 12 * 17000, stats.network.peak_bytes)
  end)

  it("does not keep the first batch waiting for a large window #unsanitized", function()
    local large, bytes = fetching.shards(root .. "/large", server.url .. "/large", 2, 300, 128000)
    local counts = traffic(large, { shuffle_window = 2, batch_size = 4 })
    local small = 0
    for _, request in ipairs(counts.log) do
      small = small + (request.bytes == 128000 + 512 + 3 and 1 or 0)
    end
    assert.is_true(small >= 1 and counts.requests <= 10 + 2 * 4, counts.requests)
    assert.is_true(counts.bytes <= bytes)
  end)

  it("goes on into the next epoch", function()
    local many = fetching.objects(root .. "/many", server.url .. "/many", 1280, 8)
    local loader = stoker.loader(fetching.settings(many, { shuffle = false, threads = 1 }))
    fetching.epoch(loader)
    fetching.await(function()
      return requests() >= 1280 + 80
    end)
    loader:run()()
    local stats = loader:stats()
    loader:close()
    assert.is_true(stats.network.requests >= 1280 + 8)
  end)

  it("follows a run that is begun in the middle of another", function()
    local loader = stoker.loader(fetching.settings(shards, { shuffle_window = 2 }))
    for _ = 1, 3 do
      loader:run()()
    end
    server:counts()
    assert.equal(384, #fetching.epoch(loader))
    loader:close()
    assert.is_true(requests() <= 32)
  end)

  it("brings an object that is larger than its first request", function()
    local large = fetching.objects(root .. "/three", server.url .. "/three", 3, 3e6)
    local counts = traffic(large, { fetch_bytes = 2e7, iterations = 1, batch_size = 3 })
    assert.same({ 6, 9e6 }, { counts.requests, counts.bytes })
  end)

  it("changes no outcome by failing", function()
    for _, status in ipairs({ 403, 404 }) do
      server:set({ faults = { { match = "/objects/77.bin", status = status, times = 1 } } })
      assert.equal(160, #fetching.run(objects))
    end
    server:set({ faults = { { match = "/objects/77.bin", status = 404 } } })
    assert.equal(159, #fetching.run(objects, { on_error = "skip" }))
    server:set({ faults = { { match = "/objects/77.bin", status = 403 } } })
    assert.error_matches(function()
      fetching.run(objects, { on_error = "skip" })
    end, "sample 77.*403")
  end)

  it("keeps the cause of a shard's fault, and passes over only a 404", function()
    for _, disk_cache in ipairs({ false, { path = files.temporary_folder(), bytes = 1e8 } }) do
      for _, status in ipairs({ 403, 404 }) do
        server:set({ faults = {} })
        local given = { on_error = "skip", disk_cache = disk_cache or nil, threads = 0 }
        local loader = stoker.loader(fetching.settings(shards, given))
        server:set({ faults = { { match = "/003.tar", status = status } } })
        local _, result = pcall(fetching.epoch, loader)
        loader:close()
        if status == 404 then
          assert.equal(384 - 24, #result)
        else
          assert.matches("003.tar: access is denied", result)
        end
      end
    end
  end)

  it("changes no batch of shards when requests fail and are cut short", function()
    local faults = { { action = "cut", every = 3 }, { status = 503, every = 5 }, { action = "reset", every = 7 } }
    for _, given in ipairs({ {}, { shuffle_window = 2 } }) do
      server:set({ faults = {} })
      local expected = fetching.run(shards, given)
      server:set({ faults = faults })
      assert.same(expected, (fetching.run(shards, given)))
      given.disk_cache = { path = files.temporary_folder(), bytes = 1e8 }
      assert.same(expected, (fetching.run(shards, given)))
    end
  end)

  it("takes single objects from a server that ignores Range", function()
    for _, action in ipairs({ "ignore_range", "chunked" }) do
      server:set({ faults = { { match = "/objects/", action = action } } })
      assert.equal(160, traffic(objects, { iterations = 20 }).requests)
    end
  end)

  it("does not fetch the pictures that cache_bytes holds", function()
    stoker.files.make_folder(root .. "/pictures/a")
    for i = 1, 20 do
      stoker.synthetic.texture(16, 16, i):save(("%s/pictures/a/%d.png"):format(root, i))
    end
    local loader = stoker.loader({ dataset = "imagefolder", options = { root = "s3://pictures" }, cache_bytes = 1e6 })
    loading.epoch(loader)
    server:counts()
    loading.epoch(loader)
    loading.epoch(loader)
    loader:close()
    assert.equal(0, requests())
  end)

  it("ends its threads when the loader is closed in a stall #unsanitized", function()
    server:set({ faults = { { match = "/objects/", action = "stall" } } })
    local before = loading.status("Threads")
    local loader = stoker.loader(fetching.settings(objects))
    loader:run()
    fetching.await(function()
      return requests() >= 32
    end)
    loader:close()
    fetching.await(function()
      return loading.status("Threads") == before
    end)
  end)

  it("lets Ctrl-C end a program that waits for it", function()
    server:set({ faults = { { match = "/objects/", action = "stall" } } })
    for _, threads in ipairs({ 0, 2 }) do
      server:counts()
      local process = fetching.spawn(objects, { threads = threads })
      fetching.await(function()
        return requests() >= 1
      end)
      files.shell("kill -INT " .. process.pid)
      assert.matches("interrupted", process.finish())
    end
  end)

  describe("in the statistics", function()
    it("counts as the server does", function()
      server:set({ faults = { { match = "/objects/9.bin", status = 503, times = 2 } } })
      local counts, _, stats = traffic(objects, { iterations = 20 })
      local network = stats.network
      assert.same({ counts.requests, counts.bytes }, { network.requests, network.bytes })
      assert.same({ 2, 160, 0 }, { network.retries, network.reads, network.disk_cache_hits })
    end)

    it("says when the network is the limit, also in `stoker bench`", function()
      server:set({ delay = 0.2 })
      local _, stats = fetching.run(objects, { limit = 16 })
      assert.matches("^The network limits the rate", stats.summary)
      local script = files.write(root .. "/script.lua", fetching.settings().dataset.source)
      local command = "bin/stoker bench %s --set root=%s --set count=16 --set size=4000 --disk-cache %s"
      local cache = files.quote(("{path = %q, bytes = 1e6}"):format(root .. "/cache"))
      assert.matches(
        "network: 0.1 MB in 16 requests.*The network",
        (files.shell(command:format(script, objects.root, cache)))
      )
      assert.matches("(%d+) of %1 reads came from the disk", (files.shell(command:format(script, objects.root, cache))))
    end)

    it("has no network for local files", function()
      assert.is_nil(select(2, fetching.run({ root = root .. "/objects", count = 16, size = 4000 })).network)
    end)
  end)
end)
