-- What the folders that hold archives contain. A web server cannot say, so there a manifest does.

local C = require("stoker.internal.base.runtime")
local files = require("stoker.internal.read.files")
local owned = require("stoker.internal.base.owned")
local paths = require("stoker.internal.base.paths")

local listings = {}

---Sorted bytewise, and without hidden names or litter.
---@class stoker.internal.Listing
---@field files string[]
---@field folders string[]
---@field below table<string, stoker.internal.Listing>? those of its folders, if they are known already

---@param name string
---@return boolean
local function is_visible(name)
  return name:find("^[^.]") ~= nil and not C.stk_is_litter(name)
end

---@param folder string
---@param entries ffi.cdata*? from stk_folder_list
---@return stoker.internal.Listing
local function from_entries(folder, entries)
  local listing = { files = {}, folders = {} }
  for _, entry in ipairs(owned.list(entries, "listing archives")) do
    local kind, name = entry:byte(1), entry:sub(2)
    if is_visible(name) then
      local is_link = kind == C.STK_ENTRY_LINK
      local is_folder = kind == C.STK_ENTRY_FOLDER or is_link and files.is_folder(files.join(folder, name))
      table.insert(is_folder and listing.folders or listing.files, name)
    end
  end
  return listing
end

---Only plain names are taken, so that a manifest cannot lead out of its folder.
---@param manifest stoker.internal.Manifest
---@return stoker.internal.Listing
local function from_manifest(manifest)
  local listing, names = { files = {}, folders = {}, below = {} }, {}
  for place, name in ipairs(manifest.names) do
    names[#names + 1] = manifest.places[name] == place and name or nil
  end
  table.sort(names)
  for _, path in ipairs(names) do
    local folder, name = path:match("^([^/]+)/([^/]+)$")
    if folder and is_visible(folder) and is_visible(name) then
      if not listing.below[folder] then
        listing.below[folder] = { files = {}, folders = {} }
        table.insert(listing.folders, folder)
      end
      table.insert(listing.below[folder].files, name)
    elseif not path:find("/", 1, true) and is_visible(path) then
      table.insert(listing.files, path)
    end
  end
  table.sort(listing.folders)
  return listing
end

---@param folder string
---@param manifest stoker.internal.Manifest? the folder's
---@return stoker.internal.Listing
function listings.of(folder, manifest)
  if manifest and not paths.can_list(folder) then
    return from_manifest(manifest)
  end
  local entries = C.stk_folder_list(folder)
  -- A bucket may let anyone read, and nobody list.
  if entries == nil and manifest and paths.is_url(folder) and C.stk_url_was_withheld() then
    return from_manifest(manifest)
  end
  return from_entries(folder, entries)
end

---The listing of one of a folder's folders.
---@param folder string
---@param listing stoker.internal.Listing the folder's
---@param name string
---@return stoker.internal.Listing
function listings.below(folder, listing, name)
  return listing.below and listing.below[name] or listings.of(files.join(folder, name))
end

---The set of names in a local folder, or nil if it cannot be listed.
---@param folder string
---@return table<string, boolean>?
function listings.local_names(folder)
  local entries, names = C.stk_folder_list_all(folder == "" and "." or folder), {}
  if entries == nil then
    return nil
  end
  for _, entry in ipairs(owned.list(entries, "listing archives")) do
    names[entry:sub(2)] = true
  end
  return names
end

return listings
