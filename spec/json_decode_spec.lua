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

describe("json.encode", function()
  local encode = stoker.json.encode

  it("writes plain data with its keys in order, and every digit of a number", function()
    local data = { z = { 1, null, true }, a = 'é"\n', t = stoker.tensor.from({ 1, 2 }), s = stoker.strings({ "x" }) }
    assert.equal('{"a":"é\\"\\u000a","s":["x"],"t":[1,2],"z":[1,null,true]}', encode(data))
    assert.same({ 0.1 + 0.2, 2 ^ 53 - 1, -math.huge }, decode(encode({ 0.1 + 0.2, 2 ^ 53 - 1, -math.huge })))
  end)

  it("names what is not plain data", function()
    expect.error('json.encode: "a.f" must be plain data, got a function', encode, { a = { f = print } })
    expect.error("the value must be plain data, got image", encode, stoker.image.new(1, 1, 0))
  end)

  it("refuses text and keys that decode would not give back", function()
    expect.error('json.encode: "names.1" is not valid UTF-8', encode, { names = stoker.strings({ "é", "caf\233" }) })
    expect.error("json.encode: a key of the value is not valid UTF-8", encode, { ["caf\233"] = 1 })
    expect.error('a key of "a" must be a string or a number, got a table', encode, { a = { [{}] = 1 } })
    assert.equal('{"0":4,"2":1}', encode({ [0] = 4, [2] = 1 }))
  end)

  it("carries a loader's state to another", function()
    local script = "function D:size() return 9 end function D:get(i) return { i = i } end"
    local loader = loading.loader(script, { shuffle = true })
    local step = loader:run()
    step()
    local resumed = loading.loader(script, { shuffle = true, resume = decode(encode(loader:state())) })
    assert.same(select(3, step()).indices, select(3, resumed:run()()).indices)
  end)
end)
