-- Splits delimited text into rows of fields, as RFC 4180 has it, but forgiving blanks around fields.

local delimited = {}

local byte, find, sub = string.byte, string.find, string.sub
local TAB, NEWLINE, SPACE, QUOTE = 9, 10, 32, 34

---@class stoker.internal.Cursor
---@field text string with "\n" ending its lines
---@field separator integer a byte; a space stands for any run of blanks
---@field position integer
---@field line integer the line that `position` is on

---@param text string
---@param separator string
---@return stoker.internal.Cursor
function delimited.cursor(text, separator)
  return { text = text, separator = byte(separator), position = 1, line = 1 }
end

---@param code integer?
---@param separator integer
---@return boolean
local function is_padding(code, separator)
  return code == SPACE or (code == TAB and separator ~= TAB)
end

---@param code integer?
---@param separator integer
---@return boolean
local function ends_field(code, separator)
  return code == separator or code == NEWLINE or code == nil or (code == TAB and separator == SPACE)
end

---@param cursor stoker.internal.Cursor
---@param position integer
---@return integer
local function skip_padding(cursor, position)
  while is_padding(byte(cursor.text, position), cursor.separator) do
    position = position + 1
  end
  return position
end

---@param cursor stoker.internal.Cursor
---@param opening integer
---@return string? field nil when the quote is never closed
---@return integer position after the closing quote
local function quoted_field(cursor, opening)
  local text = cursor.text
  local closing = find(text, '"', opening + 1, true)
  local has_quotes = false
  while closing and byte(text, closing + 1) == QUOTE do
    closing, has_quotes = find(text, '"', closing + 2, true), true
  end
  if not closing then
    return nil, #text + 1
  end
  local field = sub(text, opening + 1, closing - 1)
  if find(field, "\n", 1, true) then
    cursor.line = cursor.line + select(2, field:gsub("\n", ""))
  end
  return has_quotes and field:gsub('""', '"') or field, closing + 1
end

---@param cursor stoker.internal.Cursor
---@param first integer
---@return string field
---@return integer position of what ends it
local function plain_field(cursor, first)
  local text, separator, after = cursor.text, cursor.separator, first
  while not ends_field(byte(text, after), separator) do
    after = after + 1
  end
  local last = after - 1
  while last >= first and is_padding(byte(text, last), separator) do
    last = last - 1
  end
  return sub(text, first, last), after
end

---Reads one row and moves past it.
---@param cursor stoker.internal.Cursor
---@return string[] fields
---@return string? problem
local function read_row(cursor)
  local text, separator, fields = cursor.text, cursor.separator, {}
  local position, problem = skip_padding(cursor, cursor.position), nil
  repeat
    local field
    if byte(text, position) == QUOTE then
      field, position = quoted_field(cursor, position)
      position = separator == SPACE and position or skip_padding(cursor, position)
      if not field then
        problem = "a quote is never closed"
      elseif not ends_field(byte(text, position), separator) then
        problem = 'there is text after a closing quote; a quote inside a field is written ""'
        position = find(text, "\n", position, true) or #text + 1
      end
    else
      field, position = plain_field(cursor, position)
    end
    fields[#fields + 1] = field
    local ended = byte(text, position) == NEWLINE or position > #text
    position = ended and position + 1 or skip_padding(cursor, position + 1)
  until ended
  cursor.position, cursor.line = position, cursor.line + 1
  return fields, problem
end

---How many fields there are, not counting empty ones at the end.
---@param fields string[]
---@return integer
function delimited.width(fields)
  local width = #fields
  while fields[width] == "" do
    width = width - 1
  end
  return width
end

---The next row that is not empty, or nothing at the end of the text.
---@param cursor stoker.internal.Cursor
---@return integer? line
---@return string[] fields
---@return string? problem why the fields are not to be trusted
function delimited.next_row(cursor)
  while cursor.position <= #cursor.text do
    local line = cursor.line
    local fields, problem = read_row(cursor)
    if problem or delimited.width(fields) > 0 then
      return line, fields, problem
    end
  end
  return nil, {}
end

return delimited
