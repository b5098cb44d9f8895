-- Says why a table's row cannot be read or is in doubt, and what to do about it.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local notices = require("stoker.internal.base.notices")

local row_faults = {}

local NOT_A_CLASS = "; if it is not a class, name it in columns, or give classes"
local FILLINGS = {
  number = "; to read that as a value, pass it as missing",
  integer = "; to read that as a whole number, pass one as missing",
  flag = "; if that means 0, pass missing = 0",
}

---What follows the column's name in the message.
---@param fault ffi.cdata* an stk_cell_fault
---@param field string
---@param kind string
---@param decimal string
---@return string
local function explain_cell(fault, field, kind, decimal)
  local shown = check.show(field)
  if fault == C.STK_CELL_MISSING then
    return (field == "" and "empty" or shown .. ", which is not a number") .. (FILLINGS[kind] or "")
  elseif fault == C.STK_CELL_NOT_FLAG then
    return field .. ", not 0 or 1" .. NOT_A_CLASS
  elseif fault == C.STK_CELL_URL then
    return shown .. ", a URL, which is fetched only with the option allow_urls = true"
  elseif fault == C.STK_CELL_NOT_WHOLE then
    return shown .. ", which is not a whole number below 2^53"
  elseif fault == C.STK_CELL_ROUNDED then
    return shown .. ", which a spreadsheet has rounded; save that column as text"
  elseif fault == C.STK_CELL_OTHER_MARK then
    local mark = decimal == "." and "," or "."
    local advice = 'if that is the decimal mark, pass decimal = "%s", and if it groups digits, save them without it'
    return ('%s, which has "%s" in it; ' .. advice):format(shown, mark, mark)
  end
  return shown .. ", which is not a number" .. (kind == "flag" and NOT_A_CLASS or "")
end

---@param file stoker.internal.TableFile
---@param part stoker.internal.TablePart
---@param row stoker.internal.Row
---@param examined any the stk_table that found a fault in the row's width or in a cell
function row_faults.refuse(file, part, row, examined)
  if examined.fault == C.STK_ROW_BAD_WIDTH then
    local width = part.layout.row.width
    local may_be_named = not part.model and row.width == width + 1 and not file.options.row_names
    local hint = may_be_named and "; if each row begins with a name, as R writes them, pass row_names = true" or ""
    errors.bad_line(file.path, row.line, "expected %d fields, found %d%s", width, row.width, hint)
  end
  local index = tonumber(examined.bad_column) + 1
  local column, field = part.wanted[index], row.fields[part.layout.places[index]] or ""
  local cause = explain_cell(examined.cell_fault, field, column.kind, file.options.decimal)
  errors.bad_line(file.path, row.line, '"%s" is %s', column.name, cause)
end

---@param file stoker.internal.TableFile
---@param row stoker.internal.Row
function row_faults.refuse_hidden_rows(file, row)
  local cause = "a quote that opens here closes on line %d, but each of those lines looks like a row; "
    .. "pass quoting = false if quotes are plain text in this file, or quoting = true if this is one row"
  errors.bad_line(file.path, row.line, cause, row.line + #row.lines - 1)
end

---@param file stoker.internal.TableFile
---@param row stoker.internal.Row
function row_faults.refuse_total(file, row)
  local cause = "%s looks like a total; pass totals = true to pass over it, or totals = false if it is a sample"
  errors.bad_line(file.path, row.line, cause, check.show(row.lines[1]))
end

---@param file stoker.internal.TableFile
---@param row stoker.internal.Row
function row_faults.note_total(file, row)
  notices.warn("%s: line %d is passed over as a total; totals = true confirms that", file.path, row.line)
end

---@param file stoker.internal.TableFile
---@param row stoker.internal.Row
function row_faults.doubt_total(file, row)
  notices.warn(
    "%s: line %d may be a total, but is taken for a sample; totals = false confirms that",
    file.path,
    row.line
  )
end

---@param file stoker.internal.TableFile
---@param row stoker.internal.Row
function row_faults.doubt_fileless(file, row)
  local doubt = "%s: line %d, %s, is taken for a sample, but lacks a file name where those above it have one"
  notices.warn(doubt, file.path, row.line, check.show(row.lines[1]))
end

return row_faults
