-- A loader's progress as plain data. It survives JSON: no empty tables, no numbers over 14 digits.

local Plan = require("stoker.internal.loader.order.plan")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local order_config = require("stoker.internal.loader.order.config")
local schema = require("stoker.internal.base.schema")
local tables = require("stoker.internal.base.tables")

local state = {}

-- Version 1 has no fingerprint and no checksum of the groups.
local OLDEST_VERSION, VERSION = 1, 2

---@class stoker.LoaderState
---@field version integer
---@field epoch integer that of the next batch
---@field batches integer how many of that epoch were delivered, on each of `world_size` ranks
---@field world_size integer
---@field stages stoker.internal.Stage[]? what other numbers of ranks took of that epoch before
---@field iteration integer? under iterations, how many are done
---@field start_iteration integer? under iterations, where the first loader began
---@field checksum integer? of the sampler's order for that epoch
---@field fingerprint string? of the samples' identities
---@field groups string? a checksum of their aspect groups
---@field shards string? under `shuffle_window`, a checksum of the shards' sizes
---@field settings table<string, string|boolean> what must not change

local STAGE_RULES = {
  world_size = { type = "integer", min = 1, max = order_config.LARGEST_WORLD, required = true },
  batches = { type = "integer", min = 0, max = order_config.LARGEST_COUNT, required = true },
}

local RULES = {
  version = {},
  epoch = { type = "integer", min = 1, required = true },
  batches = STAGE_RULES.batches,
  world_size = STAGE_RULES.world_size,
  stages = { type = "table", default = {} },
  iteration = { type = "integer", min = 0 },
  start_iteration = { type = "integer", min = 0 },
  checksum = { type = "integer" },
  fingerprint = { type = "string" },
  groups = { type = "string" },
  shards = { type = "string" },
  settings = { type = "table", required = true },
}

---The last two are left out when they are off, as states from before they existed have it.
---@param config stoker.internal.OrderConfig
---@return table<string, string|boolean>
local function fixed_settings(config)
  return {
    dataset_size = ("%d"):format(config.dataset_size),
    limit = config.size < config.dataset_size and ("%d"):format(config.size),
    seed = ("%d"):format(config.seed),
    batch_size = ("%d"):format(config.batch_size),
    drop_last = config.drop_last,
    shuffle = config.shuffle,
    sampler = config.sampler ~= nil,
    shard = config.shard == "contiguous" and "contiguous" or "strided", -- By batches, each step takes the same samples.
    even_shards = config.even_shards or config.even_steps and "false with even_steps",
    iterations = config.iterations ~= nil,
    group_by_aspect = config.group_by_aspect and config.aspect.description or false,
    multiscale = config.multiscale ~= nil and config.multiscale.description,
    buckets = config.buckets and config.buckets.description,
    shuffle_window = config.shuffle_window and ("%d"):format(config.shuffle_window),
  }
end

---@param stages any[]
---@return stoker.internal.Stage[]
local function copy_stages(stages)
  local copy = {}
  for i, stage in ipairs(stages) do
    copy[i] = schema.apply(stage, STAGE_RULES, "loader: resume: stages")
  end
  return copy
end

---@param config stoker.internal.OrderConfig
---@param plan stoker.internal.Plan
---@param done integer
---@param iteration integer?
---@return stoker.LoaderState
function state.save(config, plan, done, iteration)
  local saved = {
    version = VERSION,
    epoch = plan.epoch,
    batches = done,
    world_size = config.world_size,
    iteration = iteration,
    start_iteration = iteration and config.start_iteration,
    fingerprint = config.fingerprint(),
    groups = config.aspect and config.aspect.checksum,
    shards = config.shards and config.shards.checksum,
    settings = fixed_settings(config),
  }
  if done > 0 and done >= plan.batches then
    saved.epoch, saved.batches = plan.epoch + 1, 0
  elseif done > 0 or #plan.stages > 0 then
    saved.stages = #plan.stages > 0 and copy_stages(plan.stages) or nil
    saved.checksum = plan.checksum
  end
  return saved
end

---@param saved stoker.LoaderState
---@param config stoker.internal.OrderConfig
local function refuse_other_settings(saved, config)
  local settings, differences = fixed_settings(config), {}
  for _, name in ipairs(tables.sorted_keys(tables.merged(settings, { buckets = false, shuffle_window = false }))) do
    if saved.settings[name] ~= settings[name] then
      local before, now = tostring(saved.settings[name] or false), tostring(settings[name] or false)
      local label = name == "dataset_size" and "the dataset size" or name
      differences[#differences + 1] = ("%s was %s and is now %s"):format(label, before, now)
    end
  end
  if #differences > 0 then
    errors.raise("loader: cannot resume, since %s", table.concat(differences, "; "))
  elseif config.start_iteration > 0 and config.start_iteration ~= saved.start_iteration then
    errors.raise("loader: resume and start_iteration both say where to begin; give only one")
  end
end

---@param saved stoker.LoaderState
---@param config stoker.internal.OrderConfig
local function refuse_other_samples(saved, config)
  local change = saved.fingerprint ~= config.fingerprint() and "its fingerprint shows other samples, or another order"
    or saved.groups ~= (config.aspect and config.aspect.checksum) and "its samples fall in other aspect groups"
    or saved.shards ~= (config.shards and config.shards.checksum) and "its shards have other sizes"
  if change then
    errors.raise(
      "loader: cannot resume, since the dataset has changed: %s. Some samples could come twice in this epoch, "
        .. "and others never; to accept that, set allow_changed_dataset = true",
      change
    )
  end
end

---@param saved stoker.LoaderState
---@param config stoker.internal.OrderConfig
---@param reason string
local function refuse_other_world(saved, config, reason)
  if saved.world_size ~= config.world_size then
    errors.raise(
      "loader: cannot resume, since world_size was %d and is now %d, and %s",
      saved.world_size,
      config.world_size,
      reason
    )
  end
end

---@param given table
---@param config stoker.internal.OrderConfig
---@return stoker.internal.Plan plan
---@return integer done
---@return integer? iteration
function state.restore(given, config)
  if given.version ~= VERSION and given.version ~= OLDEST_VERSION then
    errors.raise(
      "loader: resume needs a loader's state of version %d or %d, got version %s",
      OLDEST_VERSION,
      VERSION,
      tostring(given.version)
    )
  end
  local saved = schema.apply(given, RULES, "loader: resume") --[[@as stoker.LoaderState]]
  refuse_other_settings(saved, config)
  if saved.version > OLDEST_VERSION and not config.allow_changed_dataset then
    refuse_other_samples(saved, config)
  end
  if config.shard == "contiguous" then
    refuse_other_world(saved, config, "only strided shards can be divided again, not contiguous ones")
  end
  if config.iterations then
    check.integer(saved.iteration, "loader: resume: iteration")
    if not config.even_shards and saved.world_size > 1 then
      -- Each rank reaches an iteration at its own place, so the saving rank's says nothing of ours.
      refuse_other_world(saved, config, "without even_shards the ranks may have been in different epochs")
      return Plan.new(config, 1), saved.iteration, saved.iteration
    end
  end

  local stages, done = copy_stages(saved.stages), saved.batches
  if saved.world_size ~= config.world_size and done > 0 then
    stages[#stages + 1], done = { world_size = saved.world_size, batches = done }, 0
  end
  local plan = Plan.new(config, saved.epoch, stages)
  if saved.checksum and saved.checksum ~= plan.checksum then
    errors.raise("loader: cannot resume, since the sampler now gives another order for epoch %d", saved.epoch)
  elseif plan:is_used_up() then
    plan = Plan.new(config, saved.epoch + 1)
  end
  return plan, done, saved.iteration
end

return state
