local stoker = require("stoker")

local function split(rows, devices, options)
  local sizes, data, next_row = {}, stoker.tensor.zeros("int32", rows, 2), 0
  for i, slice in ipairs(stoker.split_and_load(data, devices, options)) do
    assert.is_true(slice:data() == data:data() + 2 * next_row)
    sizes[i], next_row = #slice, next_row + #slice
  end
  return sizes
end

describe("stoker.split_and_load", function()
  it("gives consecutive views, and keeps data and labels together", function()
    for _, case in ipairs({
      { samples = 10, devices = 4, multiplier = 1, data = { 2, 2, 2, 4 }, labels = { 2, 2, 2, 4 } },
      { samples = 3, devices = 4, multiplier = 1, data = { 1, 1, 1 }, labels = { 1, 1, 1 } },
      { samples = 5, devices = 2, multiplier = 3, data = { 6, 9 }, labels = { 2, 3 } },
      { samples = 2, devices = 4, multiplier = 3, data = { 3, 3 }, labels = { 1, 1 } },
      { samples = 1, devices = 4, multiplier = 3, data = { 3 }, labels = { 1 } },
      { samples = 0, devices = 2, multiplier = 1, data = {}, labels = {} },
    }) do
      local options = { even_split = false, multiplier = case.multiplier }
      assert.same(case.data, split(case.samples * case.multiplier, case.devices, options))
      assert.same(case.labels, split(case.samples, case.devices, { even_split = false }))
    end
  end)

  it("splits evenly by default, among a count or a list of devices", function()
    assert.same({ 3, 3 }, split(6, { "gpu0", "gpu1" }))
    assert.error_matches(function()
      split(10, 4)
    end, "10 samples cannot be split evenly among 4 devices")
    assert.error_matches(function()
      split(6, 2, { multiplier = 2 })
    end, "3 samples cannot be split evenly among 2 devices")
  end)

  it("refuses rows that are not whole samples", function()
    assert.error_matches(function()
      split(7, 1, { multiplier = 3 })
    end, "7 rows are not a multiple of the multiplier 3")
  end)
end)
