local files = require("spec.support.files")
local loading = require("spec.support.loading")
local stoker = require("stoker")

local INDEX = "function D:get(i) return { index = i } end"

local RANDOM = [[
  local at_top = math.random()
  function D:init() self.at_init = math.random() end
  function D:size() return 50 end
  function D:get(i)
    local noise = stoker.tensor.zeros("float32", 3)
    noise[2] = stoker.random.normal()
    return { index = i, lua = math.random(1000), noise = noise, fixed = { at_top, self.at_init } }
  end
  function D:preprocess()
    local at_preprocess = math.random()
    return function(sample)
      sample.later = math.random(5, 9) + at_preprocess
      return sample
    end
  end]]

describe("a loader", function()
  after_each(loading.clean_up)

  it("delivers batches in order, with what describes them", function()
    local loader, seen = loading.loader(INDEX, { batch_size = 4 }), {}
    assert.equal(10, loader:size())
    assert.equal(3, loader:batches())
    for n, batch, info in loader:run() do
      seen[n] = batch.index:totable()
      assert.same(seen[n], info.indices)
      assert.equal(1, info.epoch)
      assert.same({}, info.errors)
    end
    assert.same({ { 1, 2, 3, 4 }, { 5, 6, 7, 8 }, { 9, 10 } }, seen)
  end)

  it("shuffles as PyTorch does, and obeys limit and drop_last", function()
    local loader = loading.loader(INDEX, { batch_size = 10, shuffle = true })
    assert.same({ { index = { 5, 2, 8, 6, 4, 10, 1, 9, 7, 3 } } }, (loading.epoch(loader)))
    assert.same({ { index = { 6, 7, 2, 3, 1, 9, 10, 4, 8, 5 } } }, (loading.epoch(loader)))
    loader = loading.loader(INDEX, { batch_size = 2, limit = 5, drop_last = true })
    assert.same({ { index = { 1, 2 } }, { index = { 3, 4 } } }, (loading.epoch(loader)))
  end)

  it("runs an empty dataset", function()
    local loader = loading.loader(INDEX .. " function D:size() return 0 end")
    assert.same({}, (loading.epoch(loader)))
    assert.same({}, (loading.epoch(loader)))
  end)

  it("gives the same batches on 0, 1, 2 and 7 threads, and others in the next epoch", function()
    local function two_epochs(threads, prefetch)
      local loader = loading.loader(RANDOM, { batch_size = 8, seed = 3, threads = threads, prefetch = prefetch })
      return { loading.epoch(loader), (loading.epoch(loader)) }
    end
    local expected = two_epochs(0)
    assert.same(expected, two_epochs(1, 1))
    assert.same(expected, two_epochs(2))
    assert.same(expected, two_epochs(7, 20))
    assert.same(expected[1][1].index, expected[2][1].index)
    assert.are_not.same(expected[1][1].lua, expected[2][1].lua)
    assert.are_not.equal(expected[1][1].lua[1], expected[1][1].lua[2])
  end)

  it("gives the same batches once its loops are compiled", function()
    local script = [[
      D.fields = { ragged = { collate = "pad" }, list = { collate = "list" } }
      function D:size() return 6000 end
      function D:get(i)
        if math.random() < 0.02 then stoker.bad_data("file", "broken") end
        local ragged = stoker.tensor.zeros("int16", math.random(4)) + i
        return { ragged = ragged, nested = { name = "n" .. i, math.random() }, list = { i, i % 3 == 0 or ragged } }
      end]]
    local function epoch(threads)
      return { loading.epoch(loading.loader(script, { batch_size = 50, threads = threads, on_error = "substitute" })) }
    end
    assert.same(epoch(0), epoch(2))
  end)

  it("keys a sample's stream by seed and position, whatever the batch size or rank", function()
    local whole = loading.first(RANDOM, { batch_size = 4 }).lua
    local odd = loading.first(RANDOM, { batch_size = 2, rank = 1, world_size = 2 }).lua
    assert.same({ whole[2], whole[4] }, odd:totable())
    assert.are_not.same(whole:totable(), loading.first(RANDOM, { batch_size = 4, seed = 1 }).lua:totable())
  end)

  it("keeps math.random's ranges, and forgets math.randomseed after the sample", function()
    local batch = loading.first(
      [[function D:size() return 200 end
        function D:get()
          local sample = { die = math.random(3), range = math.random(-1, 0) }
          math.randomseed(7)
          sample.seeded = math.random()
          return sample
        end]],
      { batch_size = 200 }
    )
    assert.same({ 1, 3, -1, 0 }, { batch.die:min(), batch.die:max(), batch.range:min(), batch.range:max() })
    assert.equal(batch.seeded:min(), batch.seeded:max())
  end)

  it("leaves the caller's random numbers alone", function()
    local function draws(meanwhile)
      math.randomseed(5)
      stoker.random.seed(5)
      meanwhile()
      return { math.random(), stoker.random.uniform(), math.random, os.exit }
    end
    assert.same(
      draws(function() end),
      draws(function()
        loading.epoch(loading.loader(RANDOM, { threads = 0 }))
        loading.failure("function D:get() math.random() error('stop') end", { threads = 0 })
      end)
    )
  end)

  it("tells the script the epoch and the multi-scale size", function()
    local loader = loading.loader(
      "function D:get(_, ctx) return { epoch = ctx.epoch, size = ctx.size } end",
      { batch_size = 5, multiscale = { first = 416, sizes = { 320 }, step = 1 } }
    )
    local batches, infos = loading.epoch(loader, { epoch = 4 })
    assert.same(
      { 4, 416, 4, 320 },
      { batches[1].epoch[1], batches[1].size[5], batches[2].epoch[5], batches[2].size[1] }
    )
    assert.same({ 416, 320 }, { infos[1].size, infos[2].size })
  end)

  it("gives a full, correct epoch after a break, and ends the earlier iterator", function()
    local settings = { batch_size = 4, shuffle = true }
    local reference, loader = loading.loader(RANDOM, settings), loading.loader(RANDOM, settings)
    for epoch, taken in ipairs({ 1, 12, 0 }) do
      local earlier = loader:run({ epoch = 10 * epoch })
      for _ = 1, taken do
        earlier()
      end
      assert.same((loading.epoch(reference, { epoch = 10 * epoch + 1 })), (loading.epoch(loader)))
      assert.is_nil(earlier())
    end
  end)

  it("keeps working across the end of an epoch, but no further than prefetch", function()
    local log = loading.path("log")
    local script = [[
      function D:init(options) self.log = options.log end
      function D:get(i, ctx)
        local file = io.open(self.log, "a")
        file:write(ctx.epoch, ":", i, " ")
        file:close()
        return { index = i }
      end]]
    local loader = loading.loader(script, { limit = 3, threads = 1, prefetch = 2, options = { log = log } })
    loading.epoch(loader)
    files.shell(("for i in $(seq 500); do grep -q 2:2 %s && break; sleep 0.02; done; sleep 0.05"):format(log))
    assert.equal("1:1 1:2 1:3 2:1 2:2 ", files.read(log))
    loading.epoch(loader)
    assert.equal("1:1 1:2 1:3 2:1 2:2 2:3 ", files.read(log):sub(1, 24))
  end)

  it("shares one batch's samples between workers", function()
    local script = loading.SLEEP
      .. [[function D:init(options) self.flag = options.flag end
        function D:get(i)
          if i == 2 then io.open(self.flag, "w"):close() end
          while not io.open(self.flag) do sleep(0.001) end
          return { index = i }
        end]]
    local batch =
      loading.first(script, { batch_size = 2, limit = 2, timeout = 20, options = { flag = loading.path("f") } })
    assert.same({ 1, 2 }, batch.index:totable())
  end)

  it("never overwrites a batch that is still held", function()
    local script = [[function D:size() return 40 end
      function D:get(i) return { block = stoker.tensor.zeros("int32", 20000) + i } end]]
    local loader, kept = loading.loader(script, { batch_size = 2 }), {}
    for n, batch in loader:run() do
      kept[n] = batch.block[2]
      stoker.release(batch)
    end
    loading.epoch(loading.loader(script, { batch_size = 2, limit = 4 }))
    loader:close()
    for n = 1, 20 do
      assert.same({ 2 * n, 2 * n }, { kept[n]:min(), kept[n]:max() })
    end
  end)

  it("bounds memory for a consumer that never releases #unsanitized", function()
    local script = [[function D:init() self.block = stoker.tensor.zeros("uint8", 2 ^ 21) end
      function D:size() return 400 end
      function D:get() return { block = self.block } end]]
    collectgarbage()
    local before, most = loading.pool_bytes(), 0
    for _ in loading.loader(script, { batch_size = 2 }):run() do
      most = math.max(most, loading.pool_bytes() - before)
    end
    assert.is_true(most < 200 * 2 ^ 20, "800 MB went by, and the peak was " .. most)
  end)

  it("frees a sample's values when it ends, unless they are kept", function()
    local script = [[local earlier
      function D:get(i)
        earlier = earlier or stoker.tensor.from({ i }, "int32")%s
        return { first = earlier }
      end]]
    for threads = 0, 1 do
      assert.matches(
        "sample 2: .*:4: .*used after it was freed",
        (loading.failure("\n\n" .. script:format(""), { threads = threads }))
      )
      assert.same(
        { { 1 }, { 1 } },
        loading.first(script:format(":keep()"), { threads = threads, batch_size = 2 }).first:totable()
      )
    end
  end)

  it("lets a script use another loader inside a sample", function()
    local script = [[
      function D:init(options) self.options = options end
      local inner
      function D:get()
        local before, draw = stoker.tensor.from({ 7 }, "int32"), math.random()
        local total = 0
        if self.options.inner then
          inner = inner or stoker.loader({ dataset = self.options.inner, threads = 0, batch_size = 4 })
          for _, batch in inner:run() do total = total + batch.one:sum() end
        end
        return { before = before, total = total, draws = { draw, math.random() } }
      end]]
    local inner = loading.script([[function D:init() self.one = stoker.tensor.from({ 1 }, "int32") end
      function D:get() math.random() return { one = self.one + 0 } end]])
    local alone = loading.plain((loading.first(script, { batch_size = 3 })))
    for threads = 0, 1 do
      local settings = { batch_size = 3, threads = threads, options = { inner = inner } }
      local batch = loading.plain((loading.first(script, settings)))
      assert.same({ before = alone.before, total = { 10, 10, 10 }, draws = alone.draws }, batch)
    end
  end)

  it("asks image_size on the workers to group by aspect", function()
    local script = INDEX
      .. [[ local ratios = { 0.5, 2, 0.75, 1, 0.5, 1.5, 0.8, 0.6 }
        function D:size() return 8 end
        function D:image_size(i) return 100, 100 * ratios[i] end]]
    for _, threads in ipairs({ 0, 3 }) do
      assert.same(
        { { index = { 1, 3 } }, { index = { 2, 4 } }, { index = { 5, 7 } }, { index = { 6 } }, { index = { 8 } } },
        (loading.epoch(loading.loader(script, { batch_size = 2, group_by_aspect = true, threads = threads })))
      )
    end
    local message = loading.failure(INDEX .. "\nfunction D:image_size() return 5 end", { group_by_aspect = true })
    assert.matches("^sample 1: .*:2: image_size: the height must be", message)
  end)

  it("resumes after the last batch that it delivered", function()
    local loader = loading.loader(RANDOM, { batch_size = 8 })
    local whole = loading.epoch(loader)
    local iterator = loader:run({ epoch = 1 })
    iterator()
    iterator()
    local resumed = loading.loader(RANDOM, { batch_size = 8, threads = 0, resume = loader:state() })
    assert.same({ unpack(whole, 3) }, (loading.epoch(resumed)))
  end)

  it("refuses to run once closed, but still reports", function()
    local loader = loading.loader(INDEX)
    local iterator = loader:run()
    iterator()
    loader:close()
    loader:close()
    assert.error_matches(iterator, "has been closed")
    assert.error_matches(function()
      loader:run()
    end, "has been closed")
    assert.equal(1, loader:stats().samples)
    assert.error_matches(loader.run, "run: expected a loader, got nil; call it with a colon")
  end)
end)
