-- Reads the labels of a table in which a row may have several, for stoker.lists.multi_hot.

local check = require("stoker.internal.base.check")
local columns = require("stoker.internal.read.text.table.columns")
local errors = require("stoker.internal.base.errors")
local header = require("stoker.internal.read.text.table.header")
local tables = require("stoker.internal.base.tables")
local tags = require("stoker.internal.read.text.table.tags")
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
---@param kind "string"|"flag" theirs
---@return stoker.internal.TableContents
local function read_with(file, names, kind)
  local wanted = columns.named(file)
  for _, name in ipairs(names) do
    if file.options.columns[name] then
      errors.raise("%s: %s holds labels, so it cannot be in columns", WHAT, check.show(name))
    end
    wanted[#wanted + 1] = { name = name, kind = kind }
  end
  return columns.read(file, wanted)
end

---@param file stoker.internal.TableFile
---@param name string of the column
---@return table<string, any>, stoker.Tensor, string[]
local function from_tags(file, name)
  local contents, classes = read_with(file, { name }, "string"), file.options.classes
  local found = tags.read(file, contents.columns[name], contents.lines, places_of(classes or {}))
  if not classes then
    classes = tables.merged(found.names)
    table.sort(classes)
    tags.review(file, classes)
  end
  local places, place_of = places_of(classes), {}
  for number, tag in ipairs(found.names) do
    local line = contents.lines[found.first_rows[number]]
    place_of[number] = places[tag]
      or errors.bad_line(file.path, line, "the tag %s is not one of the classes", check.show(tag))
  end
  local labels = tensor.zeros("uint8", #contents.lines, #classes)
  local data, row_start = labels:data(), 0
  for _, number in ipairs(found.numbers) do
    if number == 0 then
      row_start = row_start + #classes
    else
      data[row_start + place_of[number] - 1] = 1
    end
  end
  contents.columns[name] = nil
  return contents.columns, labels, classes
end

---@param file stoker.internal.TableFile
---@return string[]
local function classes_in_header(file)
  local layout = header.find(file, columns.named(file))
  local classes = header.others(layout)
  if #classes == 0 then
    errors.bad_line(file.path, layout.row.line, "no column is left for a class")
  end
  return classes
end

---@param file stoker.internal.TableFile
---@return table<string, any>, stoker.Tensor, string[]
local function from_columns(file)
  file.takes_all_columns = not file.options.classes
  local classes = file.options.classes or classes_in_header(file)
  local contents = read_with(file, classes, "flag")
  return contents.columns, contents.flags:view(#contents.lines, #classes), classes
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
    return from_tags(file, options.tags)
  end
  file.has_classes = true
  return from_columns(file)
end

return multi_hot
