local ffi = require("ffi")
local files = require("spec.support.files")
local refuses = require("spec.support.expect").error
local stoker = require("stoker")
local random, tensor = stoker.random, stoker.tensor

local DTYPES = { "uint8", "uint16", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64" }

---1, 2, 3... in row-major order.
local function counting(dtype, ...)
  local t = tensor.zeros(dtype, ...)
  local flat = t:view(-1)
  for i = 1, #flat do
    flat[i] = i
  end
  return t
end

describe("a tensor", function()
  it("describes itself", function()
    local t = tensor.zeros("int16", 2, 3, 4)
    assert.same({ 2, 3, 4 }, t:size():totable())
    assert.same({ 12, 4, 1 }, t:stride():totable())
    assert.same({ 3, 3, 24, 2, "int16" }, { t:size(2), t:dim(), t:count(), #t, t:dtype() })
    assert.equal("2x3x4", tostring(tensor.zeros("uint8", t:size()):size()))
    assert.is_true(tensor.is(t))
    assert.is_false(tensor.is({}))
  end)

  it("holds every type, and reads as Lua numbers", function()
    for _, dtype in ipairs(DTYPES) do
      local t = tensor.from({ { 1, 2 }, { 3, 100 } }, dtype)
      assert.same({ { 1, 2 }, { 3, 100 } }, t:totable())
      assert.equal(100, t[2][2])
      for _, other in ipairs(DTYPES) do
        assert.same({ { 1, 3 }, { 2, 100 } }, t:transpose(1, 2):to(other):totable())
      end
    end
  end)

  it("truncates and saturates into integers", function()
    assert.same({ 0, 1, 255, 0 }, tensor.from({ -3, 1.9, 300, 0 / 0 }, "uint8"):totable())
    assert.same({ -1, -32768 }, tensor.from({ -1.9, -math.huge }):to("int16"):totable())
  end)

  it("may be empty, or have no dimensions", function()
    assert.same({ {}, {} }, tensor.zeros("uint8", 2, 0, 3):clone("float32"):fill(1):totable())
    assert.same({ 0 }, tensor.from({}):size():totable())
    assert.same({ 0, 7 }, { tensor.from(7):dim(), tensor.from(7):item() })
    local hollow = tensor.zeros("uint8", 2 ^ 40, 0)
    refuses("would be too many empty lists", hollow.totable, hollow)
  end)

  it("gives a typed pointer", function()
    local t = counting("int32", 2, 3)
    t[2]:data()[1] = -5
    assert.same({ { 1, 2, 3 }, { 4, -5, 6 } }, t:totable())
  end)

  it("converts to and from bytes", function()
    assert.equal("a\0c", tensor.from_bytes("a\0c"):bytes())
    assert.equal("\1\3\2\4", counting("uint8", 2, 2):transpose(1, 2):bytes())
    assert.same({ 0x0102, -2 }, tensor.from_bytes("\1\2\255\254", "int16", "big"):totable())
    local unaligned = tensor.from_bytes("_\0\0\128\63"):narrow(1, 2, 4)
    assert.same({ 1 }, tensor.from_bytes(unaligned, "float32", "little"):totable())
    refuses("3 bytes are not a whole number of int16 values", tensor.from_bytes, "abc", "int16")
  end)

  it("prints its type, size and the ends of its contents", function()
    assert.equal("tensor float32 2x2\n{{1, 2.5},\n {3, 4}}", tostring(tensor.from({ { 1, 2.5 }, { 3, 4 } })))
    assert.equal("tensor int32 300 {1, 2, 3, ..., 298, 299, 300}", tostring(counting("int32", 300)))
    assert.is_true(#tostring(tensor.zeros("uint8", 8, 3, 64, 64)) < 500)
  end)

  it("refuses bad descriptions", function()
    refuses('the type must be one of "bfloat16"', tensor.zeros, "float", 2)
    refuses("a size must be a whole number of at least 0, got -1", tensor.zeros, "uint8", -1)
    refuses("too large", tensor.zeros, "float64", 2 ^ 40, 2 ^ 40)
    refuses("at most 8 dimensions", tensor.zeros, "uint8", 1, 1, 1, 1, 1, 1, 1, 1, 1)
    refuses("expected a list of 2 at depth 2, got a list of 1", tensor.from, { { 1, 2 }, { 3 } })
    refuses('element 2 must be a number, got "x"', tensor.from, { 1, "x" })
    local cycle = {}
    cycle[1] = cycle
    refuses("at most 8 dimensions", tensor.from, cycle)
  end)
end)

describe("tensor views", function()
  it("share their source's elements", function()
    local t = counting("float32", 2, 3)
    t:narrow(2, 2, 2):select(1, 2):fill(0)
    t:view(3, -1)[1][2] = 9
    assert.same({ { 1, 9, 3 }, { 4, 0, 0 } }, t:totable())
  end)

  it("reorder, drop and add dimensions", function()
    local t = counting("uint8", 2, 1, 3)
    assert.same({ { { 1 }, { 4 } }, { { 2 }, { 5 } }, { { 3 }, { 6 } } }, t:permute(3, 1, 2):totable())
    assert.same({ { 1, 2, 3 }, { 4, 5, 6 } }, t:squeeze():totable())
    assert.same({ 2, 1, 3 }, t:squeeze(1):size():totable())
    assert.same({ { { 1, 2, 3 } } }, t[1]:unsqueeze(1):totable())
    assert.same({ { 1 }, { 2 }, { 3 } }, t[1][1]:unsqueeze(2):totable())
  end)

  it("are picked by tables of indices and ranges", function()
    local t = counting("int32", 2, 3, 2)
    assert.same({ { { 3, 4 }, { 5, 6 } }, { { 9, 10 }, { 11, 12 } } }, t[{ {}, { 2, 3 } }]:totable())
    assert.same({ { 8 }, { 10 } }, t[{ 2, { 1, -2 }, { 2 } }]:totable())
    assert.equal(10, t[{ 2, 2, 2 }])
  end)

  it("take numbers, lists and tensors by assignment", function()
    local t = tensor.zeros("int16", 3, 3)
    t[1] = 1
    t[2] = { 4, 5, 6 }
    t[{ {}, 3 }] = tensor.from({ 7, 8, 9 })
    t[{ 3, 1 }] = -1
    assert.same({ { 1, 1, 7 }, { 4, 5, 8 }, { -1, 0, 9 } }, t:totable())
  end)

  it("are read and filled through masks, even overlapping ones", function()
    local t = counting("uint8", 2, 3)
    assert.same({ 4, 5, 3, 6 }, t:transpose(1, 2)[t:transpose(1, 2):gt(2)]:totable())
    t[t:gt(4)] = 0
    assert.same({ { 1, 2, 3 }, { 4, 0, 0 } }, t:totable())
    local row = tensor.from({ 1, 0, 0 }, "uint8")
    row:narrow(1, 2, 2)[row:narrow(1, 1, 2)] = 7
    assert.same({ 1, 7, 0 }, row:totable())
  end)

  it("are gathered and joined", function()
    local t = counting("uint8", 2, 3)
    assert.same({ { 3, 1 }, { 6, 4 } }, t:index(2, { 3, 1 }):totable())
    assert.same({ { 1, 2, 3, 1 }, { 4, 5, 6, 4 } }, tensor.concat({ t, t[{ {}, { 1 } }] }, 2):totable())
    refuses("tensor 2 (uint8 3) does not fit the first (uint8 2x3)", tensor.concat, { t, t[1] })
  end)

  it("outlive a released source", function()
    local t = counting("float32", 300, 300)
    local row = t[300]
    stoker.release(t)
    tensor.zeros("float32", 300, 300)
    assert.equal(90000, row[300])
  end)

  it("report bad indices at the caller's line", function()
    local t = counting("uint8", 2, 3)
    local function get(source, key)
      local value = source[key]
      return value
    end
    refuses("tensor_spec.lua:", get, t, 3)
    refuses("index 3 is out of range: dimension 1 has size 2", get, t, 3)
    refuses("index 0 is out of range", get, t[1], 0)
    refuses("index -1 is out of range", get, t[1], -1)
    refuses("index 4 is out of range: dimension 2 has size 3", get, t, { 1, { 2, 4 } })
    refuses("runs backwards", get, t, { { 2, 1 } })
    refuses("too many indices: 3 for a tensor of size 2x3", get, t, { 1, 1, 1 })
    refuses("must be uint8 2x3, got uint8 3", get, t, t[1])
    for _, key in ipairs({ 1.5, 0 / 0, true }) do
      refuses("a tensor index must be", get, t[1], key)
    end
    refuses("the count must be a whole number from 0 to 2", t.narrow, t, 2, 2, 3)
    refuses("cannot view 2x3 as 4x-1", t.view, t, 4, -1)
    refuses("not contiguous", t.view, t:transpose(1, 2), 6)
    refuses("dimension 1 is given twice", t.permute, t, 1, 1)
  end)
end)

describe("copying tensors", function()
  it("needs equal counts, not equal shapes", function()
    local t = tensor.zeros("uint8", 3, 2)
    assert.same({ { 1, 2 }, { 3, 4 }, { 5, 6 } }, t:copy(counting("float64", 2, 3)):totable())
    refuses("cannot copy 5 into 3x2", t.copy, t, counting("uint8", 5))
  end)

  it("reads the whole source first, for any two views of one tensor", function()
    local function some_view(t, shape)
      local order = random.permutation(3)
      t = t:permute(order)
      for dim = 1, 3 do
        t = t:narrow(dim, random.integer(1, 6 - shape[dim]), shape[dim])
      end
      return t
    end
    random.seed(1)
    for _ = 1, 200 do
      local t = counting(random.choice(DTYPES), 5, 5, 5)
      local shape = { random.integer(1, 5), random.integer(1, 5), random.integer(1, 5) }
      local target, source = some_view(t, shape), some_view(t, shape)
      local expected = source:totable()
      assert.same(expected, target:copy(source):totable())
    end
  end)

  it("writes into a batch of any layout and type", function()
    local t, slot = counting("uint8", 2, 3), ffi.new("stk_array")
    local kind = require("stoker.internal.values.kinds").of(t)
    assert.equal("tensor", kind.name)
    kind.describe(t, slot)
    assert.same({ 2, 2, 3 }, { slot.dims, tonumber(slot.shape[0]), tonumber(slot.shape[1]) })
    local batch = tensor.zeros("float32", 3, 2)
    local target = batch:transpose(1, 2)
    kind.write(t, target._object.array)
    assert.same({ { 1, 4 }, { 2, 5 }, { 3, 6 } }, batch:totable())
    assert.is_true(target:equal(t))
  end)
end)

describe("tensor arithmetic", function()
  it("has operators that leave their operands alone", function()
    local a, b = tensor.from({ 1, 2, 4 }), tensor.from({ 3, 5, 8 })
    assert.same({ 4, 7, 12 }, (a + b):totable())
    assert.same({ 0, -1, -3 }, (1 - a):totable())
    assert.same({ -3, -10, -32 }, (-a * b):totable())
    assert.same({ 3, 2.5, 2 }, (b / a):totable())
    assert.same({ 2, 4, 16 }, (2 ^ a):totable())
    assert.same({ 1, 2, 4 }, a:totable())
  end)

  it("broadcasts as NumPy does", function()
    local column, row = tensor.from({ { 10 }, { 20 } }), tensor.from({ 1, 2, 3 })
    assert.same({ { 11, 12, 13 }, { 21, 22, 23 } }, (column + row):totable())
    refuses("the sizes 3 and 2 do not match", row.add, row, tensor.from({ 1, 2 }))
    refuses("a result of size 3 cannot hold an operand of size 2x1", row.add, row, column)
  end)

  it("picks a type that holds the result's kind", function()
    local function one(dtype)
      return tensor.from({ 3 }, dtype)
    end
    assert.same({ "uint8", 255 }, { (one("uint8") * 100):dtype(), (one("uint8") * 100)[1] })
    assert.same({ 1.5, 1.5 }, { (one("uint8") / 2)[1], (one("uint8") * 0.5)[1] })
    assert.equal("int32", (one("int16") + one("uint16")):dtype())
    assert.equal("float32", (one("bfloat16") + one("float16")):dtype())
    assert.equal("float16", (one("int64") + one("float16")):dtype())
  end)

  it("has methods that work in place", function()
    local t = tensor.from({ -2.5, 0.5, 1.5, 9 }, "float64")
    local expected = {
      abs = { 2.5, 0.5, 1.5, 9 },
      floor = { -3, 0, 1, 9 },
      ceil = { -2, 1, 2, 9 },
      round = { -2, 0, 2, 9 },
    }
    for name, values in pairs(expected) do
      assert.same(values, t[name](t:clone()):totable())
    end
    assert.near(3, t:narrow(1, 4, 1):clone():sqrt():log():exp():item(), 1e-12)
    assert.same({ 1, 2.25, 4, 4 }, t:add(1):mul(4):sub(0):div(4):clamp(-1, 2):pow(2):totable())
    refuses("tensor:sub takes one argument", t.sub, t, 1, 2)
    refuses("the operand must be a number or a tensor", t.add, t, "1")
  end)

  it("is right when an operand overlaps the target", function()
    local t = counting("int32", 600)
    t:narrow(1, 2, 599):add(t:narrow(1, 1, 599))
    for i = 1, 600 do
      assert.equal(2 * i - 1, t[i])
    end
  end)

  it("compares", function()
    local t = tensor.from({ 0, 0.1, 1, 0 / 0 })
    local expected = { eq = "0100", ne = "1011", lt = "1000", le = "1100", gt = "0010", ge = "0110" }
    for name, digits in pairs(expected) do
      assert.equal(digits, table.concat(t[name](t, 0.1):totable()))
    end
    assert.same({ 1, 0 }, tensor.from({ 1, 2 }, "uint8"):lt(1.5):totable())
    assert.same({ true, false, false }, { t:any(), t:all(), tensor.zeros("uint8", 2):any() })
  end)

  it("tests equality by size and value", function()
    assert.is_true(counting("uint8", 2, 3):equal(counting("float32", 2, 3)))
    assert.is_false(counting("uint8", 2, 3):equal(counting("uint8", 3, 2)))
    local a, b = tensor.from({ 2 ^ 60 }, "int64"), tensor.from({ 2 ^ 60 }, "int64")
    b:data()[0] = b:data()[0] + 1
    assert.is_false(a:equal(b))
  end)
end)

describe("tensor reductions", function()
  it("agree with plain Lua on strided data far from zero", function()
    random.seed(2)
    local values, sum, squares = {}, 0, 0
    for i = 1, 1003 do
      values[i] = random.normal(1e6, 1)
      sum = sum + values[i]
    end
    for _, value in ipairs(values) do
      squares = squares + (value - sum / 1003) ^ 2
    end
    local t = tensor.from(values, "float64"):view(17, 59):transpose(1, 2)
    assert.near(sum, t:sum(), 1e-3)
    assert.near(sum / 1003, t:mean(), 1e-6)
    assert.near(math.sqrt(squares / 1002), t:std(), 1e-8)
    assert.same({ math.min(unpack(values)), math.max(unpack(values)) }, { t:min(), t:max() })
  end)

  it("keep a reduced dimension, as Torch7 does", function()
    local t = tensor.from({ { 200, 100, 200 }, { 1, 2, 6 } }, "uint8")
    assert.same({ { 500 }, { 9 } }, t:sum(2):totable())
    assert.same({ { 100.5, 51, 103 } }, t:mean(1):totable())
    local values, positions = t:max(2)
    assert.same({ { { 200 }, { 6 } }, { { 1 }, { 3 } } }, { values:totable(), positions:totable() })
    assert.same({ { 2 }, { 1 } }, select(2, t:min(2)):totable())
  end)

  it("pass NaN on, except in a summary, which counts it", function()
    local t = tensor.from({ 2, 0 / 0, 4, 6 })
    for _, name in ipairs({ "sum", "mean", "std", "min", "max" }) do
      assert.is_true(t[name](t) ~= t[name](t))
    end
    local whole = { count = 3, nans = 1, min = 2, max = 6, sum = 12, mean = 4, std = 2 }
    assert.same(whole, t:summary())
    assert.same(whole, t:narrow(1, 3, 2):summary(t:narrow(1, 1, 2):summary()))
  end)

  it("handle no elements", function()
    local t = tensor.zeros("float32", 0, 2)
    assert.same({ count = 0, nans = 0, sum = 0 }, t:summary())
    assert.same({ { 0, 0 } }, t:sum(1):totable())
    refuses("the tensor has no elements", t.max, t)
  end)
end)

describe("misusing a tensor", function()
  local methods = require("stoker.internal.values.tensor.base").methods

  it("after it is freed is an error from every public method", function()
    local t = counting("uint8", 2, 2)
    stoker.release(t)
    assert.equal("tensor (freed)", tostring(t))
    for name, method in pairs(methods) do
      if name:sub(1, 1) ~= "_" then
        refuses("used after it was freed", method, t, name == "to" and "uint8" or nil)
      end
    end
    refuses("used after it was freed", methods._get, t, 1)
    refuses("used after it was freed", methods.copy, counting("uint8", 2, 2), t)
  end)

  it("that is shared cannot change it, even through a view", function()
    local t = counting("float32", 2, 2)
    t._object.buffer.read_only = true
    for _, name in ipairs({ "fill", "zero", "copy", "add", "abs", "clamp" }) do
      refuses("shared and read-only", methods[name], t[1], 1)
    end
    refuses("shared and read-only", function()
      t[1][1] = 0
    end)
    refuses("constant", function()
      t:data()[0] = 0
    end)
    assert.same({ { 1, 2 }, { 3, 4 } }, t:totable())
    assert.is_false(t:clone():is_read_only())
  end)

  it("with arbitrary arguments gives a result or our own error", function()
    random.seed(3)
    local names = require("stoker.internal.base.tables").sorted_keys(methods)
    for _ = 1, 6000 do
      local pool = { -1, 0, 1, 2, 3, 0.5, 2 ^ 53, 0 / 0, "uint8", true, {}, { 1, 2 }, { { 2 }, -1 }, ffi.new("int[2]") }
      for _, shape in ipairs({ {}, { 0 }, { 2 }, { 2, 0 }, { 2, 2 }, { 1, 2, 3 } }) do
        pool[#pool + 1] = tensor.zeros(random.choice(DTYPES), shape)
      end
      local name, arguments = random.choice(names), { pool[random.integer(#pool - 5, #pool)] }
      for i = 2, random.integer(1, 4) do
        arguments[i] = random.choice(pool)
      end
      if name == "_get" or name == "_set" or not (name:sub(1, 1) == "_" or name == "to_dlpack") then
        local done, problem = pcall(methods[name], unpack(arguments))
        assert.is_true(done or not problem:find("lua/stoker/", 1, true), name .. ": " .. tostring(problem))
      end
    end
  end)
end)

describe("per-sample tensor access", function()
  it("compiles into one loop", function()
    if not jit.status() then
      return pending("needs LuaJIT's compiler")
    end
    local output = files.run([[
      local stoker, handles = require("stoker"), require("stoker.internal.base.handles")
      local images, labels = stoker.tensor.zeros("uint8", 100, 3, 4, 4), stoker.tensor.zeros("int64", 100)
      local paths, compiled = stoker.strings({ "a" }), false
      handles.begin_sample()
      jit.attach(function(event, trace)
        compiled = compiled or event == "stop" and require("jit.util").traceinfo(trace).linktype == "loop"
      end, "trace")
      for i = 1, 2000 do
        local _, _, _ = images[i % 100 + 1], labels[i % 100 + 1], paths[1]
      end
      print(compiled)
    ]])
    assert.equal("true\n", output)
  end)
end)
