-- What stoker.tar and stoker.zip share: finding a sample's members by extension, and reading them.

local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local folders = require("stoker.internal.read.folders")
local image = require("stoker.internal.values.image")
local schema = require("stoker.internal.base.schema")
local tables = require("stoker.internal.base.tables")

local SIZE_RULES = { exif = { type = "boolean", default = true } }

---@class stoker.internal.ArchivedSample
---@field path string of its archive
---@field key string
---@field extensions string[] of its members, in lower case

---How one format does what differs. A member is given by its place among the sample's extensions.
---@class stoker.internal.ArchiveFormat
---@field name string
---@field sample fun(index: any, i: any, what: string): any checks both, and gives a stoker.internal.ArchivedSample
---@field member_name fun(sample: any, member: integer): string which no other member has
---@field read fun(sample: any, member: integer, gunzips: boolean, what: string): stoker.Tensor
---@field measure fun(sample: any, member: integer, exif: boolean, what: string): integer, integer
---@field advice string for when a sample lacks a member

---@param sample stoker.internal.ArchivedSample
---@param cause string
---@return any ... it never does
local function fail(sample, cause)
  errors.bad_data(sample.path .. ":" .. sample.key, cause)
end

---The sample's member with the first of the wanted extensions, plus `suffix`, that it has.
---@param sample stoker.internal.ArchivedSample
---@param wanted any
---@param suffix string
---@param what string
---@return integer?
local function find_with_suffix(sample, wanted, suffix, what)
  check.no_gaps(wanted, what)
  for _, extension in ipairs(type(wanted) == "table" and wanted or { wanted or false }) do
    extension = check.type(extension, what .. ": the extension", "string"):lower() .. suffix
    local found
    for member, own in ipairs(sample.extensions) do
      if own == extension then
        if found then
          fail(sample, ("the sample has two .%s members"):format(extension))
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
---@param sample stoker.internal.ArchivedSample
---@param wanted any
---@param what string
---@return integer? member
---@return boolean gzipped
local function find_member(sample, wanted, what)
  local member = find_with_suffix(sample, wanted, "", what)
  return member or find_with_suffix(sample, wanted, ".gz", what), not member
end

---@param format stoker.internal.ArchiveFormat
---@return stoker.Archives
return function(format)
  ---@class stoker.Archives
  local archives = {}

  ---@param index any
  ---@param i any
  ---@param wanted any
  ---@param what string
  ---@return stoker.internal.ArchivedSample sample
  ---@return integer member
  ---@return boolean gzipped
  local function require_member(index, i, wanted, what)
    local sample = format.sample(index, i, what)
    local member, gzipped = find_member(sample, wanted, what)
    if member then
      return sample, member, gzipped
    end
    local names = type(wanted) == "table" and table.concat(wanted, " or ") or wanted
    local cause = "the sample has no %s member, only %s%s"
    return fail(sample, cause:format(names, table.concat(sample.extensions, ", "), format.advice))
  end

  ---The extensions of sample i's members, in lower case.
  ---@param index stoker.ArchiveIndex
  ---@param i integer
  ---@return string[]
  function archives.extensions(index, i)
    local own = format.sample(index, i, format.name .. ".extensions").extensions
    return table.move(own, 1, #own, 1, {})
  end

  ---@param index stoker.ArchiveIndex
  ---@param i integer
  ---@param extension string|string[] one, or several of which any will do
  ---@return boolean
  function archives.has(index, i, extension)
    local what = format.name .. ".has"
    return find_member(format.sample(index, i, what), extension, what) ~= nil
  end

  ---The bytes of a member of sample i, and its name for messages.
  ---@param index stoker.ArchiveIndex
  ---@param i integer
  ---@param extension string|string[] one, or several in order of preference
  ---@return string bytes
  ---@return string name
  function archives.read(index, i, extension)
    local what = format.name .. ".read"
    local sample, member, gzipped = require_member(index, i, extension, what)
    return format.read(sample, member, gzipped, what):bytes(), format.member_name(sample, member)
  end

  ---A member of sample i as an image, which a loader's `cache_bytes` may keep.
  ---@param index stoker.ArchiveIndex
  ---@param i integer
  ---@param extension string|string[]? by default, any that images have
  ---@param options table? as for image.decode
  ---@return any
  function archives.image(index, i, extension, options)
    local what = format.name .. ".image"
    local sample, member, gzipped = require_member(index, i, extension or folders.image_extensions, what)
    local given = check.type(options or {}, what .. ": the options", "table")
    local named = tables.merged({ name = format.member_name(sample, member) }, given)
    return image.decode(format.read(sample, member, gzipped, what), named)
  end

  ---The size of what `image` gives, from as little of the member as possible.
  ---@param index stoker.ArchiveIndex
  ---@param i integer
  ---@param extension string|string[]? by default, any that images have
  ---@param options { exif: boolean? }?
  ---@return integer width
  ---@return integer height
  function archives.image_size(index, i, extension, options)
    local what = format.name .. ".image_size"
    local exif = schema.apply(options, SIZE_RULES, what).exif
    local sample, member, gzipped = require_member(index, i, extension or folders.image_extensions, what)
    if gzipped then
      local picture = archives.image(index, i, extension, { exif = exif })
      return picture:width(), picture:height()
    end
    return format.measure(sample, member, exif, what)
  end

  return archives
end
