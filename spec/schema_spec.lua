local files = require("spec.support.files")
local schema = require("stoker.internal.base.schema")

local RULES = {
  root = { type = "path", required = true },
  batch_size = { type = "integer", default = 1, min = 1 },
  ratio = { type = "number", min = 0, max = 1 },
  shuffle = { type = "boolean", default = true },
  shard = { one_of = { "strided", "contiguous" } },
  size = { type = "integer|table" },
}

local function problem(given)
  return (select(2, pcall(schema.apply, given, RULES, "loader")))
end

describe("settings", function()
  it("get their defaults in a copy, and false is a value", function()
    local given = { root = "data", shuffle = false, size = { 1, 2 } }
    assert.same(
      { root = "data", batch_size = 1, shuffle = false, size = { 1, 2 } },
      schema.apply(given, RULES, "loader")
    )
    assert.is_nil(given.batch_size)
  end)

  it("that are unknown name the nearest valid one", function()
    for wrong, right in pairs({ batchSize = "batch_size", shufle = "shuffle", data_root = "root" }) do
      local expected = ('loader: unknown option "%s"; did you mean "%s"?'):format(wrong, right)
      assert.matches(expected, problem({ root = "data", [wrong] = 1 }), 1, true)
    end
    assert.matches("it takes none", select(2, pcall(schema.apply, { x = 1 }, {}, "script")))
  end)

  it("that are like no valid one list them all", function()
    assert.matches('"state"; the choices are batch_size, ratio, root, shard, shuffle, size$', problem({ state = 1 }))
  end)

  it("that are paths may begin in the home folder", function()
    local program = [[for _, given in ipairs({ { root = "~/a" }, { root = "~a" }, { root = "a/~/b" }, {} }) do
      local rules = { root = { type = "path", default = "~/b" }, text = { type = "string", default = "~/c" } }
      local found = require("stoker.internal.base.schema").apply(given, rules, "loader")
      io.write(found.root, " ", found.text, "\n")
    end]]
    local command = "luajit -e " .. files.quote(program)
    assert.equal("/h%1/a ~/c\n~a ~/c\na/~/b ~/c\n/h%1/b ~/c\n", (files.shell("HOME=/h%1 " .. command)))
    assert.matches("^~/a ", (files.shell("env -u HOME " .. command)))
  end)

  it("show a tensor without its elements", function()
    assert.matches("got tensor uint8 9x9$", problem({ root = require("stoker").tensor.zeros("uint8", 9, 9) }))
  end)

  it("that come again are checked again if they have changed", function()
    local checked = schema.checker({ depth = { one_of = { 8, 16 }, default = 8 }, exif = { type = "boolean" } }, "load")
    local given = { depth = 16 }
    assert.same({ { depth = 16 }, { depth = 16 }, { depth = 8 } }, { checked(given), checked(given), checked() })
    given.depth = 12
    assert.matches("depth must be one of 8, 16", select(2, pcall(checked, given)))
    given.depth, given.exiff = 16, true
    assert.matches('unknown option "exiff"', select(2, pcall(checked, given)))
    assert.same({ depth = 8, exif = false }, checked({ exif = false }))
  end)

  it("that are missing or ill-typed say what is wanted", function()
    for expected, given in pairs({
      ['the option "root" is required'] = {},
      ["the options must be a table, got 5"] = 5,
      ["root must be a path"] = { root = "a\0b" },
      ['batch_size must be a whole number of at least 1, got "8"'] = { root = "", batch_size = "8" },
      ["batch_size must be a whole number of at least 1, got 1.5"] = { root = "", batch_size = 1.5 },
      ["ratio must be a number from 0 to 1, got nan"] = { root = "", ratio = 0 / 0 },
      ["shuffle must be a boolean, got 0"] = { root = "", shuffle = 0 },
      ['shard must be one of "strided", "contiguous", got "%s"'] = { root = "", shard = "%s" },
      ["size must be a whole number or a table, got true"] = { root = "", size = true },
    }) do
      assert.matches(expected, problem(given), 1, true)
    end
  end)
end)
