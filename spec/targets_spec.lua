local annotating = require("spec.support.annotating")
local expect = require("spec.support.expect")
local stoker = require("stoker")

local list, near, raises, targets = annotating.list, annotating.near, expect.error, stoker.targets

---Keypoints from people whose coordinates have pixel centres at whole numbers.
local function keypoints(people, width, height)
  return stoker.keypoints(people, width, height):warp({ 1, 0, 0.5, 0, 1, 0.5 }, width, height)
end

describe("targets.heatmaps", function()
  local function heatmap(joint, size)
    return targets.heatmaps(keypoints({ joint }, 192, 256), { size = size, peak = 255 }):tensor()[1]
  end

  for size, expected in pairs({
    [15] = { 255, 236.82, 189.69, 131.05 },
    [11] = { 255, 225.04, 154.67, 82.79 },
    [9] = { 255, 216.75, 127.5, 55.25 },
    [7] = { 255, 198.33, 99.17, 28.33 },
    [5] = { 255, 170, 42.5, 0 },
  }) do
    it("has the published profile for size " .. size, function()
      local map = heatmap({ 83.9, 120, 1 }, size)
      near(expected, map[{ 31, { 21, 24 } }], 0.006)
      assert.equal(255, map:max())
    end)
  end

  it("lets reflection displace a peak", function()
    near({ 255, 223.125, 127.5, 31.875 }, heatmap({ 4, 120, 2 }, 5)[{ 31, { 1, 4 } }])
  end)

  it("leaves a map zero if its joint is hidden, outside or not a number", function()
    for _, joint in ipairs({ { 50, 50, 0 }, { -0.1, 50, 2 }, { 50, 256, 2 }, { 0 / 0, 1, 2 }, { 1e300, 1, 2 } }) do
      assert.equal(0, heatmap(joint, 15):abs():max())
    end
  end)

  local function blur_whole_map(people, width, height, size, sigma)
    local function reflect(i, n)
      return n == 1 and 0 or i < 0 and reflect(-i, n) or i >= n and reflect(2 * n - 2 - i, n) or i
    end
    local set, radius, largest = {}, (size - 1) / 2, 0
    for _, person in ipairs(people) do
      set[math.floor(person[1][2] / 4) * width + math.floor(person[1][1] / 4)] = 1
    end
    local map = list(width * height, function(at)
      local x, y, sum = (at - 1) % width, math.floor((at - 1) / width), 0
      for dy = -radius, radius do
        for dx = -radius, radius do
          local cell = set[reflect(y + dy, height) * width + reflect(x + dx, width)] or 0
          sum = sum + cell * math.exp(-(dx ^ 2 + dy ^ 2) / 2 / sigma ^ 2)
        end
      end
      largest = math.max(largest, sum)
      return sum
    end)
    return list(#map, function(at)
      return map[at] / largest
    end)
  end

  it("equals blurring the whole map, for crowds on maps of any size", function()
    math.randomseed(3)
    for _ = 1, 60 do
      local width, height, size = math.random(14), math.random(14), 2 * math.random(0, 7) + 1
      local people = list(math.random(6), function()
        return { { math.random() * width * 4, math.random() * height * 4 } }
      end)
      local drawn = targets.heatmaps(keypoints(people, width * 4, height * 4), { size = size, sigma = 2 })
      near(blur_whole_map(people, width, height, size, 2), drawn:tensor():view(width * height), 1e-5)
    end
  end)

  it("checks its arguments", function()
    raises("must be keypoints", targets.heatmaps, {}, { size = 5 })
    raises("size must be odd", targets.heatmaps, keypoints({ { 1, 1 } }, 8, 8), { size = 4 })
    raises("too large", targets.heatmaps, keypoints({ { 1, 1 } }, 2 ^ 22, 2 ^ 22), { size = 5 })
  end)
end)

describe("targets.limb_fields", function()
  local function field(people, options)
    options.limbs, options.magnitude, options.depth = { { 1, 2 } }, 127, true
    return targets.limb_fields(keypoints(people, 96, 64), options):tensor()
  end

  for half_width, cells in ipairs({ { 9, 15, 10, 10 }, { 8, 16, 9, 11 }, { 7, 17, 8, 12 } }) do
    it("covers the published cells at half-width " .. half_width, function()
      local expected = stoker.tensor.zeros("float32", 3, 16, 24)
      local columns, rows = { cells[1] + 1, cells[2] + 1 }, { cells[3] + 1, cells[4] + 1 }
      expected[{ 1, rows, columns }]:fill(127)
      expected[{ 3, rows, columns }]:fill(10)
      near(expected:totable(), field({ { 40.9, 40, 1, 300.7 }, { 60, 40, 2, 310.2 } }, { half_width = half_width }))
    end)
  end

  it("averages where people cross", function()
    local maps = field({ { { 20, 40, 2, 0 }, { 60, 40, 2, 10 } }, { { 40, 60, 2, 0 }, { 40, 20, 2, 30 } } }, {})
    near({ 63.5, -63.5, 20 }, maps[{ {}, 11, 11 }])
    near({ 0, -127, 30 }, maps[{ {}, 8, 11 }])
  end)

  it("rounds the halves of its bounds to even", function()
    -- The ends are at 10.5 and 13.5 cells, so the bounds are round(9.5) = 10 and round(14.5) = 14.
    near({ 0, 127, 127, 127, 127, 0 }, field({ { 42, 40, 2, 0 }, { 54, 40, 2, 0 } }, {})[{ 1, 11, { 10, 15 } }])
  end)

  it("covers what testing every cell does, at any slope and off the map", function()
    math.randomseed(5)
    for _ = 1, 150 do
      local ax, ay, ex, ey = math.random(-20, 110), math.random(-20, 80), math.random(-20, 110), math.random(-20, 80)
      local half_width, length = math.random(3), math.sqrt((ex - ax) ^ 2 + (ey - ay) ^ 2)
      local function between(cell, a, e)
        local function round(x)
          return x % 2 == 0.5 and math.floor(x) or math.floor(x + 0.5)
        end
        return cell >= round(math.min(a, e) / 4 - half_width) and cell < round(math.max(a, e) / 4 + half_width)
      end
      local expected = list(16 * 24, function(at)
        local x, y = (at - 1) % 24, math.floor((at - 1) / 24)
        local distance = math.abs((x - ax / 4) * ((ey - ay) / length) - (y - ay / 4) * ((ex - ax) / length))
        return length >= 4 and between(x, ax, ex) and between(y, ay, ey) and distance < half_width and 7 or 0
      end)
      near(expected, field({ { ax, ay, 2, 0 }, { ex, ey, 2, 7 } }, { half_width = half_width })[3]:view(16 * 24))
    end
  end)

  it("skips limbs that are short or not visible enough", function()
    assert.equal(0, field({ { 40, 40, 2, 0 }, { 43.9, 40, 2, 5 } }, {}):abs():max())
    assert.equal(0, field({ { 40, 40, 1, 0 }, { 60, 40, 2, 5 } }, { min_visibility = 2 }):abs():max())
  end)

  it("checks its limbs", function()
    raises("a limb's joint", targets.limb_fields, keypoints({ { 1, 1 } }, 8, 8), { limbs = { { 1, 2 } } })
    raises("needs 4 columns", field, { { 1, 1, 2 }, { 5, 5, 2 } }, {})
  end)
end)

describe("targets.yolo", function()
  ---The assigned slots, counted from 0, and the grids and lists as tensors.
  local function assigned(rows)
    local grids, lists = targets.yolo(stoker.boxes(rows, 416, 416), { classes = 20 })
    local slots = {}
    for level = 1, 3 do
      grids[level], lists[level] = grids[level]:tensor(), lists[level]:tensor()
      local side = grids[level]:size(1)
      for slot, objectness in ipairs(grids[level]:view(side * side * 3, 26):select(2, 5):totable()) do
        local cell = math.floor((slot - 1) / 3)
        local name = ("%d [%d, %d, %d]"):format(level - 1, math.floor(cell / side), cell % side, (slot - 1) % 3)
        slots[#slots + 1] = objectness == 1 and name or nil
      end
    end
    return table.concat(slots, "; "), grids, lists
  end

  it("assigns the first published box to every anchor that fits", function()
    local slots, grids, lists = assigned({ { 39.936, 251.68, 162.24, 360.672, 12, 0.25 } })
    assert.equal("1 [19, 6, 2]; 2 [9, 3, 0]; 2 [9, 3, 1]", slots)
    assert.same(
      { "52x52x3x26", "26x26x3x26", "13x13x3x26" },
      list(3, function(level)
        return tostring(grids[level]:size())
      end)
    )
    local box = { 101.088, 306.176, 122.304, 108.992 }
    near(
      list(26, function(i)
        return box[i] or ({ [5] = 1, [6] = 0.25, [18] = 0.9905 })[i] or 0.0005
      end),
      grids[2][{ 20, 7, 3 }],
      2e-5
    )
    near(
      list(26, function(i)
        return i == 6 and 1 or 0
      end),
      grids[1][{ 52, 52, 3 }],
      0
    )
    near({ box, { 0, 0, 0, 0 } }, lists[3][{ { 1, 2 } }])
    assert.same({ "150x4", 0 }, { tostring(lists[1]:size()), lists[1]:max() })
  end)

  it("gives the second published box the best of the nine", function()
    assert.equal("0 [12, 12, 0]", (assigned({ { 100, 100, 104, 104, 1 } })))
  end)

  it("keeps boxes within the grid and skips those without area", function()
    local _, _, lists = assigned({ { 0, 0, 416, 416, 1 }, { -9, 414, -5, 422, 1 }, { 5, 5, 5, 50, 1 } })
    near({ 208, 208, 415, 415 }, lists[3][1])
    near({ { 0, 415, 4, 8 }, { 0, 0, 0, 0 } }, lists[1][{ { 1, 2 } }])
  end)

  it("lets a later box overwrite its slot, and wraps the list", function()
    local _, grids, lists = assigned(list(151, function(i)
      return { 100, 100, 104, 104 + i / 1000, i == 151 and 2 or 1 }
    end))
    near({ 0.0005, 0.9905 }, grids[1][{ 13, 13, 1, { 7, 8 } }])
    near({ 4.151, 4.002 }, lists[1][{ { 1, 2 }, 4 }])
  end)

  it("checks sizes and classes", function()
    raises("multiple of the stride 32", targets.yolo, stoker.boxes({}, 400, 400), { classes = 2 })
    raises("a box's class must be a whole number from 1 to 20", assigned, { { 1, 1, 5, 5, 0 } })
  end)
end)

describe("a target", function()
  local joints = keypoints({ { 5, 9 }, { 20, 2 } }, 32, 16)
  local narrow, wide = targets.heatmaps(joints, { size = 3 }), targets.heatmaps(joints, { size = 7 })

  it("stacks and concatenates", function()
    local joined = stoker.tensor.concat({ narrow:tensor(), wide:tensor() })
    assert.same(joined:totable(), targets.concat({ narrow, wide }):tensor():totable())
    assert.same(joined:view(2, 2, 4, 8):totable(), targets.stack({ narrow, wide }):tensor():totable())
    raises("do not match", targets.stack, { narrow, targets.concat({ narrow, wide }) })
    raises("must be a target", targets.concat, { narrow, joints })
  end)

  it("overwrites all of a destination of any type and strides", function()
    for _, into in ipairs({
      stoker.tensor.zeros("float32", 2, 4, 8),
      stoker.tensor.zeros("float64", 8, 4, 2):permute(3, 2, 1),
    }) do
      require("stoker.internal.values.kinds").of(wide).write(wide, into:fill(9)._object.array)
      assert.same(wide:tensor():totable(), into:totable())
    end
  end)
end)
