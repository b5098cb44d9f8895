-- Reads the wanted columns of a table. C keeps the ordinary rows, and each other row is judged here.

local C = require("stoker.internal.base.runtime")
local Strings = require("stoker.internal.values.strings.class")
local Tensor = require("stoker.internal.values.tensor.class")
local check = require("stoker.internal.base.check")
local delimited = require("stoker.internal.read.text.table.delimited")
local errors = require("stoker.internal.base.errors")
local header = require("stoker.internal.read.text.table.header")
local joined = require("stoker.internal.read.text.table.joined")
local owned = require("stoker.internal.base.owned")
local row_faults = require("stoker.internal.read.text.table.row_faults")
local shapes = require("stoker.internal.read.text.table.shapes")
local stray_quotes = require("stoker.internal.read.text.table.stray_quotes")
local tables = require("stoker.internal.base.tables")
local totals = require("stoker.internal.read.text.table.totals")

local columns = {}

local PUBLIC_KINDS =
  { string = C.STK_CELL_STRING, path = C.STK_CELL_PATH, integer = C.STK_CELL_INTEGER, number = C.STK_CELL_NUMBER }
local KINDS = tables.merged(PUBLIC_KINDS, { flag = C.STK_CELL_FLAG })
local MOST_WATCHED_NAMES = 4 -- Enough that a sample seldom has them all.

---The rows under one header.
---@class stoker.internal.TablePart
---@field layout stoker.internal.TableLayout
---@field wanted stoker.internal.WantedColumn[]
---@field first integer how many samples come before it
---@field model stoker.internal.Row? its first sample, which shows what each column holds
---@field file_place integer? of the column in which every sample, but perhaps one, has a file name
---@field has_fileless_sample boolean?
---@field subtotal stoker.internal.Row? the first sample that is likely a total
---@field doubt { row: stoker.internal.Row, count: integer, is_likely: boolean }? the last sample that may be a total

---@class stoker.internal.TableReader
---@field file stoker.internal.TableFile
---@field wanted stoker.internal.WantedColumn[]
---@field table any an stk_table
---@field rows any an stk_rows
---@field part stoker.internal.TablePart
---@field has_row_names boolean? each row has a first field that the header lacks
local Reader = {}
Reader.__index = Reader

---The columns that the options name.
---@param file stoker.internal.TableFile
---@return stoker.internal.WantedColumn[]
function columns.named(file)
  local wanted = {}
  for i, name in ipairs(tables.sorted_keys(file.options.columns)) do
    check.type(name, file.what .. ": each key of columns", "string")
    check.choice(file.options.columns[name], file.what .. ": the column " .. name, PUBLIC_KINDS)
    wanted[i] = { name = name, kind = file.options.columns[name] }
  end
  return wanted
end

function Reader:declare()
  local options, what = self.file.options, self.file.what
  for i, column in ipairs(self.wanted) do
    errors.checked(C.stk_table_add_column(self.table, KINDS[column.kind]), what)
    if i <= MOST_WATCHED_NAMES then
      local name = header.folded(column.name)
      errors.checked(C.stk_strings_append(self.table.names, name, #name), what)
    end
  end
  for _, word in ipairs(options.totals ~= false and totals.WORDS or {}) do
    errors.checked(C.stk_strings_append(self.table.openings, word, #word), what)
  end
  self.table.watches_quotes = options.quoting == nil
  self.table.format = {
    decimal_mark = options.decimal:byte(),
    allows_urls = options.allow_urls or false,
    fills_missing = options.missing ~= nil,
    missing = options.missing or 0,
  }
end

---@return integer count of the samples so far
function Reader:count()
  return tonumber(self.table.lines.count) --[[@as integer]]
end

---@param layout stoker.internal.TableLayout verified
function Reader:begin_part(layout)
  local row = layout.row
  if self.has_row_names then
    row = tables.merged(row, { fields = { "" }, width = row.width + 1 })
    table.move(layout.row.fields, 1, #layout.row.fields, 2, row.fields)
    layout = header.lay_out(self.file, layout.separator, row, self.wanted)
  end
  self.part = { layout = layout, wanted = self.wanted, first = self:count() }
  self.table.width = row.width
  for i, place in ipairs(layout.places) do
    self.table.columns[i - 1].place = place - 1
  end
end

---A total ends its table, so a doubtful row that samples followed is never an error.
function Reader:end_part()
  local doubt = self.part.doubt
  if not doubt or doubt.count < self:count() then
    return self.part.subtotal and row_faults.doubt_total(self.file, self.part.subtotal)
  elseif doubt.is_likely or totals.last_row_is_sum(self.table, self.part.first) then
    row_faults.refuse_total(self.file, doubt.row)
  end
  row_faults.doubt_total(self.file, doubt.row)
end

---@param layout stoker.internal.TableLayout
function Reader:follow_header(layout)
  self:end_part()
  header.verify(self.file, layout, self.wanted)
  local new_class = self.file.takes_all_columns and header.others(layout)[1]
  if new_class then
    local cause = "this header has the column %s, which the first lacks; give classes to choose among them"
    errors.bad_line(self.file.path, layout.row.line, cause, check.show(new_class))
  end
  self:begin_part(layout)
end

---R's write.table quotes all text, and begins each row with a name that has no heading.
---@param row stoker.internal.Row
---@return boolean
function Reader:shows_row_names(row)
  local first = self.part.layout.row
  return self.has_row_names == nil
    and self:count() == 0
    and row.width == first.width + 1
    and (first.lines[1] or ""):sub(1, 1) == '"'
    and row.lines[1]:find('^"%d+"') ~= nil
end

---numpy.savetxt begins its header with "# ", which between blanks looks like a heading.
---@param row stoker.internal.Row
function Reader:drop_comment_mark(row)
  local layout = self.part.layout
  local first = layout.row
  if layout.separator == " " and first.fields[1] == "#" and row.width == first.width - 1 and not self.part.model then
    first = tables.merged(first, { fields = table.move(first.fields, 2, first.width, 1, {}), width = row.width })
    self:follow_header(header.lay_out(self.file, " ", first, self.wanted))
  end
end

---@param row stoker.internal.Row examined, and found fine
---@param as_total stoker.internal.Likeness?
function Reader:keep(row, as_total)
  errors.checked(C.stk_table_keep(self.table, self.rows), self.file.what)
  local part = self.part
  if not part.model then
    part.model, part.file_place = row, shapes.file_place(row)
  elseif shapes.lacks_file(part, row) and part.has_fileless_sample then
    part.file_place = nil
  elseif shapes.lacks_file(part, row) then
    part.has_fileless_sample = true
    if not as_total and (row.fields[part.file_place] or "") ~= "" then
      row_faults.doubt_fileless(self.file, row)
    end
  end
  self.table.file_place = (part.file_place or 0) - 1
  part.subtotal = part.subtotal or as_total == "likely" and row or nil
  part.doubt = as_total and { row = row, count = self:count(), is_likely = as_total == "likely" }
end

---@param row stoker.internal.Row
function Reader:judge(row)
  local file, has_totals = self.file, self.file.options.totals
  if row.problem then
    errors.bad_line(file.path, row.line, "%s", row.problem)
  elseif delimited.names_separator(row) then
    return
  elseif self:shows_row_names(row) then
    self.has_row_names = true
    self:begin_part(self.part.layout)
  end
  self:drop_comment_mark(row)
  C.stk_table_examine(self.table, self.rows)
  local is_readable = self.table.fault == C.STK_ROW_FINE
  local layout = header.lay_out(file, self.part.layout.separator, row, self.wanted)
  local as_total = has_totals ~= false and totals.likeness(self.part, row, is_readable) or nil
  if file.options.quoting == nil and stray_quotes.hide_rows(self.part.layout, row) then
    row_faults.refuse_hidden_rows(file, row)
  elseif joined.is_header(self.part, layout, is_readable) then
    self:follow_header(layout)
  elseif as_total and has_totals then
    return
  elseif as_total == "certain" then
    row_faults.note_total(file, row)
  elseif is_readable then
    self:keep(row, as_total)
  else
    row_faults.refuse(file, self.part, row, self.table)
  end
end

---The next row that needs judging. A part's first sample always does, since it is the model for the rest.
---@return stoker.internal.Row?
function Reader:next_odd_row()
  if not self.part.model then
    return delimited.next(self.rows)
  end
  errors.checked(C.stk_table_keep_ordinary(self.table, self.rows), self.file.what)
  return delimited.current(self.rows)
end

---@class stoker.internal.TableContents
---@field columns table<string, any> all but the flags
---@field flags stoker.Tensor uint8, flat, row by row
---@field lines stoker.Tensor

---@return stoker.internal.TableContents
function Reader:finish()
  local function tensor_of(series)
    return Tensor.wrap(C.stk_table_finish(series), self.file.what)
  end
  local read = {}
  for i, wanted in ipairs(self.wanted) do
    local column = self.table.columns[i - 1]
    if wanted.kind ~= "flag" then
      read[wanted.name] = column.texts ~= nil and Strings.share(column.texts) or tensor_of(column.numbers)
    end
  end
  return { columns = read, flags = tensor_of(self.table.flags), lines = tensor_of(self.table.lines) }
end

---@param layout stoker.internal.TableLayout
---@return stoker.internal.TableContents
function Reader:read(layout)
  self:declare()
  self:begin_part(layout)
  while self.rows.line < layout.row.line do
    if not delimited.next(self.rows) then
      errors.bad_data(self.file.path, "it changed while being read")
    end
  end
  for row in self.next_odd_row, self do
    self:judge(row)
  end
  self:end_part()
  return self:finish()
end

---@param file stoker.internal.TableFile
---@param wanted stoker.internal.WantedColumn[]
---@return stoker.internal.TableContents
function columns.read(file, wanted)
  local layout = header.find(file, wanted)
  return delimited.open(file, layout.separator, function(rows)
    return owned.consume(C.stk_table_new(file.options.root), file.what, function(collected)
      local reader = { file = file, wanted = wanted, table = collected, rows = rows }
      reader.has_row_names = file.options.row_names
      return setmetatable(reader, Reader):read(layout)
    end)
  end)
end

return columns
