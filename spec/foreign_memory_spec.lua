local ffi = require("ffi")
local stoker = require("stoker")
local tensor = stoker.tensor

local function collect()
  for _ = 1, 4 do
    collectgarbage()
  end
end

describe("DLPack", function()
  it("carries a strided view there and back without a copy", function()
    for _, versioned in ipairs({ false, true }) do
      local t = tensor.from({ { 1, 2, 3 }, { 4, 5, 6 } }, "bfloat16")
      local managed = t:transpose(1, 2)[{ { 2, 3 } }]:to_dlpack({ versioned = versioned })
      local back = tensor.from_dlpack(managed, { versioned = versioned })
      t[2][3] = 9
      stoker.release(t)
      assert.same({ "bfloat16", { { 2, 5 }, { 3, 9 } } }, { back:dtype(), back:totable() })
    end
  end)

  it("keeps a tensor read-only in the versioned form", function()
    local t = tensor.wrap(ffi.new("float[1]"), "float32", { 1 }, { read_only = true })
    assert.is_true(tensor.from_dlpack(t:to_dlpack({ versioned = true }), { versioned = true }):is_read_only())
  end)

  it("refuses what is not a pointer", function()
    for _, value in ipairs({ 5, "text", tensor.from(1), ffi.new("int64_t", 8), ffi.cast("void *", 0) }) do
      assert.error_matches(function()
        tensor.from_dlpack(value)
      end, "must be a C pointer or array")
    end
  end)
end)

describe("tensor.wrap", function()
  it("shares the host's memory", function()
    local memory = ffi.new("int32_t[?]", 4, 1, 2, 3, 4)
    local t = tensor.wrap(memory, "int32", { 2, 2 })
    t[2][1] = 7
    memory[0] = 5
    assert.same({ 7, { { 5, 2 }, { 7, 4 } } }, { memory[2], t:totable() })
  end)

  it("holds the owner for just as long as a view exists", function()
    local alive, views = setmetatable({}, { __mode = "v" }), {}
    local function wrap()
      local owner = { memory = ffi.new("double[2]", 1, 2) }
      alive.owner = owner
      views.last = tensor.wrap(owner.memory + 0, "float64", { 2 }, { owner = owner }):narrow(1, 2, 1)
    end
    wrap()
    collect()
    assert.truthy(alive.owner)
    assert.equal(2, views.last[1])
    stoker.release(views)
    collect()
    assert.is_nil(alive.owner)
  end)

  it("refuses memory that is too small or misaligned", function()
    local memory = ffi.new("uint8_t[16]")
    assert.error_matches(function()
      tensor.wrap(memory, "float32", { 5 })
    end, "float32 5 needs 20 bytes, but the array has 16")
    assert.error_matches(function()
      tensor.wrap(memory + 1, "float32", { 2 })
    end, "not aligned for float32")
  end)
end)
