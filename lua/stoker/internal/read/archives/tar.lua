-- WebDataset tar archives, read in place by random access.

local C = require("stoker.internal.base.runtime")
local Strings = require("stoker.internal.values.strings.class")
local Tensor = require("stoker.internal.values.tensor.class")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local find_archives = require("stoker.internal.read.archives.find")
local folders = require("stoker.internal.read.folders")
local image = require("stoker.internal.values.image")
local index_cache = require("stoker.internal.read.index_cache")
local owned = require("stoker.internal.base.owned")
local schema = require("stoker.internal.base.schema")
local tables = require("stoker.internal.base.tables")

---@class stoker.tar
local tar = {}

local OPEN_RULES = { split = { type = "string" }, index_cache = index_cache.rule }
local SIZE_RULES = { exif = { type = "boolean", default = true } }

---Plain data, so that a script can store it on `self` and workers share it.
---@class stoker.TarIndex
---@field count integer the number of samples
---@field paths stoker.Strings the archives
---@field keys stoker.Strings each sample's name
---@field _columns table<string, any> see runtime/storage/shards.h

---@param shards ffi.cdata*
---@return table<string, any>
local function read_columns(shards)
  repeat
    errors.checked(C.stk_shards_advance(shards), "tar.open")
  until C.stk_shards_columns(shards) ~= nil
  local found, columns = C.stk_shards_columns(shards), {}
  for _, name in ipairs({ "fingerprints", "archives", "ends", "offsets", "sizes" }) do
    C.stk_retain(found[name])
    columns[name] = Tensor.wrap(found[name])
  end
  for _, name in ipairs({ "keys", "extensions" }) do
    C.stk_retain(found[name])
    columns[name] = Strings.wrap(found[name])
  end
  return columns
end
jit.off(read_columns) -- Compiled loops do not notice Ctrl-C.

---Indexes the samples in some archives.
---@param source string|string[] an archive, a folder of them, a brace pattern, or a list of these
---@param options { split: string?, index_cache: string|boolean? }?
---@return stoker.TarIndex
function tar.open(source, options)
  local given = schema.apply(options, OPEN_RULES, "tar.open")
  local paths = find_archives(source, given.split)
  local shards = C.stk_shards_new(Strings.unwrap(paths, "tar.open"), index_cache.folder(given.index_cache))
  local columns = owned.consume(shards, "tar.open", read_columns)
  local keys = columns.keys
  columns.keys = nil
  return { count = #keys, paths = paths, keys = keys, _columns = columns }
end

---@param index any
---@param what string
---@return table<string, any>
local function columns_of(index, what)
  if type(index) ~= "table" or not index._columns then
    check.fail(index, what .. ": the index", "what tar.open returned")
  end
  return index._columns
end

---The places of a sample's first and last members.
---@param index any
---@param i any
---@param what string
---@return integer
---@return integer
local function members_of(index, i, what)
  local ends = columns_of(index, what).ends
  return check.integer(i, what .. ": the sample", 1, index.count) == 1 and 1 or ends[i - 1] + 1, ends[i]
end

---The extensions of sample i's members, in lower case and in the archive's order.
---@param index stoker.TarIndex
---@param i integer
---@return string[]
function tar.extensions(index, i)
  local first, last = members_of(index, i, "tar.extensions")
  local extensions = {}
  for member = first, last do
    extensions[#extensions + 1] = index._columns.extensions[member]
  end
  return extensions
end

---Where sample i's members lie, as a script's `will_read` gives it.
---@param index stoker.TarIndex
---@param i integer
---@return string path
---@return integer offset
---@return integer size
function tar.locate(index, i)
  local first, last = members_of(index, i, "tar.locate")
  local columns = index._columns
  local offset = columns.offsets[first]
  return index.paths[columns.archives[i]], offset, math.max(1, columns.offsets[last] + columns.sizes[last] - offset)
end

---@param index stoker.TarIndex
---@param i integer
---@return string
local function sample_name(index, i)
  return index.paths[index._columns.archives[i]] .. ":" .. index.keys[i]
end

---The place of sample i's member with the first of the wanted extensions, plus `suffix`, that it has.
---@param index stoker.TarIndex
---@param i integer
---@param wanted any
---@param suffix string
---@param what string
---@return integer?
local function find_with_suffix(index, i, wanted, suffix, what)
  local first, last = members_of(index, i, what)
  check.no_gaps(wanted, what)
  for _, extension in ipairs(type(wanted) == "table" and wanted or { wanted or false }) do
    extension = check.type(extension, what .. ": the extension", "string"):lower() .. suffix
    local found
    for member = first, last do
      if index._columns.extensions[member] == extension then
        if found then
          errors.bad_data(sample_name(index, i), ("the sample has two .%s members"):format(extension))
        end
        found = member
      end
    end
    if found then
      return found
    end
  end
end

---A gzipped member serves only if no member has a wanted extension itself.
---@param index stoker.TarIndex
---@param i integer
---@param wanted any
---@param what string
---@return integer? member
---@return boolean gzipped
local function find_member(index, i, wanted, what)
  local member = find_with_suffix(index, i, wanted, "", what)
  return member or find_with_suffix(index, i, wanted, ".gz", what), not member
end

---@param index stoker.TarIndex
---@param i integer
---@param extension string|string[] one, or several of which any will do
---@return boolean
function tar.has(index, i, extension)
  return find_member(index, i, extension, "tar.has") ~= nil
end

---@class stoker.internal.TarMember
---@field name string which no other member has
---@field path string of its archive
---@field fingerprint integer likewise
---@field offset integer
---@field size integer
---@field gzipped boolean

---@param index stoker.TarIndex
---@param i integer
---@param wanted any
---@param what string
---@return stoker.internal.TarMember
local function require_member(index, i, wanted, what)
  local member, gzipped = find_member(index, i, wanted, what)
  if not member then
    local cause = "the sample has no %s member, only %s; if the archive has one elsewhere, make it with tar --sort=name"
    local names = type(wanted) == "table" and table.concat(wanted, " or ") or wanted
    errors.bad_data(sample_name(index, i), cause:format(names, table.concat(tar.extensions(index, i), ", ")))
  end
  local columns = index._columns
  local archive, offset = columns.archives[i], columns.offsets[member]
  return {
    name = ("%s.%s@%.0f"):format(sample_name(index, i), columns.extensions[member], offset),
    path = index.paths[archive],
    fingerprint = columns.fingerprints[archive],
    offset = offset,
    size = columns.sizes[member],
    gzipped = gzipped,
  }
end

---@param member stoker.internal.TarMember
---@param what string
---@return stoker.Tensor bytes
local function read_member(member, what)
  local path, fingerprint, offset, size = member.path, member.fingerprint, member.offset, member.size
  if member.gzipped then
    return (Tensor.wrap(C.stk_shard_gunzip(path, fingerprint, offset, size, member.name), what))
  end
  return (Tensor.wrap(C.stk_shard_read(path, fingerprint, offset, size), what))
end

---The bytes of a member of sample i, and its name for messages.
---@param index stoker.TarIndex
---@param i integer
---@param extension string|string[] one, or several in order of preference
---@return string bytes
---@return string name
function tar.read(index, i, extension)
  local member = require_member(index, i, extension, "tar.read")
  return read_member(member, "tar.read"):bytes(), member.name
end

---A member of sample i as an image, which a loader's `cache_bytes` may keep.
---@param index stoker.TarIndex
---@param i integer
---@param extension string|string[]? by default, any that images have
---@param options table? as for image.decode
---@return any
function tar.image(index, i, extension, options)
  local member = require_member(index, i, extension or folders.image_extensions, "tar.image")
  local named = tables.merged({ name = member.name }, check.type(options or {}, "tar.image: the options", "table"))
  return image.decode(read_member(member, "tar.image"), named)
end

---The size of what `tar.image` gives, from as little of the member as possible.
---@param index stoker.TarIndex
---@param i integer
---@param extension string|string[]? by default, any that images have
---@param options { exif: boolean? }?
---@return integer width
---@return integer height
function tar.image_size(index, i, extension, options)
  local what = "tar.image_size"
  local exif = schema.apply(options, SIZE_RULES, what).exif
  local member = require_member(index, i, extension or folders.image_extensions, what)
  if member.gzipped then
    local picture = tar.image(index, i, extension, { exif = exif })
    return picture:width(), picture:height()
  end
  local path, sides = member.path, ffi.new("int[2]")
  errors.checked(C.stk_shard_check(path, member.fingerprint), what)
  local found = C.stk_picture_measure_range(path, member.offset, member.size, member.name, exif, sides, sides + 1)
  errors.checked(found, what)
  return sides[0], sides[1]
end

---How many samples each archive has.
---@param index stoker.TarIndex
---@return integer[]
function tar.shard_sizes(index)
  local archives, sizes = columns_of(index, "tar.shard_sizes").archives, {}
  for place = 1, #index.paths do
    sizes[place] = 0
  end
  for i = 1, index.count do
    sizes[archives[i]] = sizes[archives[i]] + 1
  end
  return sizes
end

---What identifies the samples and their order, as a script's `fingerprint` gives it. Keys may be mere numbers, which
---start again in each archive, so the archives' names and the members' sizes count too.
---@param index stoker.TarIndex
---@return table
function tar.fingerprint(index)
  local columns = columns_of(index, "tar.fingerprint")
  -- The loader drops the folder that a list's items share, but within an archive that is part of the key.
  local first_key = index.count > 0 and index.keys[1] or ""
  -- A lone archive is the root, which may be renamed.
  return { #index.paths > 1 and index.paths, index.keys, first_key, columns.archives, columns.sizes }
end

return tar
