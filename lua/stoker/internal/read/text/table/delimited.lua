-- The rows of a delimited file, as Lua values.

local C = require("stoker.internal.base.runtime")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local owned = require("stoker.internal.base.owned")

local delimited = {}

local StringsPointer = ffi.typeof("stk_strings *")

---@class stoker.internal.TableFile
---@field path string
---@field what string the public function
---@field options stoker.MultiHotOptions checked
---@field has_classes boolean? so that headings which differ only in case or punctuation may all be meant
---@field takes_all_columns boolean? each named column is wanted, so a later header cannot add one

---@class stoker.internal.Row
---@field line integer
---@field fields string[]
---@field width integer not counting empty fields at the end
---@field lines string[] as the file has them
---@field problem string? why it has no fields

local AS_TEXT = "; if quotes are plain text in this file, pass quoting = false"
local PROBLEMS = {
  [C.STK_QUOTE_UNCLOSED] = "a quote is never closed" .. AS_TEXT,
  [C.STK_TEXT_AFTER_QUOTE] = 'there is text after a closing quote; a quote inside a field is written ""' .. AS_TEXT,
}

---What `use` makes of the file's stk_rows.
---@param file stoker.internal.TableFile
---@param separator string
---@param use fun(rows: any): any
---@return any
function delimited.open(file, separator, use)
  local options = file.options
  local rows = C.stk_rows_open(file.path, options.encoding, separator:byte(), options.quoting ~= false)
  return owned.consume(rows, file.what, use)
end

---@param list any an stk_strings that stays its owner's
---@return string[]
local function copied(list)
  return owned.list(ffi.cast(StringsPointer, C.stk_retain(list)), "lists")
end

---@param rows any
---@return stoker.internal.Row? row nil after the last
function delimited.current(rows)
  if rows.line == 0 then
    return nil
  end
  local problem = PROBLEMS[tonumber(rows.fault)]
  return {
    line = tonumber(rows.line),
    fields = problem and {} or copied(rows.fields),
    width = problem and 0 or tonumber(rows.width),
    lines = problem and {} or copied(rows.lines),
    problem = problem,
  }
end

---Excel reads the separator from such a line. The header tells us as much.
---@param row stoker.internal.Row
---@return boolean
function delimited.names_separator(row)
  return #row.lines == 1 and row.lines[1]:lower():find('^"?sep=[%p \t]"?[,;|%s]*$') ~= nil
end

---@param rows any
---@return stoker.internal.Row?
function delimited.next(rows)
  errors.checked(C.stk_rows_next(rows))
  return delimited.current(rows)
end

return delimited
