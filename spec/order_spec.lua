local schedules = require("spec.support.schedules")
local stoker = require("stoker")

local new, take, show, with = schedules.new, schedules.take, schedules.show, schedules.with

local function first_run(size, settings)
  return show(take(new(size, settings)))
end

local function on_each_rank(size, world_size, settings)
  local shown = {}
  for rank = 0, world_size - 1 do
    local batches = take(new(size, with(settings, { rank = rank, world_size = world_size })))
    shown[rank + 1] = show(batches):gsub("[][]", "")
  end
  return table.concat(shown, " | ")
end

local function in_order(list)
  return function()
    return list
  end
end

describe("the order of an epoch", function()
  it("is sequential unless the split begins with train", function()
    assert.equal("[0 1 2 3 4]", first_run(5, { batch_size = 5 }))
    assert.equal("[4 0 1 3 2]", first_run(5, { batch_size = 5, split = "trainval" }))
    assert.equal("[0 1 2 3 4]", first_run(5, { batch_size = 5, split = "train", shuffle = false }))
  end)

  it("is PyTorch's permutation for seed + epoch - 1", function()
    local schedule = new(10, { batch_size = 10, shuffle = true })
    assert.equal("[4 1 7 5 3 9 0 8 6 2]", show(take(schedule)))
    assert.equal("[5 6 1 2 0 8 9 3 7 4]", show(take(schedule)))
    assert.equal("[4 1 7 5 3 9 0 8 6 2]", show(take(schedule, nil, 1)))
    assert.equal("[1 0 3 4 2]", first_run(5, { batch_size = 5, shuffle = true, seed = 3 }))
    assert.equal("[1 0 3 4 2]", first_run(5, { batch_size = 5, shuffle = true, seed = 2 ^ 32 + 3 }))
    assert.equal("[1 0 3 4 2]", show(take(new(5, { batch_size = 5, shuffle = true, seed = -1 }), nil, 5)))
  end)

  it("matches torch.randperm at the size of ImageNet", function()
    local run = new(1281167, { batch_size = 4, shuffle = true, seed = 42 }):begin()
    assert.equal("[772957 412848 214023 1211721] [263909 1202960 495690]", show({ run:batch(1), run:batch(run.count) }))
  end)

  it("is cut into batches, of which drop_last removes a short one", function()
    assert.equal("[0 1 2] [3 4 5] [6]", first_run(7, { batch_size = 3 }))
    assert.equal("[0 1 2] [3 4 5]", first_run(7, { batch_size = 3, drop_last = true }))
    assert.equal("", first_run(0, { shuffle = true, world_size = 2 }))
  end)

  it("draws only on the first samples under limit", function()
    assert.equal("[4 0 1 3 2]", first_run(100, { batch_size = 8, shuffle = true, limit = 5 }))
    assert.equal(5, new(100, { limit = 5 }):size())
    assert.equal(3, new(3, { limit = 5 }):size())
  end)

  it("announces the following run, and then begins that very one", function()
    local schedule = new(6, { shuffle = true })
    local following = schedule:following(schedule:begin())
    assert.equal(1, schedule:state().epoch)
    assert.equal(following, schedule:begin())
    assert.are_not.equal(schedule:following(following), schedule:begin(7))
    assert.equal(8, schedule:begin().epoch)
  end)
end)

describe("ranks", function()
  it("divide ten samples as the references do", function()
    assert.equal("0 1 2 | 3 4 5 | 6 7 8 | 9 0 1", on_each_rank(10, 4, { shard = "contiguous" }))
    assert.equal("0 4 8 | 1 5 9 | 2 6 0 | 3 7 1", on_each_rank(10, 4, {}))
    assert.equal("0 4 | 1 5 | 2 6 | 3 7", on_each_rank(10, 4, { drop_last = true }))
    assert.equal("4 1 7 | 5 3 9 | 0 8 6 | 2 4 1", on_each_rank(10, 4, { shard = "contiguous", shuffle = true }))
    assert.equal("4 3 6 | 1 9 2 | 7 0 4 | 5 8 1", on_each_rank(10, 4, { shuffle = true }))
  end)

  it("repeat the list as often as necessary", function()
    assert.equal("0 | 0 | 0 | 0", on_each_rank(1, 4, { shard = "contiguous" }))
    assert.equal("0 | 1 | 0 | 1 | 0", on_each_rank(2, 5, {}))
  end)

  it("get no padding without even_shards", function()
    assert.equal("0 1 2 | 3 4 5 | 6 7 8 | 9", on_each_rank(10, 4, { shard = "contiguous", even_shards = false }))
    assert.equal("0 1 | 2 3 | 4 | ", on_each_rank(5, 4, { shard = "contiguous", even_shards = false }))
    assert.equal("0 4 | 1 | 2 | 3", on_each_rank(5, 4, { even_shards = false }))
  end)

  it("flag the padding, and key each sample by its place before the division", function()
    local last = take(new(21, { batch_size = 4, rank = 1, world_size = 2 }))[3]
    assert.same({ 18, 20, 1 }, last.indices)
    assert.same({ false, false, true }, last.repeated)
    assert.same({ 18, 20, 22 }, last.positions)
  end)
end)

describe("grouping by aspect", function()
  local grouped = { batch_size = 2, group_by_aspect = true, ratios = { 0.5, 2, 0.75, 1, 0.5, 1.5, 0.8, 0.6 } }

  it("emits runs in the order of their first members", function()
    local reordered = with(grouped, { sampler = in_order({ 6, 3, 8, 1, 4, 7, 2, 5 }) })
    assert.equal("[0 2] [1 3] [4 6] [5] [7]", first_run(8, grouped))
    assert.equal("[5 3] [2 7] [0 6] [1] [4]", first_run(8, reordered))
    assert.equal("[0 2] [1 3] [4 6]", first_run(8, with(grouped, { drop_last = true })))
    assert.equal("[5 3] [2 7] [0 6]", first_run(8, with(reordered, { drop_last = true })))
  end)

  it("skips empty groups and keeps repeats", function()
    assert.equal("[0 2] [4]", first_run(8, with(grouped, { sampler = in_order({ 1, 3, 5 }) })))
    assert.equal("[0 0] [1] [0]", first_run(8, with(grouped, { sampler = in_order({ 1, 2, 1, 1 }) })))
  end)

  it("takes a list of edges", function()
    assert.equal("[0 4] [1 5] [2 3] [6] [7]", first_run(8, with(grouped, { group_by_aspect = { 1.5, 0.75 } })))
  end)

  it("reports each epoch's own length", function()
    local function sampler(epoch)
      return epoch == 1 and { 1, 3 } or { 1, 2 }
    end
    local schedule = new(8, with(grouped, { sampler = sampler }))
    assert.equal(1, schedule:batches())
    schedule:begin():delivered(1)
    assert.equal(1, schedule:batches())
    schedule:finish()
    assert.equal(2, schedule:batches())
  end)
end)

describe("iterations", function()
  local seven = { batch_size = 2, iterations = 7 }

  it("run over as many epochs as it takes", function()
    local batches = take(new(5, seven))
    assert.equal("[0 1] [2 3] [4] [0 1] [2 3] [4] [0 1]", show(batches))
    assert.same({ 7, 3 }, { batches[7].n, batches[7].epoch })
  end)

  it("begin at start_iteration as if the earlier ones had run", function()
    local schedule = new(5, with(seven, { start_iteration = 2 }))
    assert.equal(5, schedule:batches())
    local batches = take(schedule)
    assert.equal("[4] [0 1] [2 3] [4] [0 1]", show(batches))
    assert.equal(3, batches[1].n)
    assert.equal("", first_run(5, with(seven, { start_iteration = 9 })))
    assert.equal("[2 3]", first_run(5, { batch_size = 2, iterations = 3e12 + 2, start_iteration = 3e12 + 1 }))
  end)

  it("shuffle by the number of the pass", function()
    local epochs = new(5, { batch_size = 2, shuffle = true })
    assert.equal("[4 0] [1 3] [2]", show(take(epochs)))
    local expected = "[4 0] [1 3] [2] " .. show(take(epochs, 2))
    assert.equal(expected, first_run(5, { batch_size = 2, shuffle = true, iterations = 5 }))
  end)

  it("go on where an abandoned run stopped", function()
    local schedule = new(5, seven)
    take(schedule, 4)
    assert.equal("[2 3] [4] [0 1]", show(take(schedule)))
    assert.equal("", show(take(schedule)))
  end)

  it("refuse an empty epoch", function()
    assert.error_matches(function()
      new(1, with(seven, { drop_last = true }))
    end, "epoch 1 is empty")
    assert.error_matches(function()
      local function sampler(epoch)
        return epoch == 1 and { 1 } or {}
      end
      take(new(1, with(seven, { sampler = sampler })))
    end, "epoch 2 is empty")
  end)
end)

describe("multi-scale", function()
  local function sizes(settings, epoch)
    local list = {}
    for k, batch in ipairs(take(new(600, settings), nil, epoch)) do
      list[k] = batch.size
    end
    return list
  end
  local scaled = { multiscale = { sizes = { 320, 416, 608 }, step = 2, first = 100 } }

  it("starts every epoch at the first size and draws again after each step", function()
    local schedule = new(9, { batch_size = 2, multiscale = { sizes = { 320 }, step = 2, first = 416 } })
    for _ = 1, 2 do
      assert.equal("[0 1]@416 [2 3]@416 [4 5]@320 [6 7]@320 [8]@320", show(take(schedule)))
    end
    local drawn, seen = sizes(scaled), {}
    for k = 3, #drawn, 2 do
      assert.equal(drawn[k], drawn[k + 1])
      seen[drawn[k]] = (seen[drawn[k]] or 0) + 1
    end
    for _, size in ipairs({ 320, 416, 608 }) do
      assert.near(100, seen[size], 30)
    end
  end)

  it("keeps one size without a step", function()
    assert.equal("[0]@416 [1]@416", first_run(2, { multiscale = { first = 416 } }))
    assert.equal("[0]@32 [1]@32", first_run(2, { multiscale = { sizes = { 32, 64 } } }))
  end)

  it("depends on the seed and the epoch, and not on the rank", function()
    assert.same(sizes(with(scaled, { world_size = 2 })), sizes(with(scaled, { world_size = 2, rank = 1 })))
    assert.are_not.same(sizes(scaled, 1), sizes(scaled, 2))
    assert.are_not.same(sizes(scaled), sizes(with(scaled, { seed = 1 })))
  end)
end)

describe("a sampler function", function()
  it("is given the epoch and the size, and is divided among ranks", function()
    local function sampler(epoch, context)
      return { context.size, epoch, 2 }
    end
    assert.equal("8 1 | 0 8", on_each_rank(9, 2, { sampler = sampler, split = "train" }))
  end)

  it("draws from a stream of its own", function()
    local function sampler(_, context)
      return stoker.random.permutation(context.size)
    end
    stoker.random.seed(1)
    local expected = stoker.random.uniform()
    stoker.random.seed(1)
    local schedule = new(30, { sampler = sampler })
    local first = show(take(schedule))
    assert.equal(expected, stoker.random.uniform())
    assert.equal(first, first_run(30, { sampler = sampler }))
    assert.are_not.equal(first, show(take(schedule)))
  end)

  it("is not asked for an epoch before that begins", function()
    local sampler = spy.new(in_order({ 1, 2 }))
    local schedule = new(2, {
      sampler = function()
        return sampler()
      end,
    })
    local run = schedule:begin()
    run:delivered(2)
    assert.is_nil(schedule:following(run))
    assert.equal(2, schedule:state().epoch)
    assert.spy(sampler).was_called(1)
  end)
end)

describe("contradictory or ill-formed settings", function()
  for message, settings in pairs({
    ["less than world_size, got rank 2 of 2"] = { rank = 2, world_size = 2 },
    ["got rank 1 of 1"] = { rank = 1 },
    ["so give neither"] = { distributed = true, rank = 0 },
    ["shuffle cannot be true"] = { shuffle = true, sampler = in_order({ 1 }) },
    ['must be a function or "class_balanced"'] = { sampler = "balanced" },
    ["no field `labels`"] = { sampler = "class_balanced" },
    ["from 1 to 4, but item 2 is 0"] = { sampler = in_order({ 1, 0 }) },
    ["from 1 to 4, but item 1 is 1.5"] = { sampler = in_order({ 1.5 }) },
    ['item 1 is "1"'] = { sampler = in_order({ "1" }) },
    ["must be a list or a tensor of one dimension, got nil"] = { sampler = in_order(nil) },
    ["start_iteration needs iterations"] = { start_iteration = 1 },
    ["step must be a whole number of at least 1"] = { multiscale = { sizes = { 32 }, step = 0 } },
    ["multiscale needs sizes"] = { multiscale = { step = 2, first = 32 } },
    ["a list that is not empty"] = { multiscale = { step = 2, sizes = {} } },
    ['did you mean "sizes"'] = { multiscale = { size = { 32 } } },
    ["drop_last must be a boolean"] = { drop_last = 1 },
    ["image_size(i) method"] = { group_by_aspect = true },
    ["group_by_aspect must be true or a list"] = { group_by_aspect = {} },
  }) do
    it("are refused at construction: " .. message, function()
      assert.error_matches(function()
        new(4, settings)
      end, message, 1, true)
    end)
  end
end)
