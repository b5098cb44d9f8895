local files = require("spec.support.files")
local loading = require("spec.support.loading")
local stoker = require("stoker")
local traversal = require("stoker.internal.base.traversal")

describe("table traversal", function()
  after_each(loading.clean_up)

  it("survives loops that an old LuaJIT miscompiles, on a worker and in init", function()
    for _, early in ipairs({ false, true }) do
      local program = [[
        local settings = { dataset = "spec/fixtures/nested_traversals.lua", options = { early = %s }, threads = 1 }
        for _, batch in require("stoker").loader(settings):run() do io.write(batch.odd[1]) end]]
      assert.same({ "1", 0 }, { files.run(program:format(early)) })
    end
  end)

  it("visits what the built-in functions do", function()
    for _, value in ipairs({ {}, { 5, false, x = 1, [2.5] = "y" } }) do
      local seen = {}
      for key, item in traversal.pairs(value) do
        seen[key] = item
      end
      assert.same(value, seen)
      assert.same(
        { select("#", next(value)), next(value) },
        { select("#", traversal.next(value)), traversal.next(value) }
      )
    end
    local step, list, first = traversal.pairs(stoker.strings({ "a" }))
    assert.same({ 1, "a" }, { step(list, first) })
  end)

  it("blames the script for a wrong argument, and leaves the caller's globals as they were", function()
    local before = { pairs, next }
    local message = loading.failure("function D:get()\nfor _ in pairs(nil) do end end", { threads = 0 })
    assert.matches("^sample 1: [^:]*:2: bad argument #1 to '[^']*' %(table expected, got nil%)$", message)
    assert.same(before, { _G.pairs, _G.next })
  end)
end)
