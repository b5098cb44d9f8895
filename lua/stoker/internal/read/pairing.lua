-- Finds the files that belong together: those of one name in two folders, and the frames of each clip.

local Strings = require("stoker.internal.values.strings.class")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local folders = require("stoker.internal.read.folders")
local index_cache = require("stoker.internal.read.index_cache")
local new_strings = require("stoker.internal.values.strings")
local schema = require("stoker.internal.base.schema")
local tensor = require("stoker.internal.values.tensor")

local pairing = {}

local RULES = { extensions = { type = "table", default = folders.image_extensions }, index_cache = index_cache.rule }
local WIDEST_NUMBER = 20

---@param folder string
---@return string prefix of the paths under it
local function prefix_of(folder)
  return files.join(folder, "_"):sub(1, -2)
end

---A function from the path of a file under `root` to its name there, without the extension. The folder in which a
---desktop wraps an archive's contents is no part of a name.
---@param root string
---@param what string
---@return fun(path: string): string
local function namer(root, what)
  local prefix, wrapped = prefix_of(root), prefix_of(folders._without_wrapping(root, true))
  return function(path)
    if check.type(path, what .. ": each path", "string"):sub(1, #prefix) ~= prefix then
      errors.raise("%s: %s is not under %s", what, path, root)
    end
    return (path:sub(#(path:sub(1, #wrapped) == wrapped and wrapped or prefix) + 1):gsub("%.[^./]*$", ""))
  end
end

---For each path under `root`, the file under `other` that has the same name, whatever its extension.
---@param paths stoker.Strings|string[]
---@param root string
---@param other string
---@param options { extensions: string[]?, index_cache: string|boolean? }? those of images by default
---@return stoker.Strings
function pairing.pair(paths, root, other, options, ...)
  local what = "folders.pair"
  check.no_more(what, 4, ...)
  if not Strings.is(paths) then
    check.type(paths, what .. ": the paths", "table")
  end
  local own_name = namer(check.path(root, what .. ": the root"), what)
  local other_name = namer(check.path(other, what .. ": the other folder"), what)
  local wanted = schema.apply(options, RULES, what)
  local candidates, places, rivals = folders.scan(other, wanted), {}, {}
  for place = 1, #candidates do
    local name = other_name(candidates[place])
    rivals[name], places[name] = places[name], place
  end
  local partners = new_strings()
  for i = 1, #paths do
    local name = own_name(paths[i])
    if not places[name] then
      local cause = "it has no partner: there is no %s.* that ends in %s. Names must be equal in case and in encoding"
      errors.bad_data(paths[i], cause:format(files.join(other, name), table.concat(wanted.extensions, ", ")))
    elseif rivals[name] then
      errors.bad_data(
        paths[i],
        ("it has two partners, %s and %s"):format(candidates[rivals[name]], candidates[places[name]])
      )
    end
    partners:append(candidates[places[name]])
  end
  return partners
end

---@param digits string
---@return string
local function widened(digits)
  return ("0"):rep(WIDEST_NUMBER - #digits) .. digits
end

---Puts 9.jpg before 10.jpg.
---@param frames string[] sorted bytewise
local function sort_by_number(frames)
  local keys = {}
  for _, path in ipairs(frames) do
    keys[path] = path:match("[^/]*$"):gsub("%d+", widened) .. "/" .. path
  end
  table.sort(frames, function(a, b)
    return keys[a] < keys[b]
  end)
end

---The frames of all the clips under a folder, where a clip is any folder that has images.
---@param root string
---@param options { extensions: string[]?, index_cache: string|boolean? }?
---@return stoker.Strings paths clip after clip
---@return stoker.Tensor spans int64, with a row for each clip: the place of its first frame, and how many it has
function pairing.clips(root, options, ...)
  local what = "video.scan"
  check.no_more(what, 2, ...)
  local found = folders.scan(check.path(root, what .. ": the root"), schema.apply(options, RULES, what))
  if #found == 0 then
    errors.bad_data(root, "it has no frames; each clip needs a folder of images")
  end
  local paths, spans = new_strings(), {}
  while #paths < #found do
    local first = #paths + 1
    local frames, folder, are_even = {}, found[first]:match(".*/"), true
    while first + #frames <= #found and found[first + #frames]:match(".*/") == folder do
      frames[#frames + 1] = found[first + #frames]
      are_even = are_even and #frames[#frames] == #frames[1]
    end
    if not are_even then
      sort_by_number(frames)
    end
    for _, path in ipairs(frames) do
      paths:append(path)
    end
    spans[#spans + 1] = { first, #frames }
  end
  return paths, tensor.from(spans, "int64")
end

return pairing
