local files = require("spec.support.files")
local idx = require("stoker").idx
local mutate = require("spec.support.mutate")

describe("stoker.idx", function()
  local path = files.temporary_folder() .. "/input"

  it("reads every type, big-endian", function()
    for bytes, expected in pairs({
      ["\0\0\8\2\0\0\0\1\0\0\0\2\1\255"] = { "uint8", { { 1, 255 } } },
      ["\0\0\9\1\0\0\0\2\1\255"] = { "int16", { 1, -1 } },
      ["\0\0\11\1\0\0\0\1\255\0"] = { "int16", { -256 } },
      ["\0\0\12\1\0\0\0\1\0\1\0\2"] = { "int32", { 65538 } },
      ["\0\0\13\1\0\0\0\1\63\192\0\0"] = { "float32", { 1.5 } },
      ["\0\0\14\2\0\0\0\1\0\0\0\1\192\4\0\0\0\0\0\0"] = { "float64", { { -2.5 } } },
    }) do
      local values = idx.load(files.write(path, bytes))
      assert.same(expected, { values:dtype(), values:totable() })
    end
  end)

  it("recognises gzip by content", function()
    files.shell([[printf '\0\0\10\1\0\0\0\2ab' | gzip > ]] .. files.quote(path))
    assert.equal("ab", idx.load(path):bytes())
  end)

  it("names the file and the cause", function()
    for cause, bytes in pairs({
      ["not an IDX file"] = "<html>",
      ["unknown IDX type 0x0A"] = "\0\0\10\1",
      ["truncated: it ends within the header"] = "\0\0\8\3\0\0\0\1",
      ["truncated: a shape of (4294967295) needs 4294967295 bytes"] = "\0\0\8\1\255\255\255\255x",
      ["too long"] = "\0\0\8\1\0\0\0\1xy",
    }) do
      assert.matches(path .. ": " .. cause, select(2, pcall(idx.load, files.write(path, bytes))), 1, true)
    end
  end)

  it("survives damage", function()
    mutate(path, "\0\0\11\2\0\0\0\2\0\0\0\1abcd", idx.load)
  end)
end)
