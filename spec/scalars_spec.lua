local ffi = require("ffi")
local files = require("spec.support.files")
local scalars = require("stoker.internal.loader.script.scalars")

describe("scalars between Lua states", function()
  it("come back with the same bits, however many there are", function()
    local values = { false, true, 0, 1 / -math.huge, 1, 250, 251, 255, -1, 0.5, 2 ^ 53, math.huge, 0 / 0, "", "\0\255" }
    values[#values + 1] = ("long"):rep(1000)
    local function bits(value)
      return type(value) == "number" and { ffi.string(ffi.new("double[1]", value), 8) } or value
    end
    local writer = scalars.writer()
    for i = 1, 2000 do
      writer:put(values[i % (#values + 1)])
    end
    local reader = scalars.reader(writer.data)
    for i = 1, 2000 do
      assert.same(bits(values[i % (#values + 1)]), bits(reader:take()))
    end
    assert.equal(writer.size, reader._at)
  end)
end)

describe("a LuaJIT as old as Torch7's", function()
  it("runs a loader without string.buffer, and is given table.move", function()
    local output = files.run([[
      package.preload["string.buffer"], table.move = nil, nil
      local loader = require("stoker").loader({ threads = 0, batch_size = 2, shuffle = false, dataset = function()
        return { size = function() return 2 end, get = function(_, i) return { name = "n" .. i } end }
      end })
      print(table.concat(select(2, loader:run()()).name))
      for _, move in ipairs({ { 1, 3, 2 }, { 2, 4, 1 }, { 3, 2, 1 }, { 2, 3, 2, { 9 } } }) do
        print(table.concat(table.move({ 1, 2, 3, 4 }, unpack(move))))
      end
    ]])
    assert.equal("n1n2\n1123\n2344\n1234\n923\n", output)
  end)
end)
