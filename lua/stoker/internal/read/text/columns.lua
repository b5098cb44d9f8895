-- Finds a table's header and reads the wanted columns, for stoker.lists.table.

local check = require("stoker.internal.base.check")
local delimited = require("stoker.internal.read.text.delimited")
local errors = require("stoker.internal.base.errors")
local new_strings = require("stoker.internal.values.strings")
local pairs = require("stoker.internal.base.traversal").pairs
local tables = require("stoker.internal.base.tables")
local tensor = require("stoker.internal.values.tensor")

local columns = {}

local SEPARATORS = { ",", "\t", ";", "|" }
local MOST_ROWS_TO_HEADER = 20
local LARGEST_INTEGER = 2 ^ 53
local DTYPES = { string = false, path = false, integer = "int64", number = "float64" }
local NAMED_TWICE = 'the header has two columns named "%s"'

---@class stoker.internal.TableFile
---@field path string
---@field text string
---@field options stoker.MultiHotOptions checked
---@field to_path fun(field: string, root: string?): string

---@class stoker.internal.TableLayout
---@field cursor stoker.internal.Cursor at the first row of data
---@field header string[]
---@field line integer the header's
---@field places table<string, integer> where each wanted column is
---@field found integer how many of the wanted columns there are
---@field twice string? a wanted column that there are two of

---"Image ID", "image-id" and "image_id" are one name.
---@param name string
---@return string
local function folded(name)
  return (name:lower():gsub("^#", ""):gsub("[%s_-]", ""))
end

---@param cursor stoker.internal.Cursor
---@param header string[]
---@param line integer
---@param names string[]
---@return stoker.internal.TableLayout
local function lay_out(cursor, header, line, names)
  local layout = { cursor = cursor, header = header, line = line, places = {}, found = 0 }
  for place, heading in ipairs(header) do
    heading = folded(heading)
    for _, name in ipairs(names) do
      if heading == folded(name) and layout.places[name] then
        layout.twice = name
      elseif heading == folded(name) then
        layout.places[name], layout.found = place, layout.found + 1
      end
    end
  end
  return layout
end

---The header is the first row that has every wanted name; any above it are titles. Failing that, the closest row.
---@param text string
---@param separators string[]
---@param names string[]
---@return stoker.internal.TableLayout?
local function find_header(text, separators, names)
  local cursors, best = {}, nil
  for i, separator in ipairs(separators) do
    cursors[i] = delimited.cursor(text, separator)
  end
  for row = 1, MOST_ROWS_TO_HEADER do
    for _, cursor in ipairs(cursors) do
      local line, fields, problem = delimited.next_row(cursor)
      if line and not problem then
        local layout = lay_out(cursor, fields, line, names)
        if
          not best
          or layout.found > best.found
          or (row == 1 and layout.found == best.found and #fields > #best.header)
        then
          best = layout
        end
      end
    end
    if best and best.found == #names then
      break
    end
  end
  return best
end

---For a file without a header, the separator is the one that gives its first row the right width.
---@param text string
---@param separators string[]
---@param header string[]
---@return stoker.internal.Cursor
local function find_separator(text, separators, header)
  for _, separator in ipairs(separators) do
    local _, fields, problem = delimited.next_row(delimited.cursor(text, separator))
    if not problem and delimited.width(fields) == #header then
      return delimited.cursor(text, separator)
    end
  end
  return delimited.cursor(text, separators[1])
end

---@param file stoker.internal.TableFile
---@param wanted table<string, string> the kind of each column
---@return stoker.internal.TableLayout layout
---@return string[] names
local function find_layout(file, wanted)
  local names, given = tables.sorted_keys(wanted), file.options.header
  if #names == 0 then
    errors.raise('lists.table: columns must name a column, as in { label = "integer" }')
  end
  for _, name in ipairs(names) do
    check.type(name, "lists.table: each key of columns", "string")
    check.choice(wanted[name], "lists.table: the column " .. name, DTYPES)
  end
  for _, heading in ipairs(given or {}) do
    check.type(heading, "lists.table: each name in header", "string")
  end

  local separators = file.options.separator and { file.options.separator } or SEPARATORS
  local layout = given and lay_out(find_separator(file.text, separators, given), given, 0, names)
    or find_header(file.text, separators, names)
  if not layout then
    errors.bad_data(file.path, "it has no header line")
  end
  ---@cast layout -nil
  for _, name in ipairs(names) do
    if given and (layout.twice == name or not layout.places[name]) then
      errors.raise('lists.table: header must have the column "%s" once', name)
    elseif layout.twice == name then
      errors.bad_line(file.path, layout.line, NAMED_TWICE, name)
    elseif not layout.places[name] then
      local headings = check.show(table.concat(layout.header, ", "))
      errors.bad_line(file.path, layout.line, 'no column is named "%s" among %s', name, headings)
    end
  end
  return layout, names
end

---@param field string
---@param kind string
---@param decimal string
---@return number? value
---@return string? problem
local function parse_number(field, kind, decimal)
  local other_mark = decimal == "." and "," or "."
  local value = not field:find(other_mark, 1, true) and tonumber(decimal == "." and field or (field:gsub(",", ".")))
  if not value and tonumber((field:gsub(",", "."))) then
    return nil, ('has "%s" in it; if that is the decimal mark, pass decimal = "%s"'):format(other_mark, other_mark)
  elseif not value or value - value ~= 0 or field:find("[xXbB]") then -- Lua also reads nan, inf, 0x1F and 0b1.
    return nil, "is not a number"
  elseif kind == "integer" and (value % 1 ~= 0 or math.abs(value) >= LARGEST_INTEGER) then
    return nil, "is not a whole number below 2^53"
  end
  return value
end

---The headings of the columns that are not wanted. One without a heading, such as a row number, is passed over.
---@param file stoker.internal.TableFile
---@return string[]
function columns.others(file)
  local layout = find_layout(file, file.options.columns)
  local is_wanted, is_taken, others = {}, {}, {}
  for _, place in pairs(layout.places) do
    is_wanted[place] = true
  end
  for place, heading in ipairs(layout.header) do
    if is_taken[folded(heading)] then
      errors.bad_line(file.path, layout.line, NAMED_TWICE, heading)
    elseif heading ~= "" and not is_wanted[place] then
      others[#others + 1], is_taken[folded(heading)] = heading, true
    end
  end
  if #others == 0 then
    errors.bad_line(file.path, layout.line, "no column is left for a class")
  end
  return others
end

---Files that were joined end to end repeat their header.
---@param layout stoker.internal.TableLayout
---@return integer? line
---@return string[] fields
---@return string? problem
local function next_data_row(layout)
  local line, fields, problem = delimited.next_row(layout.cursor)
  if line and fields[1] == layout.header[1] and table.concat(fields, "\n") == table.concat(layout.header, "\n") then
    return next_data_row(layout)
  end
  return line, fields, problem
end

---@param file stoker.internal.TableFile
---@param wanted table<string, string> the kind of each column
---@return table<string, any> columns
---@return stoker.Tensor lines
function columns.read(file, wanted)
  local path, options = file.path, file.options
  local layout, names = find_layout(file, wanted)
  local width, values, lines = delimited.width(layout.header), {}, {}
  for _, name in ipairs(names) do
    values[name] = DTYPES[wanted[name]] and {} or new_strings()
  end
  for line, fields, problem in next_data_row, layout do
    if problem then
      errors.bad_line(path, line, "%s", problem)
    elseif #fields < width or delimited.width(fields) > width then
      errors.bad_line(path, line, "expected %d fields, found %d", width, delimited.width(fields))
    end
    lines[#lines + 1] = line
    for _, name in ipairs(names) do
      local kind, field = wanted[name], fields[layout.places[name]]
      if kind == "string" then
        values[name]:append(field)
      elseif field == "" then
        errors.bad_line(path, line, '"%s" is empty', name)
      elseif kind == "path" then
        values[name]:append(file.to_path(field, options.root))
      else
        local value, why = parse_number(field, kind, options.decimal)
        values[name][#lines] = value
          or errors.bad_line(path, line, '"%s" is %s, which %s', name, check.show(field), why)
      end
    end
  end
  for _, name in ipairs(names) do
    local dtype = DTYPES[wanted[name]]
    values[name] = dtype and tensor.from(values[name], dtype) or values[name]
  end
  return values, tensor.from(lines, "int32")
end

return columns
