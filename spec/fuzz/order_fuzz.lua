-- Plans an epoch with the settings that the input chooses, on every rank, stopping and resuming on the way.
-- No sample may be lost or given twice. Then a damaged state must be refused or give a valid plan.

local fuzzing = require("spec.support.fuzzing")
local schedules = require("spec.support.schedules")
local stoker = require("stoker")

local BOOLEAN = { false, true }
local NUMBERS = { 0, 1, 2, 3, 7, 100, -1, 0.5, 2 ^ 20, 2 ^ 31, 2 ^ 53, 0 / 0, "1", {}, { {} } }
local STATE_KEYS = { "version", "epoch", "batches", "world_size", "stages", "iteration", "checksum", "settings" }
local GROUPINGS = { group_by_aspect = { 0.75, 1.5 }, buckets = { { 1, 2 }, { 1, 1 }, { 5, 1 }, { 2, 1 } } }

local function choose_shards(choose, size)
  local sizes = {}
  for i = 1, choose(0, 12) do
    sizes[i] = choose(0, math.min(size, 9))
    size = size - sizes[i]
  end
  sizes[#sizes + 1] = size
  return sizes
end

local function choose_settings(choose, size)
  local settings = {
    batch_size = choose(1, 9),
    drop_last = choose(BOOLEAN),
    even_shards = choose(BOOLEAN),
    shard = choose({ "strided", "contiguous" }),
    shuffle = choose(BOOLEAN),
    seed = choose(0, 255),
  }
  if choose(BOOLEAN) then
    settings.shuffle, settings.shuffle_window, settings.shard_sizes = true, choose(1, 5), choose_shards(choose, size)
  end
  if choose(BOOLEAN) then
    local name = choose({ "group_by_aspect", "buckets" })
    settings[name], settings.ratios, settings.even_steps = GROUPINGS[name], {}, choose(BOOLEAN)
    for i = 1, size do
      settings.ratios[i] = choose({ 0.5, 1, 2 })
    end
    settings.even_epochs = choose(BOOLEAN)
  elseif choose(BOOLEAN) then
    local may_deal = settings.even_shards and not settings.shuffle_window
    settings.shard, settings.even_steps = may_deal and "batches" or settings.shard, true
  end
  return settings
end

---Takes up to `most` batches on each rank, and counts their samples in `seen`.
---@return table? state unless the epoch is over
local function run_stage(size, settings, most, seen)
  local state, first_count, is_over, shapes = nil, nil, true, {}
  for rank = 0, settings.world_size - 1 do
    local schedule = schedules.new(size, schedules.with(settings, { rank = rank }))
    local count = schedule:batches()
    first_count, is_over = first_count or count, is_over and count <= most
    assert(count == first_count or not settings.even_shards, "the ranks are out of step")
    for step, batch in ipairs(schedules.take(schedule, most)) do
      if settings.buckets then
        shapes[step] = shapes[step] or settings.ratios[batch.indices[1]]
        assert(batch.size[1] / batch.size[2] == shapes[step], "the ranks have different shapes")
      end
      assert(batch.count >= 1 and batch.count <= settings.batch_size)
      for i, index in ipairs(batch.indices) do
        assert(not settings.ratios or settings.ratios[index] == settings.ratios[batch.indices[1]], "mixed shapes")
        seen[index] = seen[index] + ((batch.epoch > 1 or batch.repeated[i]) and 0 or 1)
      end
    end
    state = state or count > most and schedule:state()
  end
  return not is_over and state or nil
end

local function check_epoch(choose, size, settings)
  local seen, last_state = {}, nil
  for index = 1, size do
    seen[index] = 0
  end
  settings.world_size = choose(1, 5)
  for stage = 1, 4 do
    settings.resume = run_stage(size, settings, stage < 4 and choose(0, 6) or math.huge, seen)
    if not settings.resume then
      break
    end
    last_state = settings.resume
    settings.world_size = (settings.shard ~= "contiguous" or settings.shuffle_window) and choose(1, 5)
      or settings.world_size
  end
  for index = 1, size do
    assert(seen[index] == 1 or settings.drop_last and seen[index] == 0, "a sample is lost or given twice")
  end
  return last_state
end

local function check_damaged(choose, size, settings, state)
  state[choose(STATE_KEYS)] = choose(NUMBERS)
  local schedule = fuzzing.call(schedules.new, size, schedules.with(settings, { resume = state }))
  for _, batch in ipairs(schedule and schedules.take(schedule) or {}) do
    assert(math.min(unpack(batch.indices)) >= 1 and math.max(unpack(batch.indices)) <= size)
  end
end

local function check_weighted(choose, size)
  local weights = {}
  for i = 1, size do
    weights[i] = choose({ 0, 1, 0.1, 3, 1e-300, 1e308 })
  end
  local replacement, seen = choose(BOOLEAN), {}
  local indices = fuzzing.call(stoker.samplers.weighted(weights, { replacement = replacement }), 1, { size = size })
  for _, index in ipairs(indices and indices:totable() or {}) do
    assert(weights[index] > 0 and (replacement or not seen[index]))
    seen[index] = true
  end
end

return function(bytes)
  local choose = fuzzing.chooser(bytes)
  local size = choose(0, 40)
  local settings = choose_settings(choose, size)
  local state = check_epoch(choose, size, settings)
  if state then
    check_damaged(choose, size, settings, state)
  end
  stoker.random.seed(settings.seed)
  check_weighted(choose, size)
end
