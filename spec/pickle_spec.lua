local files = require("spec.support.files")
local mutate = require("spec.support.mutate")
local pickle = require("stoker").pickle
local pickles = require("spec.support.pickles")

describe("stoker.pickle", function()
  local path = files.temporary_folder() .. "/input"

  local function load(bytes)
    return pickle.load(files.write(path, bytes))
  end

  it("reads Python 2's plain data", function()
    assert.same(
      { 7, 258, -2, "ab", "c", true, false, {} },
      load("\128\2(K\7M\2\1J\254\255\255\255U\2abT\1\0\0\0c\136\137)t.")
    )
    assert.same({ k = { 1, { 2 } } }, load("\128\2}U\1k]K\1aK\2\133as."))
    assert.equal(pickle.none, load("N."))
    local shared = load("]q\1K\5ar\0\1\0\0h\1j\0\1\0\0\135.")
    assert.is_true(shared[1] == shared[2] and shared[1] == shared[3] and shared[1][1] == 5)
  end)

  it("reads arrays in either order, and recalls them", function()
    assert.same({ { 1, 2, 3 }, { 4, 5, 6 } }, load(pickles.byte_matrix(2, 3, "\1\2\3\4\5\6") .. "."):totable())
    local twice = load(pickles.byte_matrix(2, 3, "\1\2\3\4\5\6", true) .. "h\5\134.")
    assert.same({ { 1, 3, 5 }, { 2, 4, 6 } }, twice[2]:totable())
  end)

  it("reads what Python 3 and NumPy write", function()
    -- pickle.dumps({"a": numpy.array([[1, -2]], ">i2"), "b": [0.5, -2**40, b"x"]}, 4)
    local hex = "800495b4000000000000007d94288c0161948c166e756d70792e5f636f72652e6d756c74696172726179948c0c5f7265"
      .. "636f6e7374727563749493948c056e756d7079948c076e6461727261799493944b0085944301629487945294284b014b"
      .. "014b02869468058c0564747970659493948c02693294898887945294284b038c013e944e4e4e4affffffff4affffffff"
      .. "4b007494628943040001fffe947494628c0162945d9428473fe00000000000008a060000000000ff4301789465752e"
    local data = load((hex:gsub("..", function(digits)
      return string.char(tonumber(digits, 16))
    end)))
    assert.same({ "int16", { { 1, -2 } }, { 0.5, -2 ^ 40, "x" } }, { data.a:dtype(), data.a:totable(), data.b })
  end)

  local function assert_contents(data)
    assert.same({ -1, 2 ^ 40, 2 ^ 64, 0.1, true, false, "é\\u0041\n😀", "\0\255", "\128", {} }, data.plain)
    assert.same({ { 3 }, { 4 }, { 5 }, { a = 6 }, { a = { 7 } }, { a = 2 } }, data.collections)
    assert.same({ "/a/b.jpg", "C:/a/b.jpg" }, data.paths)
    assert.same({ -3, 1.5, false, "é", "" }, data.scalars)
    for name, dtype in pairs({ C = "float32", Fortran = "int16", permuted = "uint8", strided = "int64" }) do
      assert.equal(dtype, data.cubes[name]:dtype())
      assert.same({ { { 0, 1 }, { 2, 3 } }, { { 4, 5 }, { 6, 7 } } }, data.cubes[name]:totable(), name)
    end
    for _, name in ipairs({ "Unicode", "Fortran", "bytes", "objects", "any length" }) do
      assert.same({ { "a", "é猫" }, { "", "x😀" } }, data.words[name], name)
    end
  end

  for protocol = 0, 5 do
    it("reads what NumPy 2 saves at protocol " .. protocol, function()
      assert_contents(pickle.load(("spec/fixtures/arrays/protocol%d.pkl"):format(protocol)))
    end)
  end

  it("reads a file that is gzipped, or that Windows wrote as text", function()
    assert_contents(pickle.load("spec/fixtures/arrays/packed.pkl.gz"))
    assert_contents(load((files.read("spec/fixtures/arrays/protocol0.pkl"):gsub("\n", "\r\n"))))
  end)

  it("reads Python 2's default protocol", function()
    local text = "(lp0\nS'a\\\\x41\\xff\\n'\np1\naS\"'\"\naI01\naL5L\naF-inf\nag1\n"
      .. "accollections\nOrderedDict\n((l(lS'k'\naI2\naatRa."
    assert.same({ "a\\x41\255\n", "'", true, 5, -math.huge, "a\\x41\255\n", { k = 2 } }, load(text))
  end)

  it("reads a NaN of any bits as a NaN", function()
    for _, bits in ipairs({ ("\255"):rep(8), "\255\253\128\0\0\0\0\8" }) do
      assert.equal("nan", tostring(load("G" .. bits .. ".")))
      assert.equal("nan", tostring(require("stoker").tensor.from_bytes(bits, "float64", "big")[1]))
    end
  end)

  it("refuses other globals and malformed files, saying where", function()
    for cause, bytes in pairs({
      ['at byte 2: the global "builtins.print" is not allowed'] = "\128\2cbuiltins\nprint\nU\1x\133R.",
      ["at byte 2: unknown opcode 0x69"] = "\128\2i",
      ["at byte 0: truncated"] = "T\255\255\255\127abc",
      ["at byte 0: too few values"] = ".",
      ["at byte 1: there is no mark"] = "]e.",
      ["at byte 0: memo slot 9 is empty"] = "h\9.",
      ["save a table with to_csv"] = "cpandas.core.frame\nDataFrame\n.",
      ["such as torch.save"] = "PK\3\4",
      ["saved out of band"] = "\128\5\151.",
      ["Lua rounds both"] = "(I9007199254740992\nNI9007199254740993\nNd.",
      ["larger than the file"] = "c_codecs\nencode\nq\1(V" .. ("a"):rep(99) .. "\nVlatin1\ntq\2" .. ("h\1h\2R"):rep(9),
      ["a call that makes neither"] = "cnumpy\nndarray\n)R.",
      ["needs 6 bytes of data, but there are 2"] = pickles.byte_matrix(2, 3, "ab") .. ".",
    }) do
      local _, problem = pcall(load, bytes)
      assert.matches(path .. ": ", problem, 1, true)
      assert.matches(cause, problem, 1, true)
    end
  end)

  it("survives damage", function()
    local items = { data = pickles.byte_matrix(2, 2, "abcd", true), labels = pickles.value({ 1, 300 }), same = "h\5" }
    mutate(path, pickles.dictionary(items), pickle.load)
    mutate(path, files.read("spec/fixtures/arrays/protocol0.pkl"), pickle.load)
    mutate(path, files.read("spec/fixtures/arrays/protocol5.pkl"), pickle.load)
  end)
end)
