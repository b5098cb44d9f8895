-- The categories of a COCO file. Classes are numbered in the order of their ids, which have gaps.

local errors = require("stoker.internal.base.errors")
local images = require("stoker.internal.read.annotations.coco.images")
local json = require("stoker.internal.read.json")
local records = require("stoker.internal.read.annotations.records")
local tables = require("stoker.internal.base.tables")

local categories = {}

categories.FIELDS = { id = "id", name = { type = "string", default = "" } }

---@class stoker.internal.CocoCategories
---@field names string[]
---@field ids (integer|string)[]
---@field class_of table<integer|string, integer>

---A fault here would misnumber every sample, so it cannot be skipped.
---@param path string
---@param columns table
---@param faults stoker.JsonFaults
---@return stoker.internal.CocoCategories
function categories.number(path, columns, faults)
  local unreadable, positions = records.unreadable(faults, { "id", "name" }), {}
  for record, id in ipairs(columns.id) do
    local earlier, fault = positions[id], unreadable[record]
    if earlier and columns.name[earlier] ~= columns.name[record] then
      fault = fault or ("id %s is also that of record %d"):format(images.show_id(id), earlier)
    end
    if fault then
      errors.bad_data(path, records.place("categories", record, fault))
    end
    positions[id] = record
  end
  local numbered = { names = {}, ids = tables.sorted_keys(positions), class_of = {} }
  for class, id in ipairs(numbered.ids) do
    local name = columns.name[positions[id]]
    numbered.class_of[id], numbered.names[class] = class, name ~= "" and name or images.id_text(id)
  end
  return numbered
end

---Label Studio's notes.json has such a list too.
---@param path string
---@return stoker.internal.CocoCategories
function categories.read(path)
  local file, faults = json.tables(path, { categories = categories.FIELDS }, { lenient = true })
  return categories.number(path, file.categories, assert(faults).categories)
end

return categories
