-- Where a VOC set has its files. The original and CVAT list each split's ids in ImageSets. Label Studio has only
-- Annotations and images, Roboflow has a folder for each split, and labelImg puts each XML file beside its picture.

local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local folders = require("stoker.internal.read.folders")
local listed_paths = require("stoker.internal.read.text.listed_paths")
local lists = require("stoker.internal.read.text.lists")
local notices = require("stoker.internal.base.notices")
local paths = require("stoker.internal.base.paths")
local places = require("stoker.internal.read.annotations.places")
local splits = require("stoker.internal.base.splits")

local layout = {}

local EXTENSIONS, IS_PICTURE = {}, {}
for _, extension in ipairs(folders.image_extensions) do
  EXTENSIONS[#EXTENSIONS + 1], EXTENSIONS[#EXTENSIONS + 2] = "." .. extension, "." .. extension:upper()
  IS_PICTURE["." .. extension] = true
end

---@class stoker.internal.VocLayout
---@field source string the list or the folder that the ids came from
---@field ids string[]
---@field private _annotations string
---@field private _pictures string
---@field private _found table<string, string> the XML file of each id that a scan gave
local Layout = {}
Layout.__index = Layout

---@param name string
---@return string? extension with its dot, if it is that of a picture
local function picture_extension(name)
  local extension = name:match("%.[^./]*$")
  return extension and IS_PICTURE[extension:lower()] and extension or nil
end

---@param root string
---@param split string
---@return string
local function split_folder(root, split)
  local present = folders.splits(root, split)
  local found = present and splits.find(present, split)
  if present and not found then
    errors.bad_data(
      root,
      ("it has no folder for the split %s, only %s"):format(check.show(split), table.concat(present, ", "))
    )
  elseif not present and not splits.is_training(split) then
    notices.warn("%s: it is not divided into splits, so %s is all of it", root, check.show(split))
  end
  return found and files.join(root, found) or root
end

---A scan of a folder such as VOCdevkit would mix the splits of the sets in it.
---@param root string
local function refuse_outer_folder(root)
  for _, name in ipairs(folders.list(root, "folders")) do
    for _, part in ipairs({ "ImageSets", "Annotations", "VOC2007", "VOC2012" }) do
      if places.exists(files.join(root, name, part)) then
        errors.bad_data(root, "it has no ImageSets or Annotations; the set seems to be in " .. name)
      end
    end
  end
end

---@param root string
---@param split string
---@return stoker.internal.VocLayout
function layout.find(root, split)
  local list = files.join(root, "ImageSets/Main", split .. ".txt")
  local is_listed = not paths.can_list(root) or places.exists(files.join(root, "ImageSets")) or not places.exists(root)
  root = is_listed and root or split_folder(root == "" and "." or root, split)
  local function first_folder(usual, other, otherwise)
    return paths.can_list(root) and places.first_existing({ files.join(root, usual), files.join(root, other) })
      or (is_listed and files.join(root, usual) or otherwise)
  end
  local annotations = first_folder("Annotations", "annotations", root)
  local self = { source = is_listed and list or annotations, ids = {}, _annotations = annotations, _found = {} }
  self._pictures = first_folder("JPEGImages", "images", root)
  if is_listed then
    for line, id in lists.lines(list) do
      if listed_paths.is_url(id) then
        errors.bad_line(list, line, "%s is a URL, not the name of a picture in the set", id)
      end
      self.ids[#self.ids + 1] = listed_paths.usable(id)
    end
  else
    if annotations == root then
      refuse_outer_folder(root)
    end
    for i, path in ipairs(folders.scan(annotations, { extensions = { "xml" } }):totable()) do
      self.ids[i] = paths.literal(path):sub(#paths.literal(files.join(annotations, "x")), -#".xml" - 1)
      self._found[self.ids[i]] = path
    end
  end
  return setmetatable(self, Layout)
end

---@param id string which may be listed with its picture's extension
---@return string
function Layout:annotation(id)
  local path, extension = self._found[id] or files.join(self._annotations, id .. ".xml"), picture_extension(id)
  return extension and not places.exists(path) and files.join(self._annotations, id:sub(1, -#extension - 1) .. ".xml")
    or path
end

---@return stoker.internal.Guesses
function Layout:guesses()
  return {
    read = function(id)
      return { self._found[id] or files.join(self._annotations, id .. ".xml") }
    end,
    examined = function(id)
      return { files.join(self._pictures, id .. ".jpg"), files.join(self._pictures, id .. ".png") }
    end,
  }
end

---The id comes before the name that the annotation states, which goes stale when files are renamed or converted.
---@param id string
---@param filename string
---@return string
function Layout:picture(id, filename)
  local stem = files.join(self._pictures, id)
  local stated = paths.extend(stem, picture_extension(filename) or ".jpg")
  local found = places.first_existing({ paths.extend(stem, ".jpg"), stated })
  if found then
    return found
  end
  local guesses = { picture_extension(id) and stem or nil }
  for _, extension in ipairs(EXTENSIONS) do
    guesses[#guesses + 1] = paths.extend(stem, extension)
  end
  local name = select(2, paths.split(listed_paths.usable(filename)))
  guesses[#guesses + 1] = name:find("%.%w+$") and not name:find("%.xml$") and files.join(paths.split(stem), name) or nil
  return places.first_existing(guesses) or stated
end

return layout
