-- The loader's settings that bear on order: their rules, and what they come to together.

local Shards = require("stoker.internal.loader.order.shards")
local aspect = require("stoker.internal.loader.order.aspect")
local buckets = require("stoker.internal.loader.order.buckets")
local errors = require("stoker.internal.base.errors")
local launcher = require("stoker.internal.loader.order.launcher")
local multiscale = require("stoker.internal.loader.order.multiscale")
local splits = require("stoker.internal.base.splits")
local tables = require("stoker.internal.base.tables")

local config = {}

-- An epoch's order is one FFI array of int32, and those end at 2 GB.
config.LARGEST_COUNT = 500e6
config.LARGEST_WORLD = 2 ^ 20

---@type table<string, stoker.Rule>
config.rules = {
  batch_size = { type = "integer", min = 1, max = 2 ^ 24, default = 1, help = "samples in a batch, on each rank" },
  drop_last = { type = "boolean", default = false, help = "leave out batches that would be short" },
  limit = { type = "integer", min = 0, help = "use only the dataset's first samples" },
  seed = { type = "integer", default = 0, help = "decides the order and every random draw" },
  shuffle = { type = "boolean", help = "a new order in each epoch; on if the split begins with train" },
  shuffle_window = { type = "integer", min = 1, help = "shuffle shards, and samples within so many of them" },
  sampler = { type = "function|string", help = "class_balanced, or in Lua a function from an epoch to indices" },
  rank = { type = "integer", min = 0, help = "which share to load, from 0" },
  world_size = { type = "integer", min = 1, max = config.LARGEST_WORLD, help = "how many ranks share each epoch" },
  distributed = { type = "boolean", default = false, help = "take rank and world_size from the launcher" },
  shard = { one_of = { "strided", "contiguous", "batches" }, default = "strided", help = "how ranks divide an epoch" },
  even_shards = { type = "boolean", default = true, help = "give every rank the same number of batches" },
  even_steps = { type = "boolean", default = false, help = "without even_shards, split a batch to keep ranks in step" },
  even_epochs = { type = "boolean", default = false, help = "under grouping, give every epoch as many batches" },
  iterations = { type = "integer", min = 0, help = "one run of this many batches, over many epochs" },
  start_iteration = { type = "integer", min = 0, help = "skip this many of the iterations, unread" },
  group_by_aspect = { type = "boolean|table", help = "batch images of like shape; true or a list of height/width" },
  buckets = { type = "table", help = "{{height, width}, ...}: batch images by their nearest shape" },
  multiscale = { type = "table", help = "{ sizes, step, first }: a new size every few batches" },
  resume = { type = "table", help = "what loader:state() returned" },
  allow_changed_dataset = { type = "boolean", default = false, help = "resume although the samples are others" },
}

---@class stoker.internal.OrderSource
---@field size integer
---@field dataset table the script's object
---@field image_sizes fun(first: integer, last: integer): any an int32 tensor of those samples' widths and heights
---@field fingerprint fun(): string
---@field aspect stoker.internal.AspectGroups? if an earlier schedule has measured them

---The settings, with what was left to be worked out.
---@class stoker.internal.OrderConfig
---@field dataset table
---@field dataset_size integer
---@field fingerprint fun(): string
---@field allow_changed_dataset boolean
---@field size integer after `limit`
---@field batch_size integer
---@field drop_last boolean
---@field seed integer
---@field shuffle boolean
---@field shuffle_window integer?
---@field shards stoker.internal.Shards? under `shuffle_window`
---@field sampler stoker.Sampler?
---@field rank integer
---@field world_size integer
---@field shard string
---@field even_shards boolean
---@field even_steps boolean
---@field even_epochs boolean
---@field iterations integer?
---@field start_iteration integer
---@field aspect stoker.internal.AspectGroups? under `group_by_aspect` or `buckets`
---@field group_by_aspect any
---@field buckets stoker.internal.Buckets?
---@field multiscale stoker.internal.Multiscale?

---@param settings table<string, any>
---@return integer rank
---@return integer world_size
local function find_rank(settings)
  local rank, world_size = settings.rank or 0, settings.world_size or 1
  if settings.distributed then
    if settings.rank or settings.world_size then
      errors.raise("loader: distributed = true reads rank and world_size from the launcher, so give neither")
    end
    rank, world_size = launcher.find(config.LARGEST_WORLD)
  end
  if rank >= world_size then
    errors.raise("loader: rank counts from 0 and must be less than world_size, got rank %d of %d", rank, world_size)
  end
  return rank, world_size
end

---@param settings table<string, any>
---@return stoker.Sampler?
local function find_sampler(settings)
  if settings.sampler and settings.shuffle then
    errors.raise("loader: a sampler decides the order, so shuffle cannot be true as well")
  elseif settings.sampler == "class_balanced" then
    return require("stoker.internal.loader.order.samplers").class_balanced()
  elseif type(settings.sampler) == "string" then
    errors.raise('loader: sampler must be a function or "class_balanced", got %q', settings.sampler)
  end
  return settings.sampler
end

---@param settings table<string, any>
local function refuse_contradictions(settings)
  if settings.start_iteration and settings.start_iteration > 0 and not settings.iterations then
    errors.raise("loader: start_iteration needs iterations")
  elseif settings.shard == "batches" and (settings.group_by_aspect or not settings.even_shards) then
    errors.raise('loader: shard = "batches" needs even_shards, and cannot go with group_by_aspect')
  elseif settings.shard == "batches" and (settings.buckets or settings.shuffle_window) then
    errors.raise('loader: shard = "batches" cannot go with %s', settings.buckets and "buckets" or "shuffle_window")
  elseif settings.shuffle_window and settings.sampler then
    errors.raise("loader: a sampler decides the order, so it cannot go with shuffle_window")
  elseif settings.shuffle_window and settings.shuffle == false then
    errors.raise("loader: shuffle_window is a way to shuffle, so it cannot go with shuffle = false")
  elseif settings.buckets and settings.group_by_aspect then
    errors.raise("loader: buckets and group_by_aspect both group samples by shape; give only one")
  elseif settings.buckets and settings.multiscale then
    errors.raise("loader: buckets and multiscale both decide a batch's size; give only one")
  end
end

---For several ranks, whose epochs may differ in length.
---@param settings table<string, any>
local function refuse_uneven_buckets(settings)
  if settings.iterations then
    errors.raise("loader: with buckets, iterations needs even_shards, or the ranks would come to different shapes")
  elseif settings.sampler and settings.even_epochs then
    errors.raise("loader: with buckets and a sampler, even_epochs needs even_shards")
  end
end

---@param settings table<string, any>
---@param source stoker.internal.OrderSource
---@return stoker.internal.OrderConfig
function config.resolve(settings, source)
  refuse_contradictions(settings)
  local size = math.min(source.size, settings.limit or source.size)
  if size > config.LARGEST_COUNT then
    errors.raise("loader: an epoch can have at most %d samples, got %d; set limit", config.LARGEST_COUNT, size)
  end
  local rank, world_size = find_rank(settings)
  local shuffle = settings.shuffle
  if shuffle == nil then
    shuffle = settings.shuffle_window ~= nil or not settings.sampler and splits.is_training(settings.split)
  end
  if settings.buckets and world_size > 1 and not settings.even_shards then
    refuse_uneven_buckets(settings)
  end
  local shapes = settings.buckets and buckets.new(settings.buckets)
  local grouping = shapes or settings.group_by_aspect and aspect.by_edges(settings.group_by_aspect)
  return tables.merged(settings, {
    dataset = source.dataset,
    dataset_size = source.size,
    fingerprint = source.fingerprint,
    size = size,
    shuffle = shuffle,
    sampler = find_sampler(settings),
    rank = rank,
    world_size = world_size,
    start_iteration = settings.start_iteration or 0,
    multiscale = settings.multiscale and multiscale.new(settings.multiscale, settings.seed),
    shards = settings.shuffle_window and Shards.new(settings, source, size),
    shard = settings.shuffle_window and "strided" or settings.shard, -- A tape makes each strided share one stretch.
    buckets = shapes,
    aspect = source.aspect or grouping and aspect.new(grouping, source, size) or nil,
  })
end

return config
