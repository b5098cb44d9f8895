local C = require("stoker.internal.base.runtime")
local files = require("spec.support.files")
local loading = require("spec.support.loading")

local function bad_at(condition)
  return ([[function D:get(i)
    if %s then stoker.bad_data(i .. ".jpg", "it is broken") end
    return { index = i, draw = math.random() }
  end]]):format(condition)
end

local function indices_of(infos)
  local lists = {}
  for n, info in ipairs(infos) do
    lists[n] = info.indices
  end
  return lists
end

describe("a bug in a script", function()
  after_each(loading.clean_up)

  it("is blamed on one line when Lua itself raises it", function()
    local message = loading.failure("function D:get()\n  return self:missing()\nend")
    assert.matches("^sample 1: [^:]*:2: attempt to call", message)
  end)

  local BUGS = {
    ["error('boom')"] = "boom",
    ["error('bare', 0)"] = "bare",
    ["local _ = nil + 1"] = "attempt to perform arithmetic",
    ["error({ code = 1 })"] = "the script raised a table",
    ["error(setmetatable({}, { __tostring = function() return 'custom' end }))"] = "the script raised custom",
    ["error()"] = "the script raised nil",
    ["os.exit(3)"] = "a dataset script cannot call os.exit",
    ["coroutine.yield()"] = "a dataset script cannot yield",
    ["local function f() return 1 + f() end f()"] = "stack overflow",
    ["stoker.tensor.zeros('uint8', 2 ^ 50)"] = "out of memory",
    ["pcall(stoker.bad_data, 'a.jpg', 'broken') error('after')"] = "after",
  }

  it("reaches the consumer with its sample and line, and is never skipped", function()
    for statement, expected in pairs(BUGS) do
      for _, threads in ipairs({ 0, 2 }) do
        local script = ("function D:get(i)\nif i == 7 then %s end\nreturn { index = i } end"):format(statement)
        local message = loading.failure(script, { threads = threads, batch_size = 4, on_error = "skip" })
        assert.matches("^sample 7: [^\n]*script%d+%.lua:2: [^\n]*" .. expected, message)
      end
    end
  end)

  it("lists the script's lines that led to it", function()
    local message = loading.failure("local function f() error('x') end\nfunction D:get() f() end")
    assert.matches("%.lua:1: x\n\tcalled from [^\n]*%.lua:2$", message)
  end)

  it("arrives in order: after earlier batches, and before a quicker failure behind it", function()
    local script = loading.SLEEP
      .. [[function D:get(i)
        if i == 5 then sleep(0.05) end
        assert(i < 5 or i > 8, "failed")
        return { index = i }
      end]]
    local iterator = loading.loader(script, { batch_size = 4, threads = 4 }):run()
    assert.equal(1, (iterator()))
    assert.matches("^sample 5: ", select(2, pcall(iterator)))
    assert.equal(3, (iterator()))
  end)
end)

describe("bad data", function()
  after_each(loading.clean_up)

  it("raises by default, naming the sample, the line and the file", function()
    assert.matches("^sample 3: .*%.lua:2: 3%.jpg: it is broken$", loading.failure(bad_at("i == 3")))
  end)

  it("stays bad data when a script adds to its message", function()
    local script = [[function D:get(i)
      local _, message = xpcall(stoker.bad_data, debug.traceback, "a.jpg", "broken")
      return i == 2 and error("in the second view: " .. message) or { index = i }
    end]]
    local loader = loading.loader(script, { on_error = "skip" })
    assert.equal(9, #loading.epoch(loader))
    assert.same({ { index = 2, file = "a.jpg", cause = "broken" } }, loader:stats().errors)
  end)

  it("is skipped on request, shortening or removing its batch", function()
    for _, threads in ipairs({ 0, 3 }) do
      local loader =
        loading.loader(bad_at("i >= 3 and i <= 6"), { batch_size = 3, on_error = "skip", threads = threads })
      local batches, infos = loading.epoch(loader)
      assert.same({ { 1, 2 }, { 7, 8, 9 }, { 10 } }, indices_of(infos))
      assert.same({ { 1, 2 }, { false, false } }, { batches[1].index, infos[1].repeated })
      assert.same({ { index = 3, file = "3.jpg", cause = "it is broken" } }, infos[1].errors)
      assert.same({ 3, 0 }, { #infos[2].errors, #infos[3].errors })
      loading.epoch(loader)
      assert.same({ 4, 12 }, { #loader:stats().errors, loader:stats().samples })
    end
  end)

  it("is replaced on request, the same way on any number of threads", function()
    local function run(threads)
      local settings = { batch_size = 4, limit = 8, on_error = "substitute", threads = threads }
      return { loading.epoch(loading.loader(bad_at("i % 2 == 0"), settings)) }
    end
    local batches, infos = unpack(run(0))
    for n, batch in ipairs(batches) do
      assert.same(batch.index, infos[n].indices)
      assert.same({ 4 * n - 3, 4 * n - 1, 4 * n - 2 }, { batch.index[1], batch.index[3], infos[n].errors[1].index })
      assert.is_true(batch.index[2] % 2 == 1 and batch.index[4] % 2 == 1 and math.max(unpack(batch.index)) <= 8)
    end
    assert.same({ batches, infos }, run(1))
    assert.same({ batches, infos }, run(7))
  end)

  it("raises when no substitute is good", function()
    assert.matches("200 bad substitutes for sample 1", loading.failure(bad_at("true"), { on_error = "substitute" }))
  end)

  it("raises beyond max_errors, which counts each sample once", function()
    local loader = loading.loader(bad_at("i % 3 == 0"), { on_error = "skip", max_errors = 3 })
    assert.same({ 7, 7 }, { #loading.epoch(loader), #loading.epoch(loader) })
    local message = loading.failure(bad_at("i % 3 == 0"), { on_error = "skip", max_errors = 2, batch_size = 10 })
    assert.matches("more than max_errors = 2: sample 9: .*9%.jpg", message)
  end)

  it("cannot be skipped where ranks must stay in step", function()
    assert.matches('use "substitute"', loading.failure(bad_at("false"), { on_error = "skip", world_size = 2 }))
    local uneven = loading.loader(bad_at("i == 1"), { on_error = "skip", world_size = 2, even_shards = false })
    assert.equal(4, #loading.epoch(uneven))
  end)

  it("in image_size waits for the sample's own turn, unless it raises", function()
    local script = bad_at("i == 2") .. " function D:image_size(i) self:get(i) return 4, 3 end"
    assert.matches("^sample 2: .*2%.jpg", loading.failure(script, { group_by_aspect = true }))
    local loader = loading.loader(script, { group_by_aspect = true, on_error = "skip" })
    assert.same({ 9, 1 }, { #loading.epoch(loader), #loader:stats().errors })
  end)

  it("covers every kind of broken file, silently", function()
    local picture = require("stoker").image.new(64, 64, { 1, 2, 3 }):noise("uniform", 100, 1)
    local jpeg, png, root = picture:encode("jpeg"), picture:encode("png"), loading.path("")
    files.write(root .. "1", jpeg)
    files.write(root .. "2", "")
    files.write(root .. "3", jpeg:sub(1, #jpeg - 200))
    files.write(root .. "4", png:sub(1, 100) .. ("x"):rep(50) .. png:sub(151))
    files.write(root .. "5", "not a picture")
    files.shell(("cd %s && mkdir 6 && mkfifo 7 && ln -s 8 8 && ln -s gone 9"):format(files.quote(root)))
    local output, code = loading.program(
      ("function D:get(i) return { input = stoker.image.load(%q .. i), index = i } end"):format(root),
      [[local loader = stoker.loader({ dataset = DATASET, batch_size = 10, on_error = "skip", shuffle = false })
        local _, batch, info = loader:run()()
        io.write(tostring(batch.input:size()))
        for _, bad in ipairs(info.errors) do io.write(" ", bad.file:match("%d+$"), #bad.cause > 0 and "" or "?") end]]
    )
    assert.same({ "1x3x64x64 2 3 4 5 6 7 8 9 10", 0 }, { output, code })
  end)
end)

describe("a failed allocation", function()
  after_each(function()
    C.stk_fail_allocation_after(-1)
    loading.clean_up()
  end)

  local SCRIPT = [[
    D.fields = { ragged = { collate = "pad" }, items = { collate = "list" } }
    function D:init() self.block = stoker.tensor.zeros("uint8", 70000) end
    function D:size() return 4 end
    function D:get(i)
      if i == 3 then stoker.bad_data("3.jpg", "broken") end
      return { index = i, name = "n" .. i, ragged = self.block:narrow(1, 1, 69990 + i), items = { self.block } }
    end]]

  it("anywhere is an error and never a wrong batch, a hang or a leak", function()
    collectgarbage()
    local dataset, before = loading.script(SCRIPT), loading.pool_bytes()
    local function run(threads)
      local settings = { dataset = dataset, threads = threads, batch_size = 4, on_error = "skip", iterations = 1 }
      local loader = require("stoker").loader(settings)
      local succeeded, n, batch = pcall(function()
        return loader:run()()
      end)
      loader:close()
      assert(succeeded, n)
      return batch
    end
    for threads = 0, 1 do
      local count = -1
      repeat
        count = count + 1
        C.stk_fail_allocation_after(count)
        local succeeded, result = pcall(run, threads)
        local has_failed = C.stk_fail_allocation_after(-1) < 0
        if succeeded then
          assert.same({ 7, 3 * 69994 }, { result.index:sum(), result.ragged:count() })
        else
          assert.matches("out of memory", result)
        end
      until not has_failed
      assert.is_true(count > 30)
    end
    collectgarbage()
    assert.equal(before, loading.pool_bytes())
  end)
end)
