-- The YAML file that describes an Ultralytics dataset. A key is checked only when it is asked for.

local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local listed_paths = require("stoker.internal.read.text.listed_paths")
local notices = require("stoker.internal.base.notices")
local paths = require("stoker.internal.base.paths")
local places = require("stoker.internal.read.annotations.places")
local splits = require("stoker.internal.base.splits")
local tables = require("stoker.internal.base.tables")
local yaml = require("stoker.internal.read.yaml")

local data_yaml = {}

local VALIDATION = { "val", "valid", "validation" }

---@class stoker.internal.DataYaml
---@field path string
---@field package _allow_urls boolean?
---@field private _keys table<string, any>
local Data = {}
Data.__index = Data

---@param path string
---@param allow_urls boolean?
---@return stoker.internal.DataYaml
function data_yaml.read(path, allow_urls)
  local keys = yaml.read(path)
  if type(keys) ~= "table" or #keys > 0 then
    errors.bad_data(path, "it must have keys such as names, train and val")
  end
  return setmetatable({ path = path, _keys = keys, _allow_urls = allow_urls }, Data)
end

---@param value any
---@return integer?
local function whole_number(value)
  return type(value) == "string" and value:find("^%d+$") and tonumber(value) or nil
end

---@param most integer
---@return string[]|integer classes the names, or their count if the file has only that
function Data:classes(most)
  local written, count = yaml.unless_null(self._keys.names), whole_number(self._keys.nc)
  if not written and count and count >= 1 and count <= most then
    return count
  elseif type(written) ~= "table" then
    errors.bad_data(self.path, "it needs names, a list or a map of the classes, or else nc, their count")
  end
  local names = {}
  for class = 1, #tables.sorted_keys(written) do
    names[class] = written[class] or written[tostring(class - 1)]
    if type(names[class]) ~= "string" then
      errors.bad_data(self.path, ("names has no name for class %d; classes count from 0"):format(class - 1))
    end
  end
  if count and count ~= #names then
    notices.warn("%s: nc is %d, but names has %d classes, and those are used", self.path, count, #names)
  end
  return names
end

---@return integer[]? shape the number of keypoints, and of the numbers in each
function Data:kpt_shape()
  local written = yaml.unless_null(self._keys.kpt_shape)
  local shape = type(written) == "table" and { whole_number(written[1]), whole_number(written[2]) }
  if written and not (shape and shape[1] and shape[2]) then
    errors.bad_data(self.path, "kpt_shape must be two whole numbers, such as [17, 3]")
  end
  return shape or nil
end

---@param keys table<string, any>
---@param split string
---@return string? key
---@return string[] present the keys that look like splits
local function find_split(keys, split)
  local present, usual = {}, {}
  for _, key in ipairs(tables.sorted_keys(keys)) do
    if type(key) == "string" and yaml.unless_null(keys[key]) then
      present[#present + 1], usual[#usual + 1] = key, splits.is_usual(key) and key or nil
    end
  end
  local found = splits.find(present, split)
  for _, synonym in ipairs(splits.find(VALIDATION, split) and VALIDATION or {}) do
    found = found or splits.find(present, synonym)
  end
  return found, usual
end

---What the file's paths may be relative to. Its `path` is often that of another machine, or relative to a folder
---that only Ultralytics' own settings know, so the file's folder serves too.
---@param root string
---@return string[]
function Data:bases(root)
  local folder, written = paths.split(self.path), yaml.unless_null(self._keys.path)
  local is_stated = type(written) == "string" and not written:find("%z") and written ~= "."
  local bases = {}
  if is_stated then
    listed_paths.check(written, self._allow_urls, self.path)
    local near = listed_paths.usable(written, folder)
    bases[1] = places.may_be_folder(near) and near or places.first_existing({ listed_paths.usable(written) })
  end
  bases[#bases + 1] = folder
  bases[#bases + 1] = root ~= "" and root or nil
  return bases
end

---@param self stoker.internal.DataYaml
---@param key string
---@param written any
---@param bases string[]
---@return string
local function locate(self, key, written, bases)
  if type(written) ~= "string" or written:find("%z") then
    errors.bad_data(self.path, key .. " must be a path or a list of paths")
  end
  listed_paths.check(written, self._allow_urls, self.path)
  local path, guesses = listed_paths.usable(written), {}
  if paths.is_url(path) then
    return path
  end
  for _, base in ipairs(bases) do
    -- Roboflow writes "../train/images" for a folder beside the file.
    guesses[#guesses + 1] = files.join(base, path)
    guesses[#guesses + 1] = path:find("^%.%./[^:]*$") and files.join(base, path:sub(#"../" + 1)) or nil
  end
  local found = places.first_existing(guesses)
  if not found then
    local endings = places.add_endings({}, bases, (path:gsub("/+$", "")))
    -- The last part of a relative path could be every split's, as "images" is of a lost "valid/images".
    for _ = 1, (path:find("^/") or path:find("^%a:/")) and 0 or #bases do
      table.remove(endings)
    end
    found = places.first_existing(endings)
    if found then
      notices.warn("%s: %s is %s, which is not there, so %s is read in its place", self.path, key, written, found)
    end
  end
  if not found then
    errors.bad_data(self.path, ("%s is %s, but there is no %s"):format(key, check.show(written), guesses[1]))
  end
  return found --[[@as string]]
end

---@param split string
---@param bases string[]
---@return string[] sources folders of images, and lists of them
function Data:sources(split, bases)
  local key, present = find_split(self._keys, split)
  if not key then
    local others = #present > 0 and ", only " .. table.concat(present, ", ") or ""
    errors.bad_data(self.path, ("it has no split %s%s"):format(check.show(split), others))
  end
  local written, sources = self._keys[key], {}
  for i, entry in ipairs(type(written) == "table" and #written > 0 and written or { written }) do
    sources[i] = locate(self, key --[[@as string]], entry, bases)
  end
  return sources
end

return data_yaml
