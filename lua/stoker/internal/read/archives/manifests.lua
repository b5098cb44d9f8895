-- Finding the manifests that describe some archives, and writing one.

local C = require("stoker.internal.base.runtime")
local Strings = require("stoker.internal.values.strings.class")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local finally = require("stoker.internal.base.finally")
local handles = require("stoker.internal.base.handles")
local indexing = require("stoker.internal.read.archives.indexing")
local new_strings = require("stoker.internal.values.strings")
local owned = require("stoker.internal.base.owned")
local paths = require("stoker.internal.base.paths")
local tables = require("stoker.internal.base.tables")

local WHAT = "reading a manifest"

-- Where each archive has a folder of its own, asking a server about all of those would take longer than indexing.
local MOST_REMOTE_MISSES = 8

---@class stoker.internal.Manifest
---@field path string
---@field names string[] of its archives, from its own folder
---@field places table<string, integer> by name
---@field object ffi.cdata* an stk_manifest

---@class stoker.internal.Manifests
---@field private _cache string?
---@field private _looks boolean whether to look beside the archives
---@field package _named stoker.internal.Manifest? the one that stands for all
---@field private _by_folder table<string, stoker.internal.Manifest|false>
---@field private _opened stoker.internal.Manifest[]
---@field private _remote_misses integer
local Manifests = { NAME = "stoker.manifest" }
Manifests.__index = Manifests

---@package
---@param path string
---@return stoker.internal.Manifest
function Manifests:_open(path)
  local manifest = { path = path, places = {}, object = owned.take(C.stk_manifest_open(path, self._cache), WHAT) }
  table.insert(self._opened, manifest)
  manifest.names = owned.list(C.stk_manifest_names(manifest.object), WHAT)
  for place, name in ipairs(manifest.names) do
    manifest.places[name] = place
  end
  return manifest
end

---@package
---@param option string|boolean?
---@param body fun(manifests: stoker.internal.Manifests): any
---@return any
function Manifests:_serve(option, body)
  if option == "" then
    check.fail(option, "manifest", "a path or false")
  end
  self._named = type(option) == "string" and self:_open(option) or nil
  return body(self)
end

---What `body` returns. The manifests that it opens are closed afterwards, unless a set of archives holds them.
---@param option string|boolean? a manifest's path, or false for none; by default, those beside the archives
---@param cache string? the index cache's folder
---@param body fun(manifests: stoker.internal.Manifests): any
---@return any
function Manifests.use(option, cache, body)
  local self = { _cache = cache, _looks = option ~= false, _by_folder = {}, _opened = {}, _remote_misses = 0 }
  return finally(function()
    for _, manifest in ipairs(self._opened) do
      owned.release(manifest.object)
    end
  end, Manifests._serve, setmetatable(self, Manifests), option, body)
end

---The manifest of the folder that `path` is in. A folder's own path ends with a slash.
---@param path string
---@return stoker.internal.Manifest?
function Manifests:beside(path)
  if self._named or not self._looks then
    return self._named
  end
  local folder, is_url = paths.detach_query((paths.split(path))), paths.is_url(path)
  if self._by_folder[folder] == nil and not (is_url and self._remote_misses >= MOST_REMOTE_MISSES) then
    local found = files.beside(path, Manifests.NAME)
    self._by_folder[folder] = found and self:_open(found) or false
    self._remote_misses = found and 0 or self._remote_misses + (is_url and 1 or 0)
  end
  return self._by_folder[folder] or nil
end

---A manifest that was named does not say where its archives are, so the longest ending of the path decides.
---@param manifest stoker.internal.Manifest
---@param path string
---@return integer? place
local function place_by_ending(manifest, path)
  local literal = "/" .. paths.literal(path)
  for start in literal:gmatch("/()") do
    local place = manifest.places[
      literal:sub(start --[[@as integer]])
    ]
    if place then
      return place
    end
  end
end

---The manifest that describes an archive: that of its folder, or else that of the folder above, if that is open.
---@param path string
---@return stoker.internal.Manifest?
---@return integer? place
function Manifests:find(path)
  local manifest, place = self:beside(path), nil
  if self._named then
    place = place_by_ending(self._named, path)
  elseif manifest then
    place = manifest.places[select(2, paths.split(path))]
  end
  if not place then
    manifest = self._by_folder[paths.detach_query(path):match("^(.*/)[^/]+/[^/]+$")] or nil
    place = manifest and manifest.places[paths.literal(path):match("[^/]+/[^/]+$")]
  end
  return place and manifest, place
end

---Gives a set the tables of those of its archives that a manifest describes.
---@param shards ffi.cdata* an stk_shards
---@param archives string[]
function Manifests:describe(shards, archives)
  local is_used = false
  for archive, path in ipairs(archives) do
    local manifest, place = self:find(path)
    if manifest then
      C.stk_shards_describe(shards, archive - 1, manifest.object, place - 1)
      is_used = true
    end
  end
  if self._named and not is_used then
    errors.bad_data(self._named.path, ("the manifest has none of these archives, such as %s"):format(archives[1]))
  end
end

---@param path string
---@param archives string[]
---@param names string[]
---@param describe fun(shards: ffi.cdata*)? gives the tables that need not be read
---@return integer samples
local function write(path, archives, names, describe)
  local what, path_list, name_list = "writing a manifest", new_strings(archives), new_strings(names)
  local count = owned.consume(C.stk_shards_new(Strings.unwrap(path_list, what)), what, function(shards)
    if describe then
      describe(shards)
    end
    indexing.run(C.stk_indexing_for_manifest(shards, path, Strings.unwrap(name_list, what)), #archives, true, what)
    return C.stk_shards_count(shards)
  end)
  handles.hold(path_list, name_list)
  return count
end

---Reads the archives' headers, and writes their manifest atomically.
---@param path string
---@param archives string[]
---@param names string[] by which it is to know them
---@return integer samples
function Manifests.write(path, archives, names)
  return write(path, archives, names)
end

---Writes what the folder's manifest says of the archives that are still there. One that cannot be read says nothing.
---@param manifests stoker.internal.Manifests
---@param path string removed if there is nothing to say
---@param folder string
---@param homes table<string, stoker.internal.Manifest> further archives, each with the manifest that has it
local function rewrite(manifests, path, folder, homes)
  local is_readable, earlier = pcall(manifests._open, manifests, files.join(folder, Manifests.NAME))
  for _, name in ipairs(is_readable and earlier.names or {}) do
    homes[name] = homes[name] or files.exists(files.join(folder, name)) and earlier or nil
  end
  local names = tables.sorted_keys(homes)
  if #names == 0 then
    os.remove(path)
    return
  end
  write(path, names, names, function(shards)
    for archive, name in ipairs(names) do
      C.stk_shards_describe(shards, archive - 1, homes[name].object, homes[name].places[name] - 1)
    end
  end)
end

---Adds a folder's other archives to a manifest that is about to replace the folder's own.
---@param path string
---@param own_names string[] the archives that come with it
---@param folder string
function Manifests.merge(path, own_names, folder)
  Manifests.use(path, nil, function(manifests)
    local homes = {}
    for _, name in ipairs(own_names) do
      homes[name] = manifests._named
    end
    rewrite(manifests, path, folder, homes)
  end)
end

---Takes the archives that have gone out of a folder's manifest.
---@param folder string
function Manifests.prune(folder)
  Manifests.use(nil, nil, function(manifests)
    rewrite(manifests, files.join(folder, Manifests.NAME), folder, {})
  end)
end

return Manifests
