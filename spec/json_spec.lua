local annotating = require("spec.support.annotating")
local errors = require("stoker.internal.base.errors")
local expect = require("spec.support.expect")
local files = require("spec.support.files")
local json = require("stoker.json")
local runtime = require("stoker.internal.base.runtime")

local raises = expect.error

describe("stoker.json", function()
  local folder
  setup(function()
    folder = files.temporary_folder()
  end)

  local function records(text, fields)
    return json.records(files.write(folder .. "/data.json", text), fields)
  end

  local function tables(text, ...)
    return json.tables(files.write(folder .. "/data.json", text), ...)
  end

  it("reads every kind of field and passes over the rest", function()
    local columns = records(
      [=[[{"id": 7, "name": "caf\u00e9", "skip": {"id": [1, {"box": 2}]}, "box": [1, 2.5, -3, 4e1], "on": true},
          {"box": [[5, 6], [7, 8]], "name": 12, "id": 8.0, "on": null, "points": [[1, 2], [3, 4], [5, 6]]}]]=],
      {
        id = "int64",
        name = "string",
        box = { type = "float32", shape = { 2, 2 } },
        on = { type = "uint8", default = 9 },
        note = { type = "string", default = "" },
        points = { type = "int32", shape = { 2 }, ragged = true, default = 0 },
      }
    )
    assert.same({ 7, 8 }, columns.id:totable())
    assert.equal("int64", columns.id:dtype())
    assert.same({ "café", "12" }, columns.name:totable())
    assert.same({ { { 1, 2.5 }, { -3, 40 } }, { { 5, 6 }, { 7, 8 } } }, columns.box:totable())
    assert.same({ 1, 9 }, columns.on:totable())
    assert.same({ "", "" }, columns.note:totable())
    assert.same({ 0, 3 }, columns.points.counts:totable())
    assert.same({ { 1, 2 }, { 3, 4 }, { 5, 6 } }, columns.points.values:totable())
  end)

  it("takes an empty list in an optional field as absent", function()
    local fields = { x = { type = "int32", shape = { 2 }, default = 7 } }
    assert.same({ { 7, 7 }, { 1, 2 } }, records('[{"x": []}, {"x": [1, 2]}]', fields).x:totable())
  end)

  it("reads named lists in any order, after a byte-order mark", function()
    local text = '\239\187\191{"b": [{"x": 1}], "other": {"a": [{"x": 5}]}, "a": [{"x": 2}, {"x": 3}], "d": null}'
    local x = { x = "float64" }
    local file = tables(text, { a = x, b = x, c = x, d = x }, { optional = { "c", "d" } })
    assert.same(
      { { 2, 3 }, { 1 }, {}, {} },
      { file.a.x:totable(), file.b.x:totable(), file.c.x:totable(), file.d.x:totable() }
    )
  end)

  it("reads numbers exactly as Lua does, across the pieces of a large file", function()
    math.randomseed(1)
    local formats, texts, expected = { "%.2f", "%.9f", "%.17g", "%.3e", "%.0f" }, {}, {}
    for i = 1, 120000 do
      local text = formats[i % #formats + 1]:format((math.random() - 0.5) * 10 ^ math.random(-3, 9))
      texts[i], expected[i] = '{"x":' .. text .. "}", tonumber(text)
    end
    local read = records("[" .. table.concat(texts, ",") .. "]", { x = "float64" }).x:totable()
    annotating.near(expected, read, 0)
  end)

  for _, case in ipairs({
    { '[{"id": 1},\n{}]', "record 2: id is missing (line 2" },
    { '[{"id": "1"}]', "record 1: id must be a number, but is a string" },
    { '[{"id": [1]}]', "id must be a number, but is a list" },
    { '[{"id": 1.5}]', "id has 1.5, which is not a whole number" },
    { '[{"id": 3000000000}]', "id has 3000000000, which is out of range for int32" },
    { '[{"id": 1, "id": 2}]', "id appears twice" },
    { '[{"id": 1, "box": [1, 2, 3]}]', "box must have 6 numbers, but has 3" },
    { '[{"id": 1, "box": [[1, 2, 3], [4, 5, 6]]}]', "box must have rows of 2 numbers, but has one of 3" },
    { '[{"id": 1, "box": [1, null]}]', "box must hold only numbers, but has null" },
    { '[{"id": 1, "box": [1e999]}]', "out of range for float64" },
    { '[{"id": 1, "box": {}}]', "box must be a list of numbers, but is an object" },
    { '[{"id": 1, "pairs": [1, 2, 3]}]', "pairs must have a multiple of 2 numbers, but has 3" },
    { "[3]", "record 1: must be an object, but is a number" },
    { "{}", "the file must be a list of records, but is an object" },
    { '[\n\n{"id": 1,}]', "(line 3" },
    { '[{"id": 1}', "not valid JSON: parse error: premature EOF" },
    { '[{"id": NaN}]', "NaN and Infinity are not numbers" },
    { '[{"id": -Infinity}]', "NaN and Infinity are not numbers (line 1" },
    { "[] []", "trailing garbage" },
    { "", "not valid JSON" },
    { "\255\254[\0]\0", "must be UTF-8" },
    { '[{"x": ' .. ("["):rep(100000), "nested deeper than the max_nesting limit" },
  }) do
    it("reports as bad data: " .. case[2], function()
      local message = raises(case[2], records, case[1], {
        id = "int32",
        box = { type = "float64", shape = { 3, 2 }, default = 0 },
        pairs = { type = "float32", shape = { 2 }, ragged = true, default = 0 },
      })
      assert.equal(folder .. "/data.json", errors.as_bad_data(message).file)
    end)
  end

  it("passes over Python's NaN and Infinity, and text that is not UTF-8, in fields that are not asked for", function()
    local record =
      '{"area": NaN, "more": [-Infinity, Infinity], "note": "caf\233 NaN \\" I\\\\", "id": 7, "name": "NaN"}'
    local count = 40000 -- Enough that the words straddle the pieces in which the file is read.
    local read = records("[" .. record:rep(count, ",") .. "]", { id = "int32", name = "string" })
    assert.same({ count, 7, "NaN" }, { #read.id, read.id[count], read.name[count] })
    raises("record 1: note is not valid UTF-8", records, "[" .. record .. "]", { note = "string" })
    raises("a word has no quotes", records, '[{"x": None}]', {})
  end)

  it("reads ids that are numbers or strings", function()
    local text = '[{"id": 7}, {"id": "7"}, {"id": 7.0}, {"id": "007"}, {"id": "a b"}, {"id": 18446744073709551615}]'
    assert.same({ 7, 7, 7, "007", "a b", "18446744073709551615" }, records(text, { id = "id" }).id)
  end)

  it("notes faults and reads on, if lenient", function()
    local text =
      '[{"n": "12", "box": ["1.5", null]}, {"n": {"a": [1]}, "box": [1, [2, "x"]]}, {"n": "", "box": [NaN, 4]}]'
    local fields = { n = "int32", box = { type = "float64", shape = { 2 } } }
    local columns, faults = json.records(files.write(folder .. "/data.json", text), fields, { lenient = true })
    assert.same({ 12, 0, 0 }, columns.n:totable())
    local box = columns.box:totable()
    assert.same(
      { 1.5, true, { 0, 0 }, true, 4 },
      { box[1][1], box[1][2] ~= box[1][2], box[2], box[3][1] ~= box[3][1], box[3][2] }
    )
    assert.same({
      n = { [2] = "must be a number, but is an object", [3] = "is missing" },
      box = { [2] = "must hold only numbers, but has a string" },
    }, faults)
  end)

  it("names the list that is wrong", function()
    local lists = { images = { id = "int32" } }
    raises("has no list called images", tables, '{"pictures": []}', lists)
    raises("must be an object with a list called images, but is a list", tables, "[]", lists)
    raises("images must be a list of records, but is a number", tables, '{"images": 3}', lists)
    raises("images appears twice", tables, '{"images": [], "images": []}', lists)
    raises("record 2 of images: id is missing", tables, '{"images": [{"id": 1}, {}]}', lists)
  end)

  it("refuses to buffer an endless value", function()
    raises("has a value longer than 32 MB", records, '[{"x": "' .. ("a"):rep(35 * 2 ^ 20), {})
  end)

  it("checks its declarations", function()
    raises('json.records: id: type must be one of "string"', records, "[]", { id = "int" })
    raises("a size must be a whole number", records, "[]", { id = { type = "int32", shape = { 0 } } })
    raises("a string has no shape", records, "[]", { id = { type = "string", ragged = true } })
    raises("the number of lists", tables, "{}", {})
    raises("an optional list", tables, "{}", { a = {} }, { optional = { "b" } })
  end)

  it("fails cleanly whichever allocation fails", function()
    local path = files.write(folder .. "/small.json", '[{"a": "x", "b": [1, 2]}]')
    local fields, failures = { a = "string", b = { type = "int32", ragged = true } }, 0
    repeat
      runtime.stk_fail_allocation_after(failures)
      local succeeded, result = pcall(json.records, path, fields)
      local injected = runtime.stk_fail_allocation_after(-1) < 0
      assert.equal(not injected, succeeded)
      assert.truthy(succeeded or result:find("out of memory"))
      failures = failures + 1
    until succeeded
    assert.is_true(failures > 8)
  end)
end)
