local stoker = require("stoker")

describe("stoker.strings", function()
  it("holds any bytes", function()
    local items = { "a.jpg", "", "zero\0byte", ("long"):rep(5000) }
    local list = stoker.strings(items):append("last")
    items[5] = "last"
    assert.same(items, list:totable())
    assert.same({ 5, "zero\0byte", "strings (5)" }, { #list, list[3], tostring(list) })
    assert.equal(0, #stoker.strings())
  end)

  it("is walked by ipairs and pairs", function()
    for _, walk in ipairs({ ipairs, pairs }) do
      local seen = {}
      for i, text in walk(stoker.strings({ "a", "b" })) do
        seen[i] = text
      end
      assert.same({ "a", "b" }, seen)
    end
  end)

  it("refuses bad indices and items", function()
    local list = stoker.strings({ "a", "b" })
    for _, index in ipairs({ 0, 3, 1.5 }) do
      assert.error_matches(function()
        return list[index]
      end, "the index must be a whole number from 1 to 2")
    end
    assert.error_matches(function()
      list[1] = "c"
    end, "cannot be assigned")
    assert.error_matches(function()
      stoker.strings({ "a", 2 })
    end, "item 2 must be a string")
  end)

  it("cannot grow once shared, or be read once freed", function()
    local list = stoker.strings({ "a" })
    list._object.read_only = true
    assert.error_matches(function()
      list:append("b")
    end, "read%-only")
    stoker.release(list)
    assert.error_matches(function()
      return list[1]
    end, "used after it was freed")
  end)
end)
