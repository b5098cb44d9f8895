-- The arrangements that frameworks need: whole batches in turn, steps without padding, and epochs of one length.

local schedules = require("spec.support.schedules")
local stoker = require("stoker")

local function shares(size, world_size, settings)
  local shown = {}
  for rank = 0, world_size - 1 do
    local schedule = schedules.new(size, schedules.with(settings, { rank = rank, world_size = world_size }))
    shown[rank + 1] = schedules.show(schedules.take(schedule))
  end
  return shown
end

describe('shard = "batches"', function()
  it("deals out whole batches, and divides the last step evenly", function()
    local expected = { "[0 1 2] [9 10]", "[3 4 5] [11 12]", "[6 7 8] [0 1]" }
    assert.same(expected, shares(13, 3, { shard = "batches", batch_size = 3 }))
    assert.same({ "[0 1 2]", "[3 4 5]" }, shares(11, 2, { shard = "batches", batch_size = 3, drop_last = true }))
  end)

  it("resumes a strided run", function()
    local strided = schedules.new(8, { world_size = 2, batch_size = 2 })
    schedules.take(strided, 1)
    assert.same({ "[4 5]", "[6 7]" }, shares(8, 2, { shard = "batches", batch_size = 2, resume = strided:state() }))
  end)

  it("needs even shards", function()
    assert.error_matches(function()
      schedules.new(8, { shard = "batches", even_shards = false })
    end, "needs even_shards")
  end)
end)

describe("even_steps", function()
  local UNPADDED = { even_shards = false, even_steps = true, batch_size = 3 }

  it("splits the last batch of a rank that would have one fewer", function()
    assert.same({ "[0 2 4] [6 8 10] [12]", "[1 3 5] [7 9] [11]" }, shares(13, 2, UNPADDED))
    assert.same({ "[0 2 4] [6 8]", "[1 3 5] [7]" }, shares(9, 2, UNPADDED))
  end)

  it("cannot split a batch of one", function()
    assert.same({ "[0] [2]", "[1]" }, shares(3, 2, schedules.with(UNPADDED, { batch_size = 1 })))
  end)

  it("must not change on resuming", function()
    assert.error_matches(function()
      schedules.new(8, schedules.with(UNPADDED, { even_steps = false, resume = schedules.new(8, UNPADDED):state() }))
    end, "even_steps")
  end)
end)

describe("even_epochs", function()
  local ratios = {}
  for i = 1, 37 do
    ratios[i] = ({ 0.5, 1, 2, 2 })[i % 4 + 1]
  end

  local function lengths(changes)
    local settings =
      { group_by_aspect = { 0.75, 1.5 }, ratios = ratios, shuffle = true, batch_size = 4, world_size = 2 }
    local schedule, least, most = schedules.new(37, schedules.with(settings, changes)), math.huge, 0
    for _ = 1, 200 do
      local count = #schedules.take(schedule)
      least, most = math.min(least, count), math.max(most, count)
    end
    return { least, most }
  end

  it("gives every epoch the length of the longest, or under drop_last of the shortest", function()
    local free, dropping = lengths({}), lengths({ drop_last = true })
    assert.is_true(free[1] < free[2] and dropping[1] < dropping[2])
    assert.same({ free[2], free[2] }, lengths({ even_epochs = true }))
    assert.same({ dropping[1], dropping[1] }, lengths({ even_epochs = true, drop_last = true }))
  end)

  it("adds nothing where the length cannot change", function()
    assert.same(lengths({ world_size = 1 }), lengths({ world_size = 1, even_epochs = true }))
  end)
end)

describe("run's option after", function()
  local function numbers(settings, options)
    local given = { dataset = "spec/fixtures/numbered.lua", split = "val", batch_size = 4, threads = 1 }
    local loader, seen = stoker.loader(schedules.with(given, settings)), {}
    for n, _, info in loader:run(options) do
      seen[#seen + 1] = ("%d:%d.%d"):format(n, info.epoch, info.indices[1])
    end
    local epoch = loader:state().epoch
    loader:close()
    return table.concat(seen, " "), epoch
  end

  it("passes over batches unread", function()
    assert.same({ "2:3.5 3:3.9", 4 }, { numbers({ options = { forbidden = { 1, 4 } } }, { epoch = 3, after = 1 }) })
    assert.same({ "", 2 }, { numbers({}, { after = 99 }) })
    assert.same({ "5:2.5 6:2.9", 3 }, { numbers({ iterations = 6 }, { after = 4 }) })
  end)
end)
