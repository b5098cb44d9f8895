-- Where the pictures that an annotation file lists really are. Tools write paths as they were on the machine that
-- labelled them, or with folders in front that their export lacks: CVAT's "data/", or Label Studio's "/data/upload/1/".

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local listed_paths = require("stoker.internal.read.text.listed_paths")
local notices = require("stoker.internal.base.notices")
local paths = require("stoker.internal.base.paths")

local places = {}

---As `files.exists`, for a guess: a path that cannot be examined, such as another user's home, is not there.
---A server that does not answer is another matter.
---@param path string
---@return boolean
function places.exists(path)
  local kind = C.stk_path_examine(path == "" and "." or path)
  if kind == C.STK_PATH_UNKNOWN and paths.is_url(path) then
    errors.raise_last()
  end
  return kind ~= C.STK_PATH_MISSING and kind ~= C.STK_PATH_UNKNOWN
end

---A web server cannot be relied on to know its folders, so there only the files in one can tell.
---@param path string
---@return boolean
function places.may_be_folder(path)
  return not paths.can_list(path) or places.exists(path)
end

---@param guesses string[]
---@return string?
function places.first_existing(guesses)
  for _, path in ipairs(guesses) do
    if places.exists(path) then
      return path
    end
  end
end

---Adds to `list` each base joined to each ending of `path`, from the longest that lacks a folder.
---@param list string[]
---@param bases string[]
---@param path string
---@return string[] list
function places.add_endings(list, bases, path)
  for start in path:gmatch("/+()") do
    local ending = path:sub(start --[[@as integer]])
    for _, base in ipairs(paths.is_url(ending) and {} or bases) do
      list[#list + 1] = files.join(base, ending)
    end
  end
  return list
end

---@param bases string[]
---@param listed string
---@param is_there boolean? whether the one that is listed is known to exist
---@return string[] folders the one that is listed, and then the others that exist and that it may mean
local function candidates(bases, listed, is_there)
  local guesses, folders = {}, { files.join(bases[1], listed) }
  for i = 2, #bases do
    guesses[i - 1] = files.join(bases[i], listed)
  end
  is_there = is_there or paths.can_list(folders[1]) and places.exists(folders[1])
  for _, guess in ipairs(is_there and guesses or places.add_endings(guesses, bases, listed)) do
    folders[#folders + 1] = guess ~= folders[1] and places.may_be_folder(guess) and guess or nil
  end
  return folders
end

---Returns a function from a listed path to the picture's. The first picture that is found decides for its whole
---listed folder, and a folder that is in use is not taken for another. A picture that is nowhere stays as it is listed.
---@param file string the annotation file
---@param bases string[] what paths may be relative to, the expected folder first
---@param allow_urls boolean?
---@return fun(listed: string): string
function places.finder(file, bases, allow_urls)
  local choices, taken, has_warned = {}, {}, false
  return function(listed)
    listed_paths.check(listed, allow_urls, file)
    local usable = listed_paths.usable(check.path(listed, "annotations: a listed path"))
    if paths.is_url(usable) then
      return usable
    end
    local folder, name = paths.split(usable)
    local folders = choices[folder] or candidates(bases, folder)
    choices[folder] = folders
    for i = 1, #folders > 1 and #folders or 0 do
      local path = files.join(folders[i], name)
      if (i == 1 or not taken[folders[i]]) and places.exists(path) then
        if i == 1 and not paths.can_list(path) then
          choices[folder] = candidates(bases, folder, true)
        end
        local usual = folder:gsub("^data/", "") .. name -- Darknet's prefix is no cause for doubt.
        if not paths.literal(path):find(usual, 1, true) and not has_warned then
          notices.warn("%s: it lists %s, which is not there, so %s is read in its place", file, listed, path)
          has_warned = true
        end
        choices[folder], taken[folders[i]] = { folders[i] }, true
        return path
      end
    end
    taken[folders[1]] = true
    return files.join(folders[1], name)
  end
end

return places
