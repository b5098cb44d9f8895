-- WebDataset tar archives, read in place by random access.

local C = require("stoker.internal.base.runtime")
local Strings = require("stoker.internal.values.strings.class")
local Tensor = require("stoker.internal.values.tensor.class")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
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

---The places of a sample's first and last members.
---@param index any
---@param i any
---@param what string
---@return integer
---@return integer
local function members_of(index, i, what)
  if type(index) ~= "table" or not index._columns then
    check.fail(index, what .. ": the index", "what tar.open returned")
  end
  local ends = index._columns.ends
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

---The place of sample i's member with the first of the wanted extensions that it has.
---@param index stoker.TarIndex
---@param i integer
---@param wanted any
---@param what string
---@return integer?
local function find_member(index, i, wanted, what)
  local first, last = members_of(index, i, what)
  check.no_gaps(wanted, what)
  for _, extension in ipairs(type(wanted) == "table" and wanted or { wanted or false }) do
    extension = check.type(extension, what .. ": the extension", "string"):lower()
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

---@param index stoker.TarIndex
---@param i integer
---@param extension string|string[] one, or several of which any will do
---@return boolean
function tar.has(index, i, extension)
  return find_member(index, i, extension, "tar.has") ~= nil
end

---@param index stoker.TarIndex
---@param i integer
---@param wanted any
---@param what string
---@return stoker.Tensor bytes
---@return string name which no other member has
local function read_member(index, i, wanted, what)
  local member = find_member(index, i, wanted, what)
  if not member then
    local cause = "the sample has no %s member, only %s; a sample's members must be adjacent (tar --sort=name)"
    local names = type(wanted) == "table" and table.concat(wanted, " or ") or wanted
    errors.bad_data(sample_name(index, i), cause:format(names, table.concat(tar.extensions(index, i), ", ")))
  end
  local columns = index._columns
  local archive, offset = columns.archives[i], columns.offsets[member]
  local name = ("%s.%s@%.0f"):format(sample_name(index, i), columns.extensions[member], offset)
  local bytes = C.stk_shard_read(index.paths[archive], columns.fingerprints[archive], offset, columns.sizes[member])
  return Tensor.wrap(bytes, what), name
end

---The bytes of a member of sample i, and its name for messages.
---@param index stoker.TarIndex
---@param i integer
---@param extension string|string[] one, or several in order of preference
---@return string bytes
---@return string name
function tar.read(index, i, extension)
  local bytes, name = read_member(index, i, extension, "tar.read")
  return bytes:bytes(), name
end

---A member of sample i as an image, which a loader's `cache_bytes` may keep.
---@param index stoker.TarIndex
---@param i integer
---@param extension string|string[]? by default, any that images have
---@param options table? as for image.decode
---@return any
function tar.image(index, i, extension, options)
  local bytes, name = read_member(index, i, extension or folders.image_extensions, "tar.image")
  local named = tables.merged({ name = name }, check.type(options or {}, "tar.image: the options", "table"))
  return image.decode(bytes, named)
end

return tar
