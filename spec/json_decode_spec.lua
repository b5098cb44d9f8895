local expect = require("spec.support.expect")
local loading = require("spec.support.loading")
local stoker = require("stoker")

local decode, null = stoker.json.decode, stoker.json.null

describe("json.decode", function()
  after_each(loading.clean_up)

  it("gives nested tables, and any value at the top", function()
    local text = '{"a": [1, -2.5e1, true, false, {"": []}], "b": {"c": "d"}, "7": 0, "b": {"e": "f"}}'
    assert.same({ a = { 1, -25, true, false, { [""] = {} } }, b = { e = "f" }, ["7"] = 0 }, decode(text))
    assert.same({ 7, "x", false }, { decode(" 7 "), decode('"x"'), (decode("false")) })
  end)

  it("keeps the place of a null", function()
    local list = decode("[null, 2, null]")
    assert.equal(3, #list)
    assert.is_true(rawequal(null, list[1]) and rawequal(null, list[3]) and rawequal(null, decode("null")))
  end)

  it("reads escapes, a byte-order mark and Windows' line ends", function()
    assert.same({ 'é\n"\0😀', "é" }, decode('\239\187\191[\r\n"\\u00e9\\n\\"\\u0000\\ud83d\\ude00", "é"]\r\n'))
  end)

  it("reads Python's words for numbers, except in strings", function()
    local list = decode('[NaN, Infinity, -Infinity, "NaN"]')
    assert.is_true(list[1] ~= list[1])
    assert.same({ math.huge, -math.huge, "NaN" }, { unpack(list, 2) })
  end)

  it("never rounds an integer", function()
    local list = decode("[9007199254740991, 9007199254740993, -12345678901234567890, 1e20, 0.1]")
    assert.same({ 2 ^ 53 - 1, "9007199254740993", "-12345678901234567890", 1e20, 0.1 }, list)
  end)

  it("calls a faulty text bad data, and says where the fault is", function()
    for _, text in ipairs({ "", "{", "[1,]", "{'a': 1}", "[1] 2", "[Nan]", '"\255"', "// note\n1", "[1e999]" }) do
      assert.matches("line %d", expect.bad_data(decode, text).cause)
    end
    local fault = expect.bad_data(decode, '{\n"a": 1\n"b": 2}', { name = "label.json" })
    assert.equal("label.json", fault.file)
    assert.matches("line 3", fault.cause)
    assert.matches("max_nesting", expect.bad_data(decode, ("["):rep(1e5)).cause)
  end)

  it("names a wrong argument", function()
    expect.error("json.decode: the text must be a string", decode, nil)
    expect.error('unknown option "nam"', decode, "1", { nam = "x" })
    expect.error("json.decode", decode, "1", {}, 3)
  end)

  it("gives workers the same null as init had", function()
    local batch = loading.first(
      [[
      function D:init() self.list = stoker.json.decode("[null, 1]") end
      function D:get(i) return { is_null = self.list[i] == stoker.json.null } end]],
      { batch_size = 2 }
    )
    assert.same({ true, false }, batch.is_null)
  end)
end)
