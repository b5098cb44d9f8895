local random = require("stoker").random

local DRAWS = 20000

local function moments(draw)
  local sum, squares = 0, 0
  for _ = 1, DRAWS do
    local value = draw()
    sum, squares = sum + value, squares + value * value
  end
  return sum / DRAWS, squares / DRAWS - (sum / DRAWS) ^ 2
end

describe("stoker.random", function()
  before_each(function()
    random.seed(7)
  end)

  it("repeats for one seed and not for another", function()
    local first = random.permutation(20)
    random.seed(7)
    assert.same(first, random.permutation(20))
    random.seed(8)
    assert.are_not.same(first, random.permutation(20))
  end)

  it("has the mean and variance of each distribution", function()
    for _, case in ipairs({
      { random.uniform, 2, 5, mean = 3.5, variance = 9 / 12 },
      { random.integer, -1, 4, mean = 1.5, variance = 35 / 12 },
      { random.normal, 3, 2, mean = 3, variance = 4 },
      { random.beta, 2, 5, mean = 2 / 7, variance = 10 / 392 },
      { random.beta, 0.2, 0.2, mean = 0.5, variance = 1 / 5.6 },
      { random.beta, 1e-6, 1e-6, mean = 0.5, variance = 0.25 },
    }) do
      local mean, variance = moments(function()
        return case[1](case[2], case[3])
      end)
      assert.near(case.mean, mean, 4 * math.sqrt(case.variance / DRAWS))
      assert.near(case.variance, variance, 0.05 * case.variance)
    end
  end)

  it("takes chances and chooses fairly", function()
    local share = moments(function()
      return random.chance(0.3) and random.choice({ 0, 0, 0, 4 }) or 0
    end)
    assert.near(0.3, share, 0.03)
    assert.same({ false, true }, { random.chance(0), random.chance(1) })
  end)

  it("gives every permutation equally often", function()
    local counts, kinds = {}, 0
    for _ = 1, 6000 do
      local key = table.concat(random.permutation(3))
      counts[key] = (counts[key] or 0) + 1
    end
    for _, count in pairs(counts) do
      assert.near(1000, count, 120)
      kinds = kinds + 1
    end
    assert.equal(6, kinds)
  end)

  it("refuses bad arguments", function()
    assert.matches("high must be a whole number of at least 3", select(2, pcall(random.integer, 3, 2)))
    assert.matches("must be a number from 0 to 1", select(2, pcall(random.chance, 1.5)))
    assert.matches("a list that is not empty", select(2, pcall(random.choice, {})))
  end)
end)
