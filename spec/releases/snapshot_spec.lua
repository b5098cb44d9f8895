local snapshot = require("spec.releases.support.snapshot")
local stoker = require("stoker")

describe("a snapshot", function()
  local function holds(was, is)
    return (pcall(snapshot.check, snapshot.take(was), is, "result"))
  end

  it("allows new keys, but no other change of a table", function()
    assert.is_true(holds({ a = { 1, "b" } }, { a = { 1, "b" }, c = 1 }))
    for _, changed in ipairs({ false, { 1 }, { 1, "b", 2 }, { 1.001, "b" }, { 1, "c" } }) do
      assert.is_false(holds({ a = { 1, "b" } }, { a = changed or nil }))
    end
    assert.is_false(holds(2 ^ 40, 2 ^ 40 + 1))
  end)

  it("allows a pixel one level, and not two", function()
    local function forms(grey)
      local picture = stoker.image.new(64, 64, { grey, 9, 9 })
      local info = { kinds = { input = { kind = "image", std = { 0.2, 0.25, 0.25 } } } }
      local normalized = picture:normalize(0.5, info.kinds.input.std):tensor()
      return { picture, picture:float(), { batch = { input = normalized }, info = info } }
    end
    for i, was in ipairs(forms(100)) do
      assert.same({ true, false }, { holds(was, forms(101)[i]), holds(was, forms(102)[i]) })
    end
  end)

  it("notices one element that moves or appears in a large, sparse tensor", function()
    local function with_ones(...)
      local tensor = stoker.tensor.zeros("float32", 100000)
      for _, at in ipairs({ ... }) do
        tensor[at] = 1
      end
      return tensor
    end
    assert.is_true(holds(with_ones(2), with_ones(2)))
    assert.is_false(holds(with_ones(2), with_ones(3)))
    assert.is_false(holds(with_ones(2), with_ones(2, 3)))
    assert.is_false(holds(with_ones(2), with_ones(2):to("float64")))
  end)
end)
