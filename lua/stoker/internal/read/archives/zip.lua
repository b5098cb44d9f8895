-- Zip archives as sets of samples, whose members are grouped as WebDataset groups those of a tar archive.
-- Members are read by their paths, as any file in a zip archive is.

local C = require("stoker.internal.base.runtime")
local Strings = require("stoker.internal.values.strings.class")
local Tensor = require("stoker.internal.values.tensor.class")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local files = require("stoker.internal.read.files")
local find = require("stoker.internal.read.archives.find")
local handles = require("stoker.internal.base.handles")
local new_strings = require("stoker.internal.values.strings")
local paths = require("stoker.internal.base.paths")
local reading = require("stoker.internal.read.archives.samples")
local schema = require("stoker.internal.base.schema")
local tensor = require("stoker.internal.values.tensor")

local OPEN_RULES = { split = { type = "string" } }

---@class stoker.ZipIndex: stoker.ArchiveIndex
---@field _archives stoker.Tensor each sample's place in `paths`
---@field _ends stoker.Tensor the place of each sample's last member
---@field _extensions stoker.Strings each member's, as it is written
---@field _sizes stoker.Tensor each member's

---@class stoker.internal.ZipSample: stoker.internal.ArchivedSample
---@field names string[] its members' paths

---@param index any
---@param what string
---@return stoker.ZipIndex
local function checked_index(index, what)
  if type(index) ~= "table" or not index._ends then
    check.fail(index, what .. ": the index", "what zip.open returned")
  end
  return index
end

---@param index any
---@param i any
---@param what string
---@return stoker.internal.ZipSample
local function sample_of(index, i, what)
  local ends = checked_index(index, what)._ends
  local before = check.integer(i, what .. ": the sample", 1, index.count) == 1 and 0 or ends[i - 1]
  local sample = { path = index.paths[index._archives[i]], key = index.keys[i], extensions = {}, names = {} }
  for member = 1, ends[i] - before do
    local extension = index._extensions[before + member]
    sample.extensions[member] = extension:lower()
    sample.names[member] = paths.resolve(sample.path, sample.key .. "." .. extension)
  end
  return sample
end

---@param sample stoker.internal.ZipSample
---@param member integer
---@return string
local function member_name(sample, member)
  return sample.names[member]
end

---@param sample stoker.internal.ZipSample
---@param member integer
---@param gunzips boolean
---@param what string
---@return stoker.Tensor
local function read(sample, member, gunzips, what)
  if gunzips then
    return tensor.from_bytes(files.gunzip(sample.names[member]), "uint8")
  end
  return (Tensor.wrap(C.stk_tensor_read(sample.names[member]), what))
end

---@param sample stoker.internal.ZipSample
---@param member integer
---@param exif boolean
---@param what string
---@return integer, integer
local function measure(sample, member, exif, what)
  local sides = ffi.new("int[2]")
  errors.checked(C.stk_picture_measure(sample.names[member], exif, sides, sides + 1), what)
  return sides[0], sides[1]
end

---@class stoker.zip: stoker.Archives
local zip =
  reading({ name = "zip", sample = sample_of, member_name = member_name, read = read, measure = measure, advice = "" })

---@param numbers integer[]
---@return stoker.Tensor
local function column(numbers)
  return #numbers > 0 and tensor.from(numbers, "int64") or tensor.zeros("int64", 0)
end

---Indexes the samples in some archives.
---@param source string|string[] an archive, a folder in one, a folder of them, a brace pattern, or a list of these
---@param options { split: string? }?
---@return stoker.ZipIndex
function zip.open(source, options)
  local what = "zip.open"
  local found = find.zip(source, schema.apply(options, OPEN_RULES, what).split, what)
  local keys, extensions, archives, ends, sizes = new_strings(), new_strings(), {}, {}, {}
  for place, path in ipairs(found) do
    local listed, last_key = new_strings(), nil
    errors.checked(C.stk_zip_list_files(path, Strings.unwrap(listed, what)), what)
    for i = 1, #listed do
      local size, name = listed[i]:match("^(%d+) (.*)$")
      local key = name:sub(1, C.stk_sample_key_length(name))
      if key ~= "" then
        if key ~= last_key then
          keys:append(key)
          archives[#archives + 1], last_key = place, key
        end
        extensions:append(name:sub(#key + 2))
        sizes[#sizes + 1] = tonumber(size)
        ends[#archives] = #sizes
      end
    end
    handles.release_all(listed)
  end
  return {
    count = #keys,
    paths = new_strings(found),
    keys = keys,
    _archives = column(archives),
    _ends = column(ends),
    _extensions = extensions,
    _sizes = column(sizes),
  }
end

---The paths of sample i's members, as a script's `will_read` gives them.
---@param index stoker.ZipIndex
---@param i integer
---@return string[]
function zip.locate(index, i)
  return sample_of(index, i, "zip.locate").names
end

---How many samples each archive has.
---@param index stoker.ZipIndex
---@return integer[]
function zip.shard_sizes(index)
  local archives, sizes = checked_index(index, "zip.shard_sizes")._archives, {}
  for place = 1, #index.paths do
    sizes[place] = 0
  end
  for i = 1, index.count do
    sizes[archives[i]] = sizes[archives[i]] + 1
  end
  return sizes
end

---What identifies the samples and their order: the same as for tar archives.
---@param index stoker.ZipIndex
---@return table
function zip.fingerprint(index)
  local first_key = checked_index(index, "zip.fingerprint").count > 0 and index.keys[1] or ""
  return { #index.paths > 1 and index.paths, index.keys, first_key, index._archives, index._sizes }
end

return zip
