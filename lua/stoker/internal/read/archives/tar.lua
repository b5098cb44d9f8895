-- WebDataset tar archives, read in place by random access.

local C = require("stoker.internal.base.runtime")
local Keys = require("stoker.internal.read.archives.keys")
local Manifests = require("stoker.internal.read.archives.manifests")
local Strings = require("stoker.internal.values.strings.class")
local Tensor = require("stoker.internal.values.tensor.class")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local find = require("stoker.internal.read.archives.find")
local handles = require("stoker.internal.base.handles")
local hinting = require("stoker.internal.read.archives.hinting")
local index_cache = require("stoker.internal.read.index_cache")
local indexing = require("stoker.internal.read.archives.indexing")
local known_checksum = require("stoker.internal.base.known_checksum")
local new_strings = require("stoker.internal.values.strings")
local owned = require("stoker.internal.base.owned")
local reading = require("stoker.internal.read.archives.samples")
local schema = require("stoker.internal.base.schema")

local OPEN_RULES = {
  split = { type = "string" },
  index_cache = index_cache.rule,
  manifest = { type = "path|boolean" },
  progress = { type = "boolean" },
}

---Plain data, so that a script can store it on `self` and workers share it.
---@class stoker.ArchiveIndex
---@field count integer the number of samples
---@field paths stoker.Strings the archives
---@field keys stoker.Strings each sample's name

---@class stoker.TarIndex: stoker.ArchiveIndex
---@field _extensions stoker.internal.KnownChecksum for the fingerprint of a script that has no hook for one

---@class stoker.internal.TarSample: stoker.internal.ArchivedSample
---@field number integer
---@field native any an stk_shard_sample

---A script asks several things about one sample in a row.
---@type table<stoker.TarIndex, stoker.internal.TarSample>
local last_samples = setmetatable({}, { __mode = "k" })

---@param index any
---@param what string
---@return any shards an stk_shards, valid while the index is reachable
local function shards_of(index, what)
  if type(index) ~= "table" or not Keys.is(index.keys) then
    check.fail(index, what .. ": the index", "what tar.open returned")
  end
  return Keys.unwrap(index.keys, what)
end

---@param index any
---@param i any
---@param what string
---@return stoker.internal.TarSample
local function sample_of(index, i, what)
  local shards, last = shards_of(index, what), last_samples[index]
  if last and last.number == i then
    return last
  end
  check.integer(i, what .. ": the sample", 1, C.stk_shards_count(shards))
  local native, extensions = owned.take(C.stk_shards_sample(shards, i - 1), what), {}
  for member = 1, native.member_count do
    extensions[member] = ffi.string(native.members[member - 1].extension)
  end
  local path, key = index.paths[tonumber(native.archive) + 1], ffi.string(native.key)
  last_samples[index] = { number = i, native = native, path = path, key = key, extensions = extensions }
  return last_samples[index]
end

---@param sample stoker.internal.TarSample
---@param member integer
---@return string
local function member_name(sample, member)
  local offset = tonumber(sample.native.members[member - 1].offset)
  return ("%s:%s.%s@%.0f"):format(sample.path, sample.key, sample.extensions[member], offset)
end

---@param sample stoker.internal.TarSample
---@param member integer
---@param gunzips boolean
---@param what string
---@return stoker.Tensor
local function read(sample, member, gunzips, what)
  if gunzips then
    return (Tensor.wrap(C.stk_shard_gunzip(sample.native, member - 1, member_name(sample, member)), what))
  end
  return (Tensor.wrap(C.stk_shard_read(sample.native, member - 1), what))
end

---@param sample stoker.internal.TarSample
---@param member integer
---@param exif boolean
---@param what string
---@return integer, integer
local function measure(sample, member, exif, what)
  local place, name, sides = sample.native.members[member - 1], member_name(sample, member), ffi.new("int[2]")
  errors.checked(C.stk_shard_check(sample.native, member - 1), what)
  errors.checked(C.stk_picture_measure_range(sample.path, place.offset, place.size, name, exif, sides, sides + 1), what)
  return sides[0], sides[1]
end

---@class stoker.tar: stoker.Archives
local tar = reading({
  name = "tar",
  sample = sample_of,
  member_name = member_name,
  read = read,
  measure = measure,
  advice = "; if the archive has one elsewhere, make it with tar --sort=name",
})

---Indexes the samples in some archives.
---@param source string|string[] an archive, a folder of them, a brace pattern, or a list of these
---@param options { split: string?, index_cache: string|boolean?, manifest: string|boolean?, progress: boolean? }?
---@return stoker.TarIndex
function tar.open(source, options)
  local what = "tar.open"
  local given = schema.apply(options, OPEN_RULES, what)
  local cache = index_cache.folder(given.index_cache)
  return Manifests.use(given.manifest, cache, function(manifests)
    local list = find.tar(source, given.split, manifests, what)
    local paths = new_strings(list)
    local keys = Keys.wrap(C.stk_shards_new(Strings.unwrap(paths, what)), what)
    local shards = Keys.unwrap(keys, what)
    Strings.unwrap(paths, what).read_only = true
    manifests:describe(shards, list)
    indexing.run(C.stk_indexing_for_cache(shards, cache), #list, given.progress, what)
    local extensions = known_checksum.new(C.stk_shards_checksum_extensions(shards))
    return { count = #keys, paths = paths, keys = keys, _extensions = extensions }
  end)
end

---Where sample i's members lie, as a script's `will_read` gives it.
---@param index stoker.TarIndex
---@param i integer
---@return string path
---@return integer offset
---@return integer size
function tar.locate(index, i)
  local what = "tar.locate"
  check.integer(i, what .. ": the sample", 1, C.stk_shards_count(shards_of(index, what)))
  if hinting.defers(index.keys, i - 1) then
    return index.paths[1], 0, 1
  end
  local sample = sample_of(index, i, what)
  local native = sample.native
  local offset, size = native.span_offset, native.span_size
  if not hinting.is_active() then
    local last = native.members[native.member_count - 1]
    offset = native.members[0].offset
    size = last.offset + last.size - offset
  end
  local start = tonumber(offset) --[[@as integer]]
  return sample.path, start, math.max(1, tonumber(size) --[[@as integer]])
end

---How many samples each archive has.
---@param index stoker.TarIndex
---@return integer[]
function tar.shard_sizes(index)
  local shards, sizes = shards_of(index, "tar.shard_sizes"), {}
  for archive = 1, C.stk_shards_archive_count(shards) do
    sizes[archive] = C.stk_shards_count_in(shards, archive - 1)
  end
  handles.hold(index)
  return sizes
end

---What identifies the samples and their order, as a script's `fingerprint` gives it. Keys may be mere numbers, which
---start again in each archive, so the archives' names and the members' sizes count too.
---@param index stoker.TarIndex
---@return table
function tar.fingerprint(index)
  local shards = shards_of(index, "tar.fingerprint")
  -- The loader drops the folder that a list's items share, but within an archive that is part of the key.
  local first_key = ffi.string(C.stk_shards_first_key(shards))
  local archives = known_checksum.new(C.stk_shards_checksum_archives(shards))
  local sizes = known_checksum.new(C.stk_shards_checksum_sizes(shards))
  -- A lone archive is the root, which may be renamed.
  return { #index.paths > 1 and index.paths, index.keys, first_key, archives, sizes }
end

return tar
