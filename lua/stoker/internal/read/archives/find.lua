-- Finds the archives that a source of stoker.tar stands for.

local braces = require("stoker.internal.read.archives.braces")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local folders = require("stoker.internal.read.folders")
local new_strings = require("stoker.internal.values.strings")
local splits = require("stoker.internal.base.splits")
local unfinished = require("stoker.internal.read.archives.unfinished")

local ARCHIVE_ENDINGS = { "%.tar$", "%.tar%.[gbxlz]%w+$", "%.tgz$" } -- The compressed ones are found to be refused.

---@param folder string
---@return string[]
local function archives_in(folder)
  local names = {}
  for _, name in ipairs(folders.list(folder, "files")) do
    for _, ending in ipairs(ARCHIVE_ENDINGS) do
      names[#names + 1] = name:lower():find(ending) and name or nil
    end
  end
  return names
end

---@param name string
---@return string words in lower case, each between spaces
local function words_of(name)
  return " " .. name:lower():gsub("%W+", " ") .. " "
end

---Those of `names` that are the split's name and a number, or else have it as a word; or all, if none is named
---for any split.
---@param folder string
---@param names string[]
---@param split string
---@return string[]
local function named_for(folder, names, split)
  local exact, chosen, other = {}, {}, nil
  for _, name in ipairs(names) do
    if words_of(name):match("^(.* )%d+ tar $") == words_of(split) then
      exact[#exact + 1] = name
    elseif words_of(name):find(words_of(split), 1, true) then
      chosen[#chosen + 1] = name
    end
    for word in name:gmatch("%w+") do
      other = other or (splits.is_usual(word) and name)
    end
  end
  chosen = #exact > 0 and exact or chosen
  if #chosen == 0 and other then
    errors.bad_data(folder, ('no archive in it is named for the split "%s", as %s is for its'):format(split, other))
  end
  return #chosen > 0 and chosen or names
end

---@param folder string
---@param split string?
---@return string[]
local function paths_in(folder, split)
  local own = split and splits.find(folders.list(folder, "folders"), split)
  local names = own and archives_in(files.join(folder, own)) or {}
  if own and #names > 0 then
    folder = files.join(folder, own)
  else
    names = split and named_for(folder, archives_in(folder), split) or archives_in(folder)
  end
  if #names == 0 then
    errors.bad_data(folder, "it has no .tar files" .. (split and (' for the split "%s"'):format(split) or ""))
  end
  for i, name in ipairs(names) do
    names[i] = files.join(folder, name)
  end
  return names
end

---A pack that finishes between the listing and the look for its notice shows in a second listing.
---@param folder string
---@param split string?
---@return string[]
local function finished_paths_in(folder, split)
  local paths = paths_in(folder, split)
  repeat
    unfinished.refuse(paths)
    local count = #paths
    paths = paths_in(folder, split)
  until #paths == count
  return paths
end

---@param source any
---@param split string?
---@return stoker.Strings
return function(source, split)
  local paths = {}
  check.no_gaps(source, "tar.open")
  for _, pattern in ipairs(type(source) == "table" and source or { source }) do
    check.path(pattern, "tar.open: the source")
    if pattern:find("^%a[%w+]*://") or pattern:find("^pipe:") then
      errors.raise("tar.open: %s is not a file; archives are read in place, so copy or mount them", check.show(pattern))
    end
    for _, path in ipairs(files.exists(pattern) and { pattern } or braces.expand(pattern)) do
      for _, archive in ipairs(files.is_folder(path) and finished_paths_in(path, split) or { path }) do
        paths[#paths + 1] = archive
      end
    end
  end
  if #paths == 0 then
    check.fail(source, "tar.open: the source", "a path, a brace pattern or a list of them")
  end
  unfinished.refuse(paths)
  return new_strings(paths)
end
