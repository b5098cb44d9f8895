local expect = require("spec.support.expect")
local files = require("spec.support.files")
local stoker = require("stoker")
local torch7 = require("spec.support.torch7")

describe("Torch7's tensors", function()
  torch7.with_both(
    "share memory with stoker's, in every type and with any strides",
    [[
      for dtype, name in pairs({ uint8 = "Byte", int16 = "Short", int32 = "Int", int64 = "Long", float32 = "Float",
                                 float64 = "Double" }) do
        local ours = stoker.tensor.from({ { 1, 2, 3 }, { 4, 5, 6 } }, dtype)
        local lent = ours:narrow(2, 2, 2):transpose(1, 2):to_torch7()
        ours:mul(2)
        assert.equal("torch." .. name .. "Tensor", torch.typename(lent))
        assert.same({ { 4, 10 }, { 6, 12 } }, lent:totable())

        local theirs = torch[name .. "Tensor"]({ { 1, 2, 3 }, { 4, 5, 6 } })
        local borrowed = stoker.tensor.from_torch7(theirs:narrow(2, 2, 2):t())
        assert.same({ dtype, { { 2, 5 }, { 3, 6 } } }, { borrowed:dtype(), borrowed:totable() })
        borrowed:fill(9)
        assert.same({ { 1, 9, 9 }, { 4, 9, 9 } }, theirs:totable())
      end
      local half = stoker.tensor.from({ 0.5, -3 }, "float16"):to_torch7()
      assert.equal("torch.HalfTensor", torch.typename(half))
      assert.same({ 0.5, -3 }, stoker.tensor.from_torch7(half):totable())
    ]]
  )

  torch7.with_both(
    "are copies of what Torch7 could not hold or must not change",
    [[
      local wide = stoker.tensor.from({ 65535 }, "uint16"):to_torch7()
      assert.same({ "torch.IntTensor", { 65535 } }, { torch.typename(wide), wide:totable() })
      assert.same({ 1.5 }, stoker.tensor.from({ 1.5 }, "bfloat16"):to_torch7():totable())
      assert.same({ 7 }, stoker.tensor.from(7):to_torch7():totable())
      assert.equal(0, stoker.tensor.zeros("int32", 0, 4):to_torch7():nElement())
      assert.equal(0, stoker.tensor.from_torch7(torch.IntTensor()):count())
      local fixed = stoker.tensor.wrap(require("ffi").new("float[1]", 3), "float32", { 1 }, { read_only = true })
      fixed:to_torch7():data()[0] = 4
      assert.equal(3, fixed[1])
    ]]
  )

  torch7.with_both(
    "keep their memory alive and in place",
    [[
      local ours = stoker.tensor.zeros("float32", 300, 300):fill(2)
      local lent = ours:to_torch7():narrow(1, 300, 1):narrow(2, 1, 1)
      stoker.release(ours)
      local borrowed = stoker.tensor.from_torch7(torch.FloatTensor({ 1, 2, 3 }))[{ { 2, 3 } }]
      for _ = 1, 4 do
        collectgarbage()
        stoker.tensor.zeros("float32", 300, 300)
        torch.FloatTensor({ 0, 0, 0 })
      end
      assert.same({ { { 2 } }, { 2, 3 } }, { lent:totable(), borrowed:totable() })

      local theirs, shrunk = torch.FloatTensor({ 1, 2 }), torch.FloatTensor({ 1, 2 })
      stoker.tensor.from_torch7(theirs)
      assert.error_matches(function() theirs:storage():resize(1000) end, "not resizable")
      shrunk:storage():resize(1)
      for message, value in pairs({ ["beyond its storage"] = shrunk, ["CharTensor.*:short"] = torch.CharTensor({ 1 }),
                                    ["must be a torch tensor"] = theirs:storage(), ["be a torch tensor"] = io.stdout,
                                    ["9 dimensions"] = theirs:view(2, 1, 1, 1, 1, 1, 1, 1, 1) }) do
        assert.error_matches(function() stoker.tensor.from_torch7(value) end, message)
      end
    ]]
  )

  local SCRIPT = [[
    local function open(threads, broken)
      return stoker.loader({ threads = threads, batch_size = 2, split = "val", tensors = "torch7", dataset = function()
        local torch = require("torch")
        local Script = { scratch = torch.IntTensor({ 0 }), fields = { parts = { collate = "list" } } }
        function Script:init() self.rows = torch.ShortTensor({ { 1, 2 }, { 3, 4 }, { 5, 6 } }):t() end
        function Script:size() return 3 end
        function Script:get(i)
          collectgarbage()
          local column = self.rows:narrow(2, i == broken and 9 or i, 1)
          self.scratch:storage():resize(1)
          return { column = column, parts = { column }, name = "n" .. i, inner = { draw = torch.uniform() },
                   picture = stoker.image.new(4, 2, { i, i, i }), threads = torch.getnumthreads(),
                   address = tostring(self.rows:data()) }
        end
        function Script:postprocess()
          return function(batch) batch.late = torch.DoubleTensor({ torch.uniform() }) end
        end
        return Script
      end })
    end
  ]]

  torch7.with_both("come from scripts, and reach the program from any loader", SCRIPT .. [[
    local loader = open(2)
    local _, batch, info = loader:run()()
    assert.same({ "torch.ShortTensor", { { { 1 }, { 2 } }, { { 3 }, { 4 } } } },
                { torch.typename(batch.column), batch.column:totable() })
    assert.same({ { 3 }, { 4 } }, batch.parts[2][1]:totable())
    assert.same({ "torch.ByteTensor", "2x3x2x4" }, { torch.typename(batch.picture), sizes(batch.picture) })
    assert.same({ "n1", "n2" }, batch.name)
    assert.same({ 1, 1 }, batch.threads:totable())
    assert.equal("torch.DoubleTensor", torch.typename(batch.inner.draw))
    assert.equal(tostring(loader:dataset().rows:data()), batch.address[1])
    assert.equal("tensor", info.kinds.column.kind)
  ]])

  torch7.with_both("are drawn alike on any number of threads, apart from the program's own", SCRIPT .. [[
    local function draws(threads)
      local loader, list = open(threads), {}
      for _ = 1, 2 do
        for _, batch in loader:run() do list[#list + 1] = { batch.inner.draw:totable(), batch.late:totable() } end
      end
      assert.equal(list[1][1][2], loader:sample(2).inner.draw)
      return list
    end
    torch.manualSeed(5)
    local expected = torch.uniform()
    torch.manualSeed(5)
    local alone = draws(0)
    assert.same({ alone, alone }, { draws(1), draws(3) })
    assert.not_same(alone[1][1], alone[3][1])
    assert.not_same(alone[1][2], alone[3][2])
    assert.equal(expected, torch.uniform())
  ]])

  torch7.with_both("raise errors that name the sample, and the program's own afterwards", SCRIPT .. [[
    for threads = 0, 1 do
      local loader = open(threads, 3)
      assert.matches("sample 3.*out of range", (select(2, pcall(function() for _ in loader:run() do end end))))
      collectgarbage()
      assert.error_matches(function() torch.IntTensor({ 1 }):narrow(1, 2, 1) end, "out of range")
    end
    coroutine.wrap(function() open(0):run()() end)()
    collectgarbage()
    assert.error_matches(function() torch.IntTensor({ 1 }):narrow(1, 2, 1) end, "out of range")
  ]])

  it("are refused by name where there is no Torch7", function()
    local output = files.run([[
      local stoker = require("stoker")
      package.preload.torch = function() error("absent", 0) end
      print(select(2, pcall(stoker.loader, { dataset = "mnist", tensors = "torch7" })))
      print(select(2, pcall(stoker.tensor.from(1).to_torch7, stoker.tensor.from(1))))
    ]])
    assert.matches('tensors = "torch7" needs Torch7: absent\n.*to_torch7 needs Torch7', output)
    expect.error("must be a torch tensor", stoker.tensor.from_torch7, {})
  end)
end)
