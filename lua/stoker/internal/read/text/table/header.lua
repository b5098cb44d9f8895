-- Finds a table's separator and header, and the places of the wanted columns.

local check = require("stoker.internal.base.check")
local delimited = require("stoker.internal.read.text.table.delimited")
local errors = require("stoker.internal.base.errors")

local header = {}

local SEPARATORS = { ",", "\t", ";", "|" }
local MOST_ROWS_TO_HEADER = 20

---@class stoker.internal.WantedColumn
---@field name string
---@field kind "string"|"path"|"integer"|"number"|"flag"

---@class stoker.internal.TableLayout
---@field separator string
---@field row stoker.internal.Row the header; its line is 0 if the options gave it
---@field places table<integer, integer> of each wanted column that was found
---@field found integer how many were
---@field rivals table<integer, integer> for a wanted column, the place of a second that could be meant

---"Image ID", "image-id" and "image_id" are one name.
---@param name string
---@return string
function header.folded(name)
  return (name:lower():gsub("^#", ""):gsub("[%s_-]", ""))
end

---Whether a heading is empty, or is what pandas or R calls a column that they read without one.
---@param heading string
---@return boolean
function header.is_unnamed(heading)
  return heading == "" or heading:find("^Unnamed: [%d.]+$") ~= nil or heading:find("^%.%.%.%d+$") ~= nil
end

---The first two places that have each heading. A table for each would be most of the cost of a wide header.
---@class stoker.internal.Headings
---@field first table<string, integer>
---@field second table<string, integer>

---@return stoker.internal.Headings
local function no_headings()
  return { first = {}, second = {} }
end

---@param headings stoker.internal.Headings
---@param key string
---@param place integer
local function add_heading(headings, key, place)
  local places = headings.first[key] and headings.second or headings.first
  places[key] = places[key] or place
end

---A heading that is spelt as a wanted name is that column. The other headings are matched loosely.
---@param file stoker.internal.TableFile
---@param separator string
---@param row stoker.internal.Row
---@param wanted stoker.internal.WantedColumn[]
---@return stoker.internal.TableLayout
function header.lay_out(file, separator, row, wanted)
  local is_wanted, exact, loose, claimed = {}, no_headings(), no_headings(), no_headings()
  for _, column in ipairs(wanted) do
    is_wanted[column.name] = true
  end
  for place, heading in ipairs(row.fields) do
    add_heading(exact, heading, place)
    add_heading(is_wanted[heading] and claimed or loose, header.folded(heading), place)
  end
  local layout, holds_flags = { separator = separator, row = row, places = {}, found = 0, rivals = {} }, {}
  for i, column in ipairs(wanted) do
    local headings, key, is_flag = exact, column.name, column.kind == "flag"
    if not exact.first[key] then
      key = header.folded(key)
      headings = (loose.first[key] or is_flag) and loose or claimed
    end
    local place, rival = headings.first[key], headings.second[key]
    if place and (rival or not (is_flag and holds_flags[place])) then
      local near_miss = headings == exact and not file.has_classes and loose.first[header.folded(key)]
      layout.places[i], layout.found = place, layout.found + 1
      layout.rivals[i] = rival or near_miss or nil
      holds_flags[place] = holds_flags[place] or is_flag
    end
  end
  return layout
end

---@param file stoker.internal.TableFile
---@param layout stoker.internal.TableLayout
---@param name string
local function refuse_absent(file, layout, name)
  local row = layout.row
  local has_blanks = row.width == 1 and layout.separator ~= " " and row.fields[1]:find(" ", 1, true)
  local hint = has_blanks and '; if blanks separate the columns, pass separator = " "' or ""
  local headings = check.show(table.concat(row.fields, ", "))
  errors.bad_line(file.path, row.line, 'no column is named "%s" among %s%s', name, headings, hint)
end

---@param file stoker.internal.TableFile
---@param row stoker.internal.Row
---@param name string
---@param first string
---@param second string
local function refuse_rivals(file, row, name, first, second)
  local hint = (": %s and %s; to tell them apart, ask for both as they are spelt"):format(
    check.show(first),
    check.show(second)
  )
  errors.bad_line(file.path, row.line, 'the header has two columns named "%s"%s', name, first ~= second and hint or "")
end

---Raises unless each wanted column is there once.
---@param file stoker.internal.TableFile
---@param layout stoker.internal.TableLayout
---@param wanted stoker.internal.WantedColumn[]
function header.verify(file, layout, wanted)
  local row = layout.row
  for i, column in ipairs(wanted) do
    local place, rival = layout.places[i], layout.rivals[i]
    if row.line == 0 and (rival or not place) then
      errors.raise('%s: header must have the column "%s" once', file.what, column.name)
    elseif not place then
      refuse_absent(file, layout, column.name)
    elseif rival then
      refuse_rivals(file, row, column.name, row.fields[place], row.fields[rival])
    end
  end
end

---The next row that could be a header or data.
---@param rows any
---@return stoker.internal.Row?
local function next_candidate(rows)
  local row = delimited.next(rows)
  return row and delimited.names_separator(row) and delimited.next(rows) or row
end

---@param layout stoker.internal.TableLayout
---@param best stoker.internal.TableLayout?
---@return boolean
local function is_better(layout, best)
  if not best or layout.found ~= best.found then
    return not best or layout.found > best.found
  end
  return layout.row.line < best.row.line or (layout.row.line == best.row.line and #layout.row.fields > #best.row.fields)
end

---The header is the first row that has every wanted name; any above it are titles. Failing that, the closest row.
---@param file stoker.internal.TableFile
---@param separators string[]
---@param wanted stoker.internal.WantedColumn[]
---@return stoker.internal.TableLayout
local function search(file, separators, wanted)
  local best
  for _, separator in ipairs(separators) do
    delimited.open(file, separator, function(rows)
      for _ = 1, MOST_ROWS_TO_HEADER do
        local row = next_candidate(rows)
        local layout = row and not row.problem and header.lay_out(file, separator, row, wanted)
        best = layout and is_better(layout, best) and layout or best
        if not row or (best and best.found == #wanted and row.line >= best.row.line) then
          return
        end
      end
    end)
  end
  return best or errors.bad_data(file.path, "it has no header line") --[[@as any]]
end

---For a file without a header, the separator is the one that gives its first row the right width.
---@param file stoker.internal.TableFile
---@param separators string[]
---@param width integer
---@return string
local function separator_for(file, separators, width)
  for _, separator in ipairs(separators) do
    local row = delimited.open(file, separator, next_candidate)
    if row and row.width <= width and #row.fields >= width then
      return separator
    end
  end
  return separators[1]
end

---@param file stoker.internal.TableFile
---@param wanted stoker.internal.WantedColumn[]
---@return stoker.internal.TableLayout
function header.find(file, wanted)
  local given, separators = file.options.header, file.options.separator and { file.options.separator } or SEPARATORS
  local layout
  if #wanted == 0 then
    errors.raise('%s: columns must name a column, as in { label = "integer" }', file.what)
  elseif given then
    local row = { line = 0, fields = given, width = 0, lines = {} }
    for place, heading in ipairs(given) do
      row.width = check.type(heading, file.what .. ": each name in header", "string") ~= "" and place or row.width
    end
    layout = header.lay_out(file, separator_for(file, separators, #given), row, wanted)
  else
    layout = search(file, separators, wanted)
  end
  header.verify(file, layout, wanted)
  return layout
end

---The headings of the columns that are not wanted. One without a name, such as a row number, is passed over.
---@param layout stoker.internal.TableLayout verified
---@return string[]
function header.others(layout)
  local is_wanted, others = {}, {}
  for _, place in ipairs(layout.places) do
    is_wanted[place] = true
  end
  for place, heading in ipairs(layout.row.fields) do
    if not is_wanted[place] and not header.is_unnamed(heading) then
      others[#others + 1] = heading
    end
  end
  return others
end

return header
