-- Which shards a rank reads, and how well they are mixed. resume_spec.lua has what holds for all orders.

local schedules = require("spec.support.schedules")
local stoker = require("stoker")

local take, with = schedules.take, schedules.with

---@return integer[] shard_of each sample
local function shards_of(sizes)
  local shard_of = {}
  for shard, size in ipairs(sizes) do
    for _ = 1, size do
      shard_of[#shard_of + 1] = shard
    end
  end
  return shard_of
end

local function random_sizes(count, least, most)
  local sizes = {}
  for i = 1, count do
    sizes[i] = stoker.random.integer(least, most)
  end
  return sizes
end

local function joined(batches, key)
  local list = {}
  for _, batch in ipairs(batches) do
    for _, item in ipairs(batch[key or "indices"]) do
      list[#list + 1] = item
    end
  end
  return list
end

---How many shards are begun but not finished at worst, and how many samples lie in the parts of them that are read.
local function footprint(indices, shard_of)
  local last_use, low, high = {}, {}, {}
  for at, index in ipairs(indices) do
    local shard = shard_of[index]
    last_use[shard], low[shard], high[shard] =
      at, math.min(low[shard] or index, index), math.max(high[shard] or 0, index)
  end
  local is_open, open, most_open, covered = {}, 0, 0, 0
  for at, index in ipairs(indices) do
    local shard = shard_of[index]
    if not is_open[shard] then
      is_open[shard], open, covered = true, open + 1, covered + high[shard] - low[shard] + 1
    end
    most_open, open = math.max(most_open, open), open - (last_use[shard] == at and 1 or 0)
  end
  return most_open, covered
end

describe("shuffle_window", function()
  it("has a rank read a window of shards at a time, and parts of them that no other rank reads", function()
    for seed = 1, 60 do
      stoker.random.seed(seed)
      local sizes, window = random_sizes(stoker.random.integer(0, 40), 0, 30), stoker.random.integer(1, 6)
      sizes[#sizes + 1] = stoker.random.choice({ 4, 500 })
      local shard_of, total = shards_of(sizes), 0
      local settings = { shard_sizes = sizes, shuffle_window = window, seed = seed, world_size = 4, batch_size = 7 }
      for rank = 0, 3 do
        local most_open, covered =
          footprint(joined(take(schedules.new(#shard_of, with(settings, { rank = rank })))), shard_of)
        assert.is_true(most_open <= window, "seed " .. seed)
        total = total + covered
      end
      assert.equal(#shard_of, total, "seed " .. seed)
    end
  end)

  it("keeps to a window after resuming on other numbers of ranks", function()
    stoker.random.seed(1)
    local sizes = random_sizes(60, 10, 30)
    local shard_of, settings = shards_of(sizes), { shard_sizes = sizes, shuffle_window = 3, batch_size = 5 }
    for _, world_size in ipairs({ 4, 3, 5 }) do
      settings.world_size = world_size
      for rank = 0, world_size - 1 do
        assert.is_true(
          footprint(joined(take(schedules.new(#shard_of, with(settings, { rank = rank })))), shard_of) <= 3
        )
      end
      local stopped = schedules.new(#shard_of, settings)
      take(stopped, 11)
      settings.resume = stopped:state()
    end
  end)

  it("gives every order of a window, and of the shards, equally often", function()
    for _, sizes in ipairs({ { 4 }, { 1, 1, 1, 1 } }) do
      local schedule, counts = schedules.new(4, { shard_sizes = sizes, shuffle_window = 1, batch_size = 4 }), {}
      for _ = 1, 4800 do
        local order = schedules.show(take(schedule))
        counts[order] = (counts[order] or 0) + 1
      end
      local orders, chi_square = 0, 0
      for _, count in pairs(counts) do
        orders, chi_square = orders + 1, chi_square + (count - 200) ^ 2 / 200
      end
      assert.equal(24, orders)
      assert.is_true(chi_square < 49.7) -- One in a thousand, with 23 degrees of freedom.
    end
  end)

  it("leaves no trace of the dataset's order in a large window", function()
    local size = 20000
    local order = joined(take(schedules.new(size, { shard_sizes = { size }, shuffle_window = 1, batch_size = 500 })))
    local rises, distance, displacement = 0, 0, 0
    for at = 2, size do
      rises = rises + (order[at] > order[at - 1] and 1 or 0)
      distance, displacement = distance + math.abs(order[at] - order[at - 1]), displacement + math.abs(order[at] - at)
    end
    assert.near(1 / 2, rises / size, 0.01)
    assert.near(1 / 3, distance / size ^ 2, 0.01)
    assert.near(1 / 3, displacement / size ^ 2, 0.01)
  end)

  it("gives a sample the same random stream on any number of ranks", function()
    local function streams(world_size)
      local keys, settings = {}, { shard_sizes = { 9, 4, 11 }, shuffle_window = 2, world_size = world_size }
      for rank = 0, world_size - 1 do
        for _, batch in ipairs(take(schedules.new(24, with(settings, { rank = rank })))) do
          keys[batch.indices[1]] = batch.positions[1]
        end
      end
      return keys
    end
    assert.same(streams(1), streams(3))
  end)

  it("keeps within limit", function()
    local order = joined(take(schedules.new(12, { shard_sizes = { 3, 4, 5 }, shuffle_window = 2, limit = 5 })))
    table.sort(order)
    assert.same({ 1, 2, 3, 4, 5 }, order)
  end)

  it("plans and resumes 100 million samples on many ranks without a list of them #unsanitized", function()
    local sizes = {}
    for i = 1, 40000 do
      sizes[i] = 2500
    end
    local settings = { shard_sizes = sizes, shuffle_window = 16, batch_size = 250 }
    collectgarbage()
    local before, left, schedules_kept = collectgarbage("count"), 1e8, {}
    for stage, world_size in ipairs({ 1000, 500, 8 }) do
      local schedule = schedules.new(1e8, with(settings, { world_size = world_size }))
      assert.equal(left / 250 / world_size, schedule:batches())
      assert.equal(250, take(schedule, 40)[40].count)
      settings.resume, left, schedules_kept[stage] = schedule:state(), left - 40 * 250 * world_size, schedule
    end
    collectgarbage()
    assert.is_true(collectgarbage("count") - before < #schedules_kept * 3 * 1024)
  end)

  it("gives a batch the ranges that its rank reads, for substitutes, also after a resume", function()
    stoker.random.seed(2)
    local sizes = random_sizes(12, 1, 40)
    local size, settings = #shards_of(sizes), { shard_sizes = sizes, shuffle_window = 3 }
    for _, world_size in ipairs({ 2, 5, 3 }) do
      local owner = {}
      settings.world_size = world_size
      for rank = 0, world_size - 1 do
        for _, batch in ipairs(take(schedules.new(size, with(settings, { rank = rank })))) do
          for at = 1, #batch.window, 2 do
            for index = batch.window[at], batch.window[at + 1] do
              assert(rank == (owner[index] or rank), "two ranks have sample " .. index)
              owner[index] = rank
            end
          end
          assert.equal(rank, owner[batch.indices[1]])
        end
      end
      local stopped = schedules.new(size, settings)
      take(stopped, 9)
      settings.resume = stopped:state()
    end
  end)

  it("keeps the buckets near the same shards", function()
    stoker.random.seed(3)
    local sizes, ratios = random_sizes(49, 400, 400), {}
    local shard_of = shards_of(sizes)
    for i = 1, #shard_of do
      ratios[i] = stoker.random.choice({ 0.5, 1, 1, 1, 2 })
    end
    local settings = { shard_sizes = sizes, shuffle_window = 4, ratios = ratios, world_size = 2, batch_size = 8 }
    settings.buckets = { { 1, 2 }, { 1, 1 }, { 2, 1 } }
    assert.is_true(footprint(joined(take(schedules.new(#shard_of, settings))), shard_of) <= 2 * 4)
  end)

  it("names what it cannot go with", function()
    for message, changes in pairs({
      ["a sampler decides the order, so it cannot go with shuffle_window"] = { sampler = "class_balanced" },
      ["shuffle_window is a way to shuffle, so it cannot go with shuffle = false"] = { shuffle = false },
      ['shard = "batches" cannot go with shuffle_window'] = { shard = "batches" },
      ["shuffle_window needs a dataset with a shard_sizes() method"] = { shard_sizes = false },
      ["add up to 5, but the dataset has 6 samples"] = { shard_sizes = { 2, 3 } },
      ["item 2 is -1"] = { shard_sizes = { 7, -1 } },
      ["item 1 is 2.5"] = { shard_sizes = { 2.5, 3.5 } },
      ["must be a list or a tensor"] = { shard_sizes = 6 },
    }) do
      assert.error_matches(function()
        schedules.new(6, with({ shuffle_window = 2, shard_sizes = { 6 } }, changes))
      end, message, 1, true)
    end
  end)
end)

describe("a loader under shuffle_window", function()
  local SCRIPT = [[
    local stoker = require("stoker")
    local Script = {}
    function Script:init(options) self.bad = options.bad end
    function Script:size() return 200 end
    function Script:shard_sizes() return stoker.tensor.from({ 20, 20, 20, 20, 20, 20, 20, 20, 20, 20 }) end
    function Script:get(i)
      if i >= self.bad[1] and i <= self.bad[2] then stoker.bad_data("file" .. i, "damaged") end
      return { draw = stoker.random.integer(1, 1e9) }
    end
    return Script
  ]]

  local function open(bad, changes)
    local settings = { dataset = { source = SCRIPT }, options = { bad = bad }, shuffle_window = 2, threads = 2 }
    return stoker.loader(with(with(settings, { batch_size = 10, on_error = "substitute" }), changes or {}))
  end

  local function indices(bad, changes)
    local loader, infos = open(bad, changes), {}
    for n, _, info in loader:run() do
      infos[n] = info
    end
    loader:close()
    return joined(infos)
  end

  it("takes substitutes from the window, whatever the threads", function()
    local got = indices({ 41, 52 })
    assert.equal(200, #got)
    assert.equal(2, (footprint(got, shards_of({ 20, 20, 20, 20, 20, 20, 20, 20, 20, 20 }))))
    assert.same(got, indices({ 41, 52 }, { threads = 0 }))
  end)

  it("looks further when a whole window is bad", function()
    local got = indices({ 41, 60 }, { shuffle_window = 1 })
    assert.equal(200, #got)
    for _, index in ipairs(got) do
      assert.is_true(index < 41 or index > 60)
    end
  end)

  it("gives a single sample the draws that it has in a batch", function()
    local loader = open({ 0, 0 }, { rank = 1, world_size = 3 })
    local _, batch, info = loader:run({ epoch = 2 })()
    assert.equal(batch.draw:totable()[4], loader:sample(info.indices[4], { epoch = 2 }).draw)
    loader:close()
  end)
end)
