-- Reads a column in which each field lists a row's classes.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local notices = require("stoker.internal.base.notices")
local printed_list = require("stoker.internal.read.text.table.printed_list")

local tags = {}

-- No one names a class so. "NA" and "None" may be classes, so they only get a warning.
local NEVER_A_CLASS = { nan = true, NaN = true, ["<NA>"] = true, ["#N/A"] = true }
local FLAGS = { ["0"] = true, ["1"] = true, False = true, True = true, ["false"] = true, ["true"] = true }

---@class stoker.internal.TagColumn
---@field file stoker.internal.TableFile
---@field fields stoker.Strings
---@field lines stoker.Tensor
---@field is_class table<string, any> those that the options give
---@field has_lists boolean every field that says anything is a printed list

---@param text string
---@return string
local function trimmed(text)
  local first = text:find("%S")
  return first and text:match("^.*%S", first) or ""
end

---@param field string
---@param separator string a space stands for any blanks
---@return string[]
local function split(field, separator)
  local found = {}
  for tag in field:gmatch(separator == " " and "%S+" or "[^%" .. separator .. "]+") do
    tag = trimmed(tag)
    found[#found + 1] = tag ~= "" and tag or nil
  end
  return found
end

---@param field string
---@return boolean
local function is_missing(field)
  return C.stk_cell_is_missing(field, #field)
end

---Round brackets alone do not make a list, since "(none)" may be a tag. Nor do several pairs, as in "[sea] [road]".
---@param fields stoker.Strings
---@return boolean
local function has_only_lists(fields)
  local has_list = false
  for row = 1, #fields do
    local field = trimmed(fields[row])
    if not is_missing(field) then
      local inside = printed_list.inside(field)
      local may_be_tags = field:find("^%(") or field:find("^%b[].") or field:find("^%b{}.")
      if not inside or (may_be_tags and not printed_list.parse(inside)) then
        return false
      end
      has_list = true
    end
  end
  return has_list
end

---@param column stoker.internal.TagColumn
---@param row integer
---@param cause string
local function refuse(column, row, cause)
  local file = column.file
  errors.bad_line(
    file.path,
    column.lines[row],
    '"%s" is %s, %s',
    file.options.tags,
    check.show(column.fields[row]),
    cause
  )
end

---The items of a field that is a printed list.
---@param column stoker.internal.TagColumn
---@param row integer
---@param field string
---@return string[]?
local function listed(column, row, field)
  local inside = printed_list.inside(field) or field:match("^'.*'$") -- A list may have lost its brackets.
  local list = inside and printed_list.parse(inside)
  if list and (column.has_lists or #list.items ~= 1 or list.numbers == 0) then
    return list.items
  elseif inside and column.has_lists and inside:find("...", 1, true) then
    refuse(column, row, "which was cut short when it was printed; save it as a Python list")
  elseif inside and column.has_lists and not inside:find("^%s*[%[({'\"]") then
    return split(inside, inside:find(",", 1, true) and "," or column.file.options.tag_separator --[[@as string]])
  elseif (inside and column.has_lists) or field:find("^[({]%s*['\"]") or field:find("%[%s*['\"]") then
    refuse(column, row, "which is not a plain list of names or numbers")
  end
end

---@param column stoker.internal.TagColumn
---@param row integer
---@return string[]
local function tags_of(column, row)
  local field, options = trimmed(column.fields[row]), column.file.options
  if column.is_class[field] then
    return { field }
  elseif is_missing(field) and (column.has_lists or options.missing == 0) then
    return {}
  elseif NEVER_A_CLASS[field] then
    refuse(column, row, "a missing value; if that means no classes, pass missing = 0, or else list it in classes")
  end
  return listed(column, row, field) or split(field, options.tag_separator --[[@as string]])
end

---@class stoker.internal.Tags
---@field names string[] in the order in which they first appear
---@field first_rows integer[] of each name
---@field numbers integer[] each row's tags as places in `names`, followed by 0

---Whether every row has the same number of 0s and 1s, as when a vector of labels is printed.
---@param found stoker.internal.Tags
---@param rows integer
---@return boolean
local function are_flags(found, rows)
  for _, name in ipairs(found.names) do
    if not FLAGS[name] then
      return false
    end
  end
  local stride, is_both_classes = #found.numbers / rows, true
  for row = 1, rows do
    if found.numbers[row * stride] ~= 0 then
      return false
    end
    local first, second = found.numbers[row * stride - 2], found.numbers[row * stride - 1]
    is_both_classes = is_both_classes and found.names[first] == "0" and found.names[second] == "1"
  end
  return stride > 3 or (stride == 3 and not is_both_classes)
end

---@param file stoker.internal.TableFile
---@param fields stoker.Strings
---@param lines stoker.Tensor
---@param is_class table<string, any>
---@return stoker.internal.Tags
function tags.read(file, fields, lines, is_class)
  local column =
    { file = file, fields = fields, lines = lines, is_class = is_class, has_lists = has_only_lists(fields) }
  local names, first_rows, numbers, number_of = {}, {}, {}, {}
  for row = 1, #fields do
    for _, tag in ipairs(tags_of(column, row)) do
      if not number_of[tag] then
        names[#names + 1] = tag
        number_of[tag], first_rows[#names] = #names, row
      end
      numbers[#numbers + 1] = number_of[tag]
    end
    numbers[#numbers + 1] = 0
  end
  local found = { names = names, first_rows = first_rows, numbers = numbers }
  if #names > 0 and are_flags(found, #fields) then
    refuse(column, 1, "which is a 0 or 1 for each class, not a list of classes; give each class a column")
  end
  return found
end

---Warns of the first class that may be a missing value, or several tags.
---@param file stoker.internal.TableFile
---@param classes string[] as the file gave them
function tags.review(file, classes)
  for _, class in ipairs(classes) do
    local doubt = is_missing(class) and "if it is a missing value, pass missing = 0"
      or class:find("[,;|]") and "if it is several tags, change tag_separator"
    if doubt then
      notices.warn("%s: %s is taken for a class; %s", file.path, check.show(class), doubt)
      return
    end
  end
end

return tags
