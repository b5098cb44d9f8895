-- The images of a COCO file.

local builder = require("stoker.internal.read.annotations.builder")
local check = require("stoker.internal.base.check")
local places = require("stoker.internal.read.annotations.places")
local records = require("stoker.internal.read.annotations.records")
local strings = require("stoker.internal.values.strings")

local images = {}

images.FIELDS = { id = "id", file_name = "string", width = records.SIDE, height = records.SIDE }
images.FOLDER = { type = "path|function", default = "" }

---@class stoker.internal.CocoImages
---@field ids (integer|string)[]
---@field position table<integer|string, integer> of each id among the records
---@field faults table<integer, string> why an image's record is of no use
---@field private _path string
---@field private _columns table
---@field private _folder string|fun(name: string): string
---@field private _allow_urls boolean?
---@field private _finders table<string, fun(listed: string): string>
local Images = {}
Images.__index = Images

---@param id integer|string
---@return string
function images.id_text(id)
  return type(id) == "number" and ("%d"):format(id) or id --[[@as string]]
end

---@param id integer|string
---@return string
function images.show_id(id)
  return type(id) == "number" and images.id_text(id) or check.show(id)
end

---@param ids (integer|string)[]
---@return stoker.Tensor|stoker.Strings column int64, unless some id is a string
function images.id_column(ids)
  for _, id in ipairs(ids) do
    if type(id) == "string" then
      local texts = strings()
      for _, each in ipairs(ids) do
        texts:append(images.id_text(each))
      end
      return texts
    end
  end
  return builder.tensor(ids, "int64")
end

---@param path string
---@param columns table
---@param faults stoker.JsonFaults
---@param options { folder: string|function, exclude: (integer|string)[]?, allow_urls: boolean? }
---@return stoker.internal.CocoImages
function images.index(path, columns, faults, options)
  local position, causes = {}, records.unreadable(faults, { "id", "file_name" })
  for record, id in ipairs(columns.id) do
    local earlier = not faults.id[record] and position[id]
    if earlier then
      local format = "id %s is also that of record %d"
      causes[record] = format:format(images.show_id(id), earlier)
      causes[earlier] = causes[earlier] or format:format(images.show_id(id), record)
    elseif not faults.id[record] then
      position[id] = record
    end
    if type(id) == "string" and columns.file_name[record] == "" then
      causes[record] = causes[record] or "file_name is missing"
    end
  end
  for _, id in ipairs(options.exclude or {}) do
    if type(id) ~= "string" then
      check.integer(id, "annotations: an excluded image id")
    elseif not position[id] then
      id = id:find("^%-?%d+$") and tonumber(id) or id -- The file's "7" was read as 7.
    end
    position[id] = nil
  end
  local index = { ids = columns.id, position = position, faults = {} }
  for record = 1, #columns.id do
    index.faults[record] = causes[record] and records.place("images", record, causes[record])
  end
  index._path, index._columns, index._folder, index._finders = path, columns, options.folder, {}
  index._allow_urls = options.allow_urls
  return setmetatable(index, Images)
end

---@param i integer
---@return integer width 0 if it is not stated
---@return integer height
function Images:size(i)
  return self._columns.width[i], self._columns.height[i]
end

---@param i integer
---@return string path
---@return integer width
---@return integer height
function Images:describe(i)
  local columns, folder = self._columns, self._folder
  local name = columns.file_name[i]
  if name == "" then
    name = ("COCO_val2014_%012d.jpg"):format(columns.id[i])
  end
  folder = check.path(type(folder) == "function" and folder(name) or folder, "annotations: the folder")
  self._finders[folder] = self._finders[folder] or places.finder(self._path, { folder }, self._allow_urls)
  return self._finders[folder](name), columns.width[i], columns.height[i]
end

---Chains the records of each image: `first[image]` is its first, and `following[record]` the next.
---@param image_of integer[] for each record; 0 leaves it out
---@return integer[] first
---@return integer[] following
function images.group(image_of)
  local first, following = {}, {}
  for record = 1, #image_of do
    following[record] = false
  end
  for record = #image_of, 1, -1 do
    following[record], first[image_of[record]] = first[image_of[record]] or false, record
  end
  return first, following
end

return images
