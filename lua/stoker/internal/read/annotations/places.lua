-- Where the pictures that an annotation file lists really are. Tools write paths as they were on the machine that
-- labelled them, or with folders in front that their export lacks: CVAT's "data/", or Label Studio's "/data/upload/1/".

local C = require("stoker.internal.base.runtime")
local files = require("stoker.internal.read.files")
local lists = require("stoker.internal.read.text.lists")
local notices = require("stoker.internal.base.notices")

local places = {}

---@param path string
---@return string folder with its slash, or ""
---@return string name
function places.split(path)
  local folder = path:match("^.*/") or ""
  return folder, path:sub(#folder + 1)
end

---As `files.exists`, for a guess: a path that cannot be examined, such as another user's home, is not there.
---@param path string
---@return boolean
function places.exists(path)
  local kind = C.stk_path_examine(path == "" and "." or path)
  return kind ~= C.STK_PATH_MISSING and kind ~= C.STK_PATH_UNKNOWN
end

---@param paths string[]
---@return string?
function places.first_existing(paths)
  for _, path in ipairs(paths) do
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
    for _, base in ipairs(bases) do
      list[#list + 1] = files.join(base, path:sub(start --[[@as integer]]))
    end
  end
  return list
end

---@param bases string[]
---@param listed string
---@return string[] folders the one that is listed, and then the others that exist and that it may mean
local function candidates(bases, listed)
  local guesses, folders = {}, { files.join(bases[1], listed) }
  for i = 2, #bases do
    guesses[i - 1] = files.join(bases[i], listed)
  end
  for _, guess in ipairs(places.exists(folders[1]) and guesses or places.add_endings(guesses, bases, listed)) do
    folders[#folders + 1] = guess ~= folders[1] and places.exists(guess) and guess or nil
  end
  return folders
end

---Returns a function from a listed path to the picture's. The first picture that is found decides for its whole
---listed folder, and a folder that is in use is not taken for another. A picture that is nowhere stays as it is listed.
---@param file string the annotation file
---@param bases string[] what paths may be relative to, the expected folder first
---@return fun(listed: string): string
function places.finder(file, bases)
  local choices, taken, has_warned = {}, {}, false
  return function(listed)
    local folder, name = places.split(lists.path(listed))
    local folders = choices[folder] or candidates(bases, folder)
    choices[folder] = folders
    for i = 1, #folders > 1 and #folders or 0 do
      local path = files.join(folders[i], name)
      if (i == 1 or not taken[folders[i]]) and places.exists(path) then
        local usual = folder:gsub("^data/", "") .. name -- Darknet's prefix is no cause for doubt.
        if not path:find(usual, 1, true) and not has_warned then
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
