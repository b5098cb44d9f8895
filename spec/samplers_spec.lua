local files = require("spec.support.files")
local schedules = require("spec.support.schedules")
local stoker = require("stoker")

local samplers = stoker.samplers

local function draws(size, sampler, epoch)
  return schedules.take(schedules.new(size, { sampler = sampler, batch_size = 2 ^ 20 }), nil, epoch)[1].indices
end

---Allows five standard deviations, and so nothing at all where the chance is 0.
local function assert_frequencies(chances, indices)
  local counts = {}
  for _, index in ipairs(indices) do
    counts[index] = (counts[index] or 0) + 1
  end
  for index, chance in ipairs(chances) do
    assert.near(#indices * chance, counts[index] or 0, 5 * math.sqrt(#indices * chance * (1 - chance)) + 1e-9)
  end
end

describe("samplers.weighted", function()
  it("draws in proportion to any weights", function()
    for seed = 1, 30 do
      stoker.random.seed(seed)
      local weights, chances, total = { 1 }, {}, 1
      for i = 2, stoker.random.integer(1, 12) do
        weights[i] = stoker.random.choice({ 0, 1, 1, 0.1, 2, 9 })
        total = total + weights[i]
      end
      for i, weight in ipairs(weights) do
        chances[i] = weight / total
      end
      assert_frequencies(chances, draws(#weights, samplers.weighted(weights, { count = 20000 }), seed))
    end
  end)

  it("takes a tensor, and weights whose sum overflows", function()
    local weights = stoker.tensor.from({ 1.5e308, 0, 0.5e308 }, "float64")
    assert_frequencies({ 0.75, 0, 0.25 }, draws(3, samplers.weighted(weights, { count = 5000 })))
  end)

  it("depends on the epoch alone", function()
    local sampler = samplers.weighted(stoker.random.permutation(50))
    assert.equal(50, #draws(50, sampler))
    assert.same(draws(50, sampler, 2), draws(50, sampler, 2))
    assert.are_not.same(draws(50, sampler, 1), draws(50, sampler, 2))
  end)

  it("draws without replacement, the heavy samples tending to come first", function()
    local sampler, firsts = samplers.weighted({ 1, 0, 3, 6 }, { replacement = false }), {}
    for epoch = 1, 1000 do
      local indices = draws(4, sampler, epoch)
      firsts[epoch] = indices[1]
      table.sort(indices)
      assert.equal("1 3 4", table.concat(indices, " "))
    end
    assert_frequencies({ 0.1, 0, 0.3, 0.6 }, firsts)
  end)

  it("refuses weights that cannot be used", function()
    for message, arguments in pairs({
      ["weight 2 must be finite and not negative"] = { { 1, -1 } },
      ["weight 1 must be finite"] = { { 0 / 0, 1 } },
      ["no sample has a weight above 0"] = { { 0, 0 } },
      ["there are 1 for 2 samples"] = { { 1 } },
      ["cannot draw 2 of 1 samples"] = { { 1, 0 }, { replacement = false, count = 2 } },
      ["a list or a tensor of one dimension"] = { stoker.tensor.zeros("float32", 2, 1) },
    }) do
      assert.error_matches(function()
        draws(2, samplers.weighted(unpack(arguments)))
      end, message)
    end
  end)
end)

describe("samplers.class_balanced", function()
  it("draws each class equally often", function()
    local sampler = samplers.class_balanced({ 7, 7, 0, 7, 7, -2, -2 }, { count = 30000 })
    assert_frequencies({ 1 / 12, 1 / 12, 1 / 3, 1 / 12, 1 / 12, 1 / 6, 1 / 6 }, draws(7, sampler))
  end)

  it("refuses labels that are not whole numbers", function()
    assert.error_matches(function()
      draws(2, samplers.class_balanced({ 1, 0 / 0 }))
    end, "label 2 must be a whole number")
  end)
end)

describe("distributed = true", function()
  local function launched_with(env)
    local source = [[
      local getenv = os.getenv
      os.getenv = function(name) return getenv("LAUNCHED_" .. name) end
      local schedule = require("spec.support.schedules").new(9, { distributed = true })
      io.write(schedule.rank, " of ", schedule.world_size)
    ]]
    local prefixed = {} -- The specs may themselves be running under a launcher.
    for name, value in pairs(env) do
      prefixed["LAUNCHED_" .. name] = value
    end
    return (files.run(source, { env = prefixed }))
  end

  it("reads each launcher, the innermost first", function()
    assert.equal("2 of 3", launched_with({ OMPI_COMM_WORLD_RANK = 2, OMPI_COMM_WORLD_SIZE = 3 }))
    assert.equal("3 of 8", launched_with({ SLURM_PROCID = 3, SLURM_NTASKS = 8 }))
    assert.equal("0 of 2", launched_with({ SLURM_PROCID = 0, SLURM_NTASKS = 8, SLURM_STEP_NUM_TASKS = 2 }))
    assert.equal("0 of 1", launched_with({ SLURM_PROCID = 0, SLURM_NTASKS = 1 }))
    assert.matches("8 tasks, but srun did not start", launched_with({ SLURM_PROCID = 0, SLURM_NTASKS = 8 }))
    assert.equal("1 of 4", launched_with({ RANK = 1, WORLD_SIZE = 4, SLURM_PROCID = 0, SLURM_NTASKS = 1 }))
  end)

  it("says so when there is none, or its variables make no sense", function()
    assert.matches("found no launcher.*torchrun.*Open MPI.*Slurm", launched_with({ RANK = 0 }))
    assert.matches("RANK must be a whole number from 0 to 1, got 2", launched_with({ RANK = 2, WORLD_SIZE = 2 }))
    assert.matches('WORLD_SIZE must be .* got "two"', launched_with({ RANK = 0, WORLD_SIZE = "two" }))
  end)
end)
