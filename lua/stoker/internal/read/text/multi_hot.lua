-- Reads the labels of a table in which a row may have several, for stoker.lists.multi_hot.

local check = require("stoker.internal.base.check")
local columns = require("stoker.internal.read.text.columns")
local errors = require("stoker.internal.base.errors")
local tables = require("stoker.internal.base.tables")
local tensor = require("stoker.internal.values.tensor")

local multi_hot = {}

local WHAT = "lists.multi_hot"

---@param classes string[]
---@return table<string, integer>
local function places_of(classes)
  local places = {}
  for place, class in ipairs(classes) do
    if places[check.type(class, WHAT .. ": each of classes", "string")] then
      errors.raise("%s: classes has %s twice", WHAT, check.show(class))
    end
    places[class] = place
  end
  return places
end

---Reads the columns that the options ask for, and those that hold labels.
---@param file stoker.internal.TableFile
---@param names string[] of the latter
---@param kind string theirs
---@return table<string, any> columns
---@return stoker.Tensor lines
local function read_with(file, names, kind)
  local all = tables.merged(file.options.columns)
  for _, name in ipairs(names) do
    if all[name] then
      errors.raise("%s: %s holds labels, so it cannot be in columns", WHAT, check.show(name))
    end
    all[name] = kind
  end
  return columns.read(file, all)
end

---@param field string
---@param separator string a space stands for any blanks
---@return string[]
local function tags_in(field, separator)
  local tags = {}
  for tag in field:gmatch(separator == " " and "%S+" or "[^%" .. separator .. "]+") do
    tags[#tags + 1] = tag:match("^.*%S", tag:find("%S"))
  end
  return tags
end

---@param fields stoker.Strings
---@param separator string
---@return string[]
local function distinct_tags(fields, separator)
  local seen = {}
  for row = 1, #fields do
    for _, tag in ipairs(tags_in(fields[row], separator)) do
      seen[tag] = true
    end
  end
  return tables.sorted_keys(seen)
end

---@param file stoker.internal.TableFile
---@param name string of the column
---@param separator string
---@return table<string, any>, stoker.Tensor, string[]
local function from_tags(file, name, separator)
  local rows, lines = read_with(file, { name }, "string")
  local classes = file.options.classes or distinct_tags(rows[name], separator)
  local places, labels = places_of(classes), tensor.zeros("uint8", #lines, #classes)
  local data = labels:data()
  for row = 1, #lines do
    for _, tag in ipairs(tags_in(rows[name][row], separator)) do
      if not places[tag] then
        errors.bad_line(file.path, lines[row], "the tag %s is not one of the classes", check.show(tag))
      end
      data[(row - 1) * #classes + places[tag] - 1] = 1
    end
  end
  rows[name] = nil
  return rows, labels, classes
end

---@param file stoker.internal.TableFile
---@param classes string[]
---@return table<string, any>, stoker.Tensor, string[]
local function from_columns(file, classes)
  local rows, lines = read_with(file, classes, "integer")
  local labels = tensor.zeros("uint8", #lines, #classes)
  local data = labels:data()
  for place, class in ipairs(classes) do
    for row, value in ipairs(rows[class]:totable()) do
      if value ~= 0 and value ~= 1 then
        local cause = '"%s" is %d, not 0 or 1; if it is not a class, name it in columns, or give classes'
        errors.bad_line(file.path, lines[row], cause, class, value)
      end
      data[(row - 1) * #classes + place - 1] = value
    end
    rows[class] = nil
  end
  return rows, labels, classes
end

---@param file stoker.internal.TableFile
---@return table<string, any> columns
---@return stoker.Tensor labels
---@return string[] classes
function multi_hot.read(file)
  local options = file.options
  if (options.tags == nil) ~= (options.tag_separator == nil) then
    errors.raise("%s: tags and tag_separator go together", WHAT)
  end
  places_of(options.classes or {})
  if options.tags then
    return from_tags(file, options.tags, options.tag_separator)
  end
  return from_columns(file, options.classes or columns.others(file))
end

return multi_hot
