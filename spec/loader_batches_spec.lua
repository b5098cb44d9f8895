local files = require("spec.support.files")
local loading = require("spec.support.loading")
local refuses = require("spec.support.expect").error
local stoker = require("stoker")

local DRAW =
  "function D:get(i, ctx) return { index = i, draw = math.random(), size = ctx.size, epoch = ctx.epoch } end "

describe("loader:sample", function()
  after_each(loading.clean_up)

  it("has the draws and the size that the sample has in that epoch, on any rank", function()
    local settings = { shuffle = true, seed = 3, batch_size = 2, world_size = 2, even_shards = false }
    settings.multiscale = { sizes = { 1, 2, 3, 4, 5 }, step = 1 }
    local first = loading.loader(DRAW, settings)
    for rank = 0, 1 do
      settings.rank = rank
      for _, batch in ipairs((loading.epoch(loading.loader(DRAW, settings), { epoch = 4 }))) do
        for row, index in ipairs(batch.index) do
          local expected = { index = index, draw = batch.draw[row], size = batch.size[row], epoch = 4 }
          assert.same(expected, first:sample(index, { epoch = 4 }))
        end
      end
    end
    assert.same(first:sample(3, { epoch = 1 }), first:sample(3))
  end)

  it("gives preprocessed values that last, and disturbs no run", function()
    local loader = loading.loader([[function D:get(i) return { input = stoker.image.new(4, 4, i), index = i } end
      function D:preprocess() return stoker.transforms.CenterCrop(1) end]])
    local next_batch = loader:run()
    next_batch()
    local seventh, state = loader:sample(7), loader:state()
    loader:sample(8)
    assert.same({ { { 7 } } }, seventh.input:tensor():totable())
    assert.same({ state, 1 }, { loader:state(), loader:stats().samples })
    assert.equal(2, select(2, next_batch()).index[1])
  end)

  it("raises whatever on_error says, also for damage that only decoding finds", function()
    local png = stoker.synthetic.texture(32, 32, 1):encode("png")
    local path = files.write(loading.path("a.png"), png:sub(1, 99) .. ("x"):rep(50) .. png:sub(150))
    local loader = loading.loader(("function D:get() return { stoker.image.load(%q) } end"):format(path), {
      on_error = "skip",
    })
    assert.matches("^sample 2: .*script%d+%.lua:1: .*a%.png", refuses("corrupt", loader.sample, loader, 2))
    refuses("the index must be a whole number from 1 to 10", loader.sample, loader, 11)
    loader:close()
    refuses("it has been closed", loader.sample, loader, 1)
  end)
end)

describe("postprocess", function()
  after_each(loading.clean_up)

  it("changes each batch on a worker, before finish, with a stream of the batch's own", function()
    local script = DRAW
      .. [[function D:postprocess()
          local offset = 100
          return function(batch, info)
            batch.index:add(offset)
            batch.more = { draw = math.random(), names = { "a" }, is_worker = arg == nil, indices = info.indices }
          end
        end
        function D:finish(batch) batch.index:mul(2) end]]
    local settings = { batch_size = 4, threads = 3 }
    local batches, infos = loading.epoch(loading.loader(script, settings))
    assert.same({ 218, 220 }, batches[3].index)
    assert.same(
      { draw = batches[3].more.draw, names = { "a" }, is_worker = true, indices = { 9, 10 } },
      batches[3].more
    )
    assert.same({ { 9, 10 }, { false, false }, {} }, { infos[3].indices, infos[3].repeated, infos[3].errors })
    assert.same(loading.epoch(loading.loader(DRAW, settings))[1].draw, batches[1].draw)

    local draws, loader = {}, loading.loader(script, { batch_size = 4, threads = 0 })
    for epoch = 1, 2 do
      for n, batch in ipairs((loading.epoch(loader))) do
        assert.equal(epoch == 1, batch.more.draw == batches[n].more.draw)
        assert.is_nil(draws[batch.more.draw])
        assert.are_not.equal(batch.draw[1], batch.more.draw)
        draws[batch.more.draw] = true
      end
    end
  end)

  it("may return another batch, in which nothing stays the worker's", function()
    local script = DRAW
      .. [[function D:init() self.shared = stoker.tensor.from({ 7 }) end
        function D:postprocess()
          local scratch = stoker.tensor.zeros("float32", 1)
          return function(batch)
            scratch[1] = batch.index[1]
            local picture, view = stoker.image.new(1, 1, 9), batch.index[{ {} }]
            return { scratch = scratch, shared = self.shared, picture = picture, view = view }
          end
        end]]
    local kept = {}
    for n, batch in loading.loader(script, { threads = 1 }):run() do
      batch.shared:add(n)
      kept[n] = batch
    end
    assert.same({ scratch = { 2 }, shared = { 9 }, picture = { { { 9 } } }, view = { 2 } }, loading.plain(kept[2]))
  end)

  it("sees only the samples that were kept, and never a batch that failed", function()
    local script = [[function D:get(i) if i % 4 ~= 0 then stoker.bad_data("f", "broken") end return { i } end
      function D:postprocess() return function(batch, info) return { total = batch[1]:sum(), info.indices } end end]]
    local batches, infos = loading.epoch(loading.loader(script, { batch_size = 3, on_error = "skip" }))
    assert.same({ { total = 4, { 4 } }, { total = 8, { 8 } } }, batches)
    assert.equal(5, #infos[1].errors)
    assert.matches("^sample 1: .*broken", loading.failure(script, { batch_size = 4 }))
  end)

  it("raises in order, with the script's line, and leaves the loader usable", function()
    local script = DRAW .. "function D:postprocess() return function(batch)\nif batch.index[1] == 2 then %s end end end"
    for statement, expected in pairs({
      ["error('no mix')"] = "^the batch of sample 2: .*script%d+%.lua:2: no mix",
      ["return 5"] = "must be a table or nil, got 5",
      ["batch.f = print"] = "after postprocess, batch.f is a function",
    }) do
      local next_batch = loading.loader(script:format(statement)):run()
      next_batch()
      assert.matches(expected, select(2, pcall(next_batch)))
      assert.equal(3, (next_batch()))
    end
    assert.matches("what postprocess returns must be a function", loading.failure(DRAW .. "D.postprocess = os.clock"))
  end)

  it("is the script's own helper if it takes arguments", function()
    local script = "function D:postprocess(i) return { 2 * i } end function D:get(i) return self:postprocess(i) end"
    assert.same({ { 2 } }, loading.plain((loading.first(script))))
    assert.matches("Warning: the loader does not call", (files.shell("bin/stoker check " .. loading.script(script))))
  end)

  it("is watched by timeout #unsanitized", function()
    local script = loading.SLEEP .. DRAW .. "function D:postprocess() return function() sleep(0.4) end end"
    assert.matches("timeout", loading.failure(script, { timeout = 0.05, limit = 1, threads = 1 }))
  end)
end)

describe("releasing a batch", function()
  after_each(loading.clean_up)

  it("frees it, but not what finish attached of the dataset's", function()
    local script = DRAW
      .. [[local outer = stoker.tensor.from({ 1 })
        function D:init()
          self.weights, self.meta = stoker.tensor.from({ 2 }), { names = stoker.strings({ "a" }) }
          self.meta.itself, self.mask = self.meta, stoker.mask.from(stoker.image.new(1, 1, 3))
        end
        function D:finish(batch)
          self.late = self.late or stoker.tensor.from({ 4 })
          batch.outer, batch.weights, batch.late = outer, self.weights, self.late
          batch.meta, batch.mask = self.meta, self.mask
        end]]
    local count, loader = 0, loading.loader(script, { fields = { draw = { rename = "chance" } } })
    for _, batch in loader:run() do
      assert.equal(loader:dataset().meta, batch.meta)
      assert.same(
        { 1, 2, "a", 3, 4 },
        { batch.outer[1], batch.weights[1], batch.meta.itself.names[1], batch.mask:tensor():item(), batch.late[1] }
      )
      stoker.release(batch)
      assert.same({ "tensor (freed)", "tensor (freed)" }, { tostring(batch.index), tostring(batch.weights) })
      count = count + 1
    end
    assert.equal(10, count)
  end)

  it("spares the dataset's values in a single sample too", function()
    local loader =
      loading.loader("function D:init() self.t = stoker.tensor.from(3) end function D:get() return { self.t } end")
    stoker.release(loader:sample(1))
    assert.equal(3, loader:sample(2)[1]:item())
  end)
end)

describe("a rule that renames a key", function()
  after_each(loading.clean_up)

  local SCRIPT = [[D.fields = { rows = { collate = "concat" }, meta = { id = { dtype = "int32", rename = "number" } } }
    function D:get(i) return { rows = stoker.tensor.zeros("uint8", i), a = 1, b = 2, meta = { id = i, name = "x" } } end
    function D:finish(batch) batch.rows:fill(5) end]]

  it("acts after finish, on nested keys and on info too", function()
    local fields =
      { rows = { rename = "labels" }, meta = { rename = "about" }, a = { rename = "b" }, b = { rename = "a" } }
    local batch, info = loading.first(SCRIPT, { fields = fields })
    assert.same(
      { labels = { 5 }, a = { 2 }, b = { 1 }, about = { number = { 1 }, name = { "x" } } },
      loading.plain(batch)
    )
    assert.same({ "int32", { labels = { { 1 } } } }, { batch.about.number:dtype(), info.sizes })
    assert.same({ "number", "meta.id" }, { info.kinds["about.number"].kind, info.renamed["about.number"] })
  end)

  it("never overwrites another key", function()
    assert.matches('"a" and "b" are both "b"', loading.failure(SCRIPT, { fields = { a = { rename = "b" } } }))
  end)
end)

describe("stoker check", function()
  after_each(loading.clean_up)

  local function check(script, flags, expected_code)
    local output, code =
      files.shell(("bin/stoker check %s %s"):format(files.quote(loading.script(script)), flags or ""))
    assert(code == (expected_code or 0), output)
    return output
  end

  it("runs one sample on the caller, with its draws", function()
    local script = "function D:get(i) assert(arg and i == 7) return { draw = math.random(1e6) } end"
    local draw = loading.loader(script, { shuffle = true, seed = 5 }):sample(7, { epoch = 2 }).draw
    assert.matches("sample 7\n.*draw +%- +float64 +" .. draw .. " ", check(script, "--sample 7 --seed 5 --epoch 2"))
    assert.matches("sample 6: .*script%d+%.lua:1: assertion failed", check(script, "--sample 6", 1))
    assert.matches("from 1 to 10", check(script, "--sample 11", 1))
    assert.matches("%-%-epoch needs %-%-sample", check(script, "--epoch 2", 2))
  end)

  it("warns of a rule in fields that is for no key", function()
    local script = [[D.fields = { traget = { dtype = "int64" }, meta = { id = { rename = "n" }, di = {} } }
      D.fields.spare = { optional = true }
      function D:get(i) return { target = i, meta = { id = i } } end]]
    local output = check(script)
    assert.matches(
      'Warning: fields has a rule for "traget", but no sample has that key; the nearest is "target"',
      output
    )
    assert.matches('rule for "meta.di"', output)
    assert.equal(2, select(2, output:gsub("Warning", "")))
    assert.matches('"warnings": %["fields has a rule', check(script, "--json"))
  end)

  it("warns of heatmaps that are drawn before a geometric transform, and only then", function()
    local script = [[local T = stoker.transforms
      local function draw(sample) sample.maps = stoker.targets.heatmaps(sample.joints, { size = 3 })%s return sample end
      function D:get()
        return { joints = stoker.keypoints({ { 5, 5 } }, 32, 32), camera = stoker.tensor.zeros("float32", 4, 4) }
      end
      function D:preprocess() return T.Compose({ %s }) end]]
    local early, late =
      "draw, T.RandomApply({ T.RandomHorizontalFlip() })", "T.RandomHorizontalFlip(), draw, T.ToTensor()"
    assert.matches('Warning: "maps" is drawn before RandomHorizontalFlip', check(script:format("", early)))
    assert.matches('Warning: "maps" .* stays put', check(script:format(":tensor()", early)))
    assert.not_matches("Warning", check(script:format("", late)))
    assert.matches("No faults", check("function D:get(_, ctx) return { ({ 5, 6 })[ctx.epoch] + 1 } end"))
  end)
end)
