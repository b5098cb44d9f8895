local schedules = require("spec.support.schedules")
local stoker = require("stoker")

local new, take, show, with = schedules.new, schedules.take, schedules.show, schedules.with

local BUCKETS = { { 1, 2 }, { 3, 1 }, { 1, 1 }, { 2, 1 } }

local function permuting(_, context)
  return stoker.random.permutation(context.size)
end

---Any mixture of the ordering settings.
local function arbitrary_case(seed)
  local random = stoker.random
  random.seed(seed)
  local size, ratios = random.integer(1, 40), {}
  for i = 1, size do
    ratios[i] = random.choice({ 0.5, 0.5, 1, 2 })
  end
  local window, buckets = random.chance(0.4) and random.integer(1, 3) or nil, random.chance(0.35) and BUCKETS or nil
  local sampler = not window and random.chance(0.3) and permuting or nil
  local shard_sizes, left = {}, size
  while left > 0 do
    shard_sizes[#shard_sizes + 1] = random.integer(0, math.min(left, 9))
    left = left - shard_sizes[#shard_sizes]
  end
  return size,
    {
      seed = seed,
      ratios = ratios,
      batch_size = random.integer(1, 5),
      world_size = random.integer(1, 5),
      sampler = sampler,
      shuffle = window ~= nil or not sampler and random.chance(0.7),
      shuffle_window = window,
      shard_sizes = shard_sizes,
      buckets = buckets,
      even_steps = random.chance(0.3),
      even_shards = random.chance(0.7),
      group_by_aspect = not buckets and random.choice({ false, true, { 0.75, 1.5 } }),
      multiscale = not buckets and random.chance(0.5) and { sizes = { 1, 2, 3 }, step = 2 } or nil,
      shard = random.choice({ "strided", "contiguous" }),
      drop_last = random.chance(0.3),
    }
end

local function append(list, more)
  for _, item in ipairs(more) do
    list[#list + 1] = item
  end
  return list
end

local function tally(seen, batches)
  for _, batch in ipairs(batches) do
    for i, index in ipairs(batch.indices) do
      seen[index] = (seen[index] or 0) + ((batch.repeated[i] or batch.epoch > 1) and 0 or 1)
    end
  end
end

---Under buckets, a batch has the shape of its samples, and the one that other ranks have at that step.
local function assert_shapes(shapes, settings, batches)
  for step, batch in ipairs(settings.buckets and batches or {}) do
    shapes[step] = shapes[step] or batch.size
    assert.same(shapes[step], batch.size, "seed " .. settings.seed)
    for _, index in ipairs(batch.indices) do
      assert.equal(settings.ratios[index], batch.size[1] / batch.size[2])
    end
  end
end

local function assert_each_once(seen, size, seed)
  for index = 1, size do
    assert.equal(1, seen[index], "seed " .. seed)
  end
end

describe("ranks under any mixture of settings", function()
  it("take as many steps as each other, and each sample once apart from flagged padding", function()
    for seed = 1, 600 do
      local size, settings = arbitrary_case(seed)
      local seen, steps, shapes = {}, nil, {}
      for rank = 0, settings.world_size - 1 do
        local batches = take(new(size, with(settings, { rank = rank })))
        steps = settings.even_shards and steps or #batches
        assert.equal(steps, #batches, "seed " .. seed)
        tally(seen, batches)
        assert_shapes(shapes, settings, batches)
        for _, batch in ipairs(settings.drop_last and batches or {}) do
          assert.equal(settings.batch_size, batch.count)
        end
        for _, batch in ipairs(settings.group_by_aspect and batches or {}) do
          for _, index in ipairs(batch.indices) do
            assert.equal(settings.ratios[batch.indices[1]] < 1, settings.ratios[index] < 1)
          end
        end
      end
      if not settings.drop_last then
        assert_each_once(seen, size, seed)
      end
    end
  end)
end)

describe("a saved state", function()
  it("continues an epoch after any batch", function()
    for seed = 1, 60 do
      local size, settings = arbitrary_case(seed)
      local unbroken = new(size, settings)
      local first, second = take(unbroken), take(unbroken)
      for stop = 0, #first do
        local stopped = new(size, settings)
        local batches = take(stopped, stop)
        local resumed = new(size, with(settings, { resume = stopped:state() }))
        assert.same(stopped:state(), resumed:state())
        if stop < #first or stop == 0 then
          assert.equal(#first - stop, resumed:batches())
          append(batches, take(resumed))
        end
        assert.same({ first, second }, { batches, take(resumed) }, "seed " .. seed)
      end
    end
  end)

  it("continues iterations on every rank from rank 0's state, as start_iteration does", function()
    for seed = 1, 60 do
      local size, settings = arbitrary_case(seed)
      settings = with(settings, { iterations = 12, drop_last = false, world_size = math.min(size, 2) })
      settings.even_shards = settings.even_shards or settings.buckets ~= nil
      local last_rank = with(settings, { rank = settings.world_size - 1 })
      local unbroken = take(new(size, last_rank))
      for stop = 0, 12 do
        local stopped, rest = new(size, settings), { unpack(unbroken, stop + 1) }
        take(stopped, stop)
        assert.same(rest, take(new(size, with(last_rank, { resume = stopped:state() }))), "seed " .. seed)
        assert.same(rest, take(new(size, with(last_rank, { start_iteration = stop }))), "seed " .. seed)
      end
    end
  end)

  it("moves between numbers of ranks several times in an epoch, leaving each sample once", function()
    for seed = 1, 400 do
      local size, settings = arbitrary_case(seed)
      settings = with(settings, { shard = "strided", drop_last = false, even_shards = true })
      local seen, state = {}, nil
      repeat
        local stage = with(settings, { world_size = stoker.random.integer(1, 4), resume = state })
        local most, shapes = stoker.random.integer(0, 3), {}
        for rank = 0, stage.world_size - 1 do
          local schedule = new(size, with(stage, { rank = rank }))
          local batches = take(schedule, most)
          tally(seen, batches)
          assert_shapes(shapes, settings, batches)
          assert.same(rank > 0 and state or schedule:state(), schedule:state())
          state = schedule:state()
        end
      until state.epoch > 1
      assert_each_once(seen, size, seed)
    end
  end)

  it("goes on with the resumed epoch when that is asked for by number", function()
    local stopped = new(4, {})
    take(stopped, 3, 5)
    assert.equal("[3]", show(take(new(4, { resume = stopped:state() }), nil, 5)))
    assert.equal("[0] [1] [2] [3]", show(take(new(4, { resume = stopped:state() }), nil, 6)))
  end)

  it("of version 1 keeps its meaning", function()
    -- perm(1, 10) is 5 6 1 2 0 8 9 3 7 4. Three ranks took one sample each, then two did.
    local resume = dofile("spec/releases/0.1.0/stored/state_version_1.lua")
    assert.equal("[8] [3] [4]", show(take(new(10, { shuffle = true, world_size = 2, resume = resume }))))
    assert.equal("[8] [9] [3] [7] [4]", show(take(new(10, { shuffle = true, resume = resume }))))
  end)

  describe("is refused", function()
    local base = { batch_size = 2, shuffle = true, world_size = 2 }
    local function refused(message, size, before, after, damage)
      local stopped = new(20, with(base, before))
      take(stopped, 1)
      local settings = with(with(base, before), with(after, { resume = with(stopped:state(), damage or {}) }))
      assert.error_matches(function()
        new(size, settings)
      end, message, 1, true)
    end

    it("under other settings, with the reason", function()
      refused("the dataset size was 20 and is now 21", 21, {}, {})
      refused("seed was 0 and is now 9007199254740991", 20, {}, { seed = 2 ^ 53 - 1 })
      refused("batch_size was 2 and is now 3; shuffle was true", 20, {}, { batch_size = 3, shuffle = false })
      refused("limit was false and is now 9", 20, {}, { limit = 9 })
      local windowed = { shuffle_window = 2, shard_sizes = { 5, 15 } }
      refused("shuffle_window was false and is now 2", 20, {}, windowed)
      refused("shuffle_window was 2 and is now 3", 20, windowed, { shuffle_window = 3 })
      refused("its shards have other sizes", 20, windowed, { shard_sizes = { 15, 5 } })
      local bucketed = { buckets = { { 4, 4 }, { 8, 4 } }, ratios = stoker.random.permutation(20) }
      refused("buckets was false and is now 4x4 8x4", 20, {}, bucketed)
      refused("buckets was 4x4 8x4 and is now 8x8 16x8", 20, bucketed, { buckets = { { 8, 8 }, { 16, 8 } } })
      refused("buckets was 4x4 8x4 and is now false", 20, {}, {}, {
        settings = new(20, with(base, bucketed)):state().settings,
      })
      refused("iterations was false", 20, {}, { iterations = 9 })
      refused("only strided shards", 20, { shard = "contiguous" }, { world_size = 3 })
      refused("different epochs", 20, { iterations = 9, even_shards = false }, { world_size = 3 })
      refused("give only one", 20, { iterations = 9 }, { start_iteration = 3 })
    end)

    it("when the sampler has changed its mind", function()
      local other = stoker.samplers.weighted(stoker.random.permutation(20))
      refused("another order for epoch 1", 20, { shuffle = false, sampler = permuting }, { sampler = other })
    end)

    it("when it is damaged or from a later version", function()
      refused("version 1 or 2, got version 3", 20, {}, {}, { version = 3 })
      refused("batches must be a whole number", 20, {}, {}, { batches = -1 })
      refused('"world_size" is required', 20, {}, {}, { stages = { { batches = 1 } } })
      refused("iteration must be a whole number", 20, { iterations = 9 }, {}, { iteration = "3" })
    end)
  end)
end)
