-- Finds the archives that a source of stoker.tar or stoker.zip stands for.

local C = require("stoker.internal.base.runtime")
local braces = require("stoker.internal.read.archives.braces")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local listings = require("stoker.internal.read.archives.listings")
local paths = require("stoker.internal.base.paths")
local splits = require("stoker.internal.base.splits")
local unfinished = require("stoker.internal.read.archives.unfinished")

local find = {}

-- The compressed ones are found to be refused.
local ENDINGS = { tar = { "%.tar$", "%.tar%.[gbxlz]%w+$", "%.tgz$" }, zip = { "%.zip$" } }

---@param name string
---@param format "tar"|"zip"
---@return boolean
local function is_named_as(name, format)
  for _, ending in ipairs(ENDINGS[format]) do
    if name:lower():find(ending) then
      return true
    end
  end
  return false
end

---@param listing stoker.internal.Listing
---@param format "tar"|"zip"
---@return string[]
local function archives_in(listing, format)
  local names = {}
  for _, name in ipairs(listing.files) do
    names[#names + 1] = is_named_as(name, format) and name or nil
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
---@param format "tar"|"zip"
---@return string[]
local function named_for(folder, names, split, format)
  local exact, chosen, other = {}, {}, nil
  local numbered, wanted = "^(.* )%d+ " .. format .. " $", words_of(split)
  for _, name in ipairs(names) do
    local words = words_of(name)
    if words:match(numbered) == wanted then
      exact[#exact + 1] = name
    elseif words:find(wanted, 1, true) then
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
---@param listing stoker.internal.Listing
---@param split string?
---@param format "tar"|"zip"
---@return string[]
local function paths_in(folder, listing, split, format)
  local own = split and splits.find(listing.folders, split)
  local names = own and archives_in(listings.below(folder, listing, own), format) or {}
  if own and #names > 0 then
    folder = files.join(folder, own)
  else
    names = archives_in(listing, format)
    names = split and named_for(folder, names, split, format) or names
  end
  if #names == 0 then
    local for_split = split and (' for the split "%s"'):format(split) or ""
    errors.bad_data(folder, ("it has no .%s files%s"):format(format, for_split))
  end
  for i, name in ipairs(names) do
    names[i] = files.join(folder, name)
  end
  return names
end

---A pack that finishes between the listing and the look for its notice shows in a second listing.
---@param folder string
---@param split string?
---@param manifest stoker.internal.Manifest?
---@return string[]
local function finished_paths_in(folder, split, manifest)
  local listing = listings.of(folder, manifest)
  local found = paths_in(folder, listing, split, "tar")
  while not paths.is_url(folder) do
    unfinished.refuse(found)
    local again = listings.of(folder)
    if #again.folders == 0 and #again.files == #listing.files then
      break -- Choosing again among many thousands takes a while.
    end
    local count = #found
    listing, found = again, paths_in(folder, again, split, "tar")
    if #found == count then
      break
    end
  end
  return found
end

---@param folder string
---@return string
local function with_slash(folder)
  return paths.detach_query(folder):find("/$") and folder or paths.extend(folder, "/")
end

---A web server knows no folders, so a manifest shows that there is one.
---@param url string
---@param split string?
---@param manifests stoker.internal.Manifests
---@return string[]
local function on_web(url, split, manifests)
  local manifest = manifests:beside(with_slash(url))
  if manifest then
    return finished_paths_in(url, split, manifest)
  end
  local own = split and paths.extend(with_slash(url), split .. "/")
  manifest = own and manifests:beside(own)
  if own and manifest then
    return finished_paths_in(own, nil, manifest)
  elseif C.stk_path_examine(url) ~= C.STK_PATH_FILE then
    local cause = "there is no archive here, and no stoker.manifest to list a web server's folder; name the archives "
      .. "with a brace pattern, or make a manifest with `stoker index`"
    errors.bad_data(url, cause)
  end
  return { url }
end

---Whether a path is an archive, as far as that is known without looking at it.
---@param path string
---@param manifests stoker.internal.Manifests
---@param present table<string, table<string, boolean>|false> the names in local folders, which this adds to
---@return boolean
local function is_known_archive(path, manifests, present)
  if not is_named_as(paths.detach_query(path), "tar") then
    return false
  elseif paths.is_url(path) then
    return true
  elseif not manifests:find(path) then
    return false
  end
  local folder, name = paths.split(path)
  if present[folder] == nil then
    present[folder] = listings.local_names(folder) or false
  end
  if present[folder] and not present[folder][name] then
    errors.bad_data(path, "cannot open: No such file or directory")
  end
  return true
end

---@param source any
---@param what string
---@param expand fun(path: string): string[] gives the archives that one path stands for
---@return string[]
local function find_all(source, what, expand)
  local found = {}
  check.no_gaps(source, what)
  for _, pattern in ipairs(type(source) == "table" and source or { source }) do
    if check.path(pattern, what .. ": the source"):find("^pipe:") then
      errors.raise("%s: %s is not a file; archives are read in place, so copy or mount them", what, check.show(pattern))
    end
    local is_literal = not pattern:find("{", 1, true) or not paths.is_url(pattern) and files.exists(pattern)
    for _, path in ipairs(is_literal and { pattern } or braces.expand(pattern)) do
      if paths.detach_query(path):find("*", 1, true) and not files.exists(path) then
        errors.bad_data(path, "there is no such file, and * is not expanded; give the folder, or a range as {000..127}")
      end
      local archives = expand(path)
      table.move(archives, 1, #archives, #found + 1, found)
    end
  end
  if #found == 0 then
    check.fail(source, what .. ": the source", "a path, a brace pattern or a list of them")
  end
  return found
end

---@param source any
---@param split string?
---@param manifests stoker.internal.Manifests
---@param what string
---@return string[]
function find.tar(source, split, manifests, what)
  local present = {}
  local found = find_all(source, what, function(path)
    if is_known_archive(path, manifests, present) then
      return { path }
    elseif not paths.can_list(path) then
      return on_web(path, split, manifests)
    end
    if not (paths.is_url(path) or files.is_folder(path)) then
      return { path }
    end
    -- Those who may not list a bucket can tell a folder only by its manifest.
    local manifest = manifests:beside(with_slash(path))
    return (manifest or files.is_folder(path)) and finished_paths_in(path, split, manifest) or { path }
  end)
  for _, path in ipairs(found) do
    if C.stk_zip_is_deflated(path) then
      errors.bad_data(path, "it is deflated in a zip archive, which rules out random access; unpack that")
    end
  end
  unfinished.refuse(found)
  return found
end

---The tar archives in a folder and in its own folders, which is all that any split could choose.
---@param folder string
---@param manifests stoker.internal.Manifests for a folder that cannot be listed
---@return string[] names from the folder
function find.tar_names(folder, manifests)
  local listing = listings.of(folder, paths.is_web(folder) and manifests:beside(with_slash(folder)) or nil)
  local names = archives_in(listing, "tar")
  for _, own in ipairs(listing.folders) do
    for _, name in ipairs(archives_in(listings.below(folder, listing, own), "tar")) do
      names[#names + 1] = own .. "/" .. name
    end
  end
  return names
end

---@param source any
---@param split string?
---@param what string
---@return string[] paths of archives, or of folders in them
function find.zip(source, split, what)
  return find_all(source, what, function(path)
    local is_folder = not C.stk_zip_holds(path) and files.is_folder(path)
    return is_folder and paths_in(path, listings.of(path), split, "zip") or { path }
  end)
end

return find
