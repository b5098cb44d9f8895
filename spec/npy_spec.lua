local files = require("spec.support.files")
local mutate = require("spec.support.mutate")
local stoker = require("stoker")
local npy, tensor = stoker.npy, stoker.tensor

local function file(descr, shape, data, options)
  options = options or {}
  local header = ("{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n"):format(
    descr,
    options.fortran or "False",
    shape
  )
  local length = string.char(#header, 0) .. (options.version and "\0\0" or "")
  return "\147NUMPY" .. string.char(options.version or 1, 0) .. length .. header .. data
end

describe("stoker.npy", function()
  local path = files.temporary_folder() .. "/input"

  local function load(...)
    local t = npy.load(files.write(path, file(...)))
    return { t:dtype(), t:totable() }
  end

  it("writes the bytes that NumPy writes", function()
    npy.save(path, tensor.from({ { 1, 3 }, { 2, -1 } }, "int16"):transpose(1, 2))
    local header = "{'descr': '<i2', 'fortran_order': False, 'shape': (2, 2), }" .. (" "):rep(58) .. "\n"
    assert.equal("\147NUMPY\1\0\118\0" .. header .. "\1\0\2\0\3\0\255\255", files.read(path))
  end)

  it("reads back every type and shape, with bfloat16 widened", function()
    for dtype in pairs(require("stoker.internal.base.dtypes").codes) do
      for _, values in ipairs({ 5, {}, { 1, 2 }, { { { 1, 2, 3 } }, { { 4, 5, 250 } } } }) do
        npy.save(path, tensor.from(values, dtype))
        assert.same(values, npy.load(path):totable())
        assert.equal(dtype == "bfloat16" and "float32" or dtype, npy.load(path):dtype())
      end
    end
  end)

  it("reads either byte order, Fortran order and all versions", function()
    assert.same({ "float32", { 1, -2 } }, load("'>f4'", "(2,)", "\63\128\0\0\192\0\0\0"))
    assert.same({ "float16", 1.5 }, load("'<f2'", "()", "\0\62", { version = 2 }))
    local by_column = load('"|u1"', "(2L, 3L)", "\1\2\3\4\5\6", { fortran = "True", version = 3 })
    assert.same({ "uint8", { { 1, 3, 5 }, { 2, 4, 6 } } }, by_column)
  end)

  it("widens the types that tensors lack", function()
    assert.same({ "uint8", { 1, 0 } }, load("'|b1'", "(2,)", "\1\0"))
    assert.same({ "int16", { 127, -128, -1 } }, load("'|i1'", "(3,)", "\127\128\255"))
    assert.same({ "int64", { 2 ^ 32 - 1, 1 } }, load("'<u4'", "(2,)", "\255\255\255\255\1\0\0\0"))
    assert.same({ "int64", { 2 ^ 56 } }, load("'>u8'", "(1,)", "\1\0\0\0\0\0\0\0"))
  end)

  it("reads arrays of text and of objects as lists", function()
    assert.same({ { "a", "é猫" }, { "", "x😀" } }, npy.load("spec/fixtures/arrays/words.npy"))
    assert.same({ "a\0b", "" }, npy.load(files.write(path, file("'|S3'", "(2,)", "a\0b\0\0\0"))))
    local ragged = npy.load("spec/fixtures/arrays/ragged.npy")
    assert.same({ 2, { 0 }, { 0, 1 } }, { #ragged, ragged[1]:totable(), ragged[2]:totable() })
    assert.same({ a = 1 }, npy.load("spec/fixtures/arrays/dictionary.npy"))
    mutate(path, files.read("spec/fixtures/arrays/words.npy"), npy.load)
  end)

  it("names the file and the cause", function()
    for cause, bytes in pairs({
      ["not a .npy file"] = "",
      ["this is a zip archive"] = "PK\3\4",
      ["truncated: it ends within the header"] = file("'<f4'", "(2,)", ""):sub(1, 30),
      ["truncated: a shape of (2) needs 8 bytes of data, but there are 3"] = file("'<f4'", "(2,)", "abc"),
      ["the array's shape is impossibly large"] = file("'<f4'", "(0, 99999999999, 99999999999)", ""),
      ['the element type "O" is not supported'] = file("'|O'", "(1,)", "x"),
      ['the element type "M8[s]" is not supported; save dates as int64'] = file("'<M8[s]'", "(0,)", ""),
      ["a string has a character that is not in Unicode"] = file("'<U1'", "(1,)", "abcd"),
      ["the array's strings have no width"] = file("'<U0'", "(99999999999,)", ""),
      ["arrays of records"] = file("[('a', '<f4')]", "(1,)", "abcd"),
      ["a uint64 value is too large"] = file("'<u8'", "(1,)", ("\255"):rep(8)),
      [".npy version 9"] = file("'|u1'", "(1,)", "x", { version = 9 }),
    }) do
      assert.matches(path .. ": " .. cause, select(2, pcall(npy.load, files.write(path, bytes))), 1, true)
    end
    assert.matches(path .. "/x.npy", select(2, pcall(npy.save, path .. "/x.npy", tensor.from(1))), 1, true)
  end)

  it("survives damage", function()
    mutate(path, file("'>i2'", "(2, 3)", ("ab"):rep(6), { fortran = "True" }), npy.load)
  end)

  it("reads real files as NumPy does", function()
    local folder = files.shared("data/files/npy")
    for name, expected in pairs({
      ["2011_000003.npy"] = { kind = "int32 338x500", sum = 488405.0 },
      ["test_h36m_2d_detection.npy"] = { kind = "float64 4x17x3", sum = 64098.154556274414 },
      ["v_test1.npy"] = { kind = "float64 665x32", sum = 13910.020734011761 },
    }) do
      local t = npy.load(folder .. "/" .. name)
      assert.equal(expected.kind, t:dtype() .. " " .. tostring(t:size()))
      assert.near(expected.sum, t:sum(), 1e-6)
    end
  end)
end)
