-- Recognises the rows in which a spreadsheet sums up a table.

local C = require("stoker.internal.base.runtime")
local header = require("stoker.internal.read.text.table.header")
local shapes = require("stoker.internal.read.text.table.shapes")

local totals = {}

---The first words of such rows, folded as headings are.
-- stylua: ignore
totals.WORDS = {
  "total", "totals", "grandtotal", "subtotal", "totalresult", "sum", "all", "count", "mean", "average",
  "summe", "gesamt", "gesamtergebnis", "ergebnis", "totale", "totaal", "somme", "suma",
  "Итого", "Всего", "合计", "总计", "合計", "総計", "합계",
}

local IS_WORD = {}
for _, word in ipairs(totals.WORDS) do
  IS_WORD[word] = true
end

---@param field string such as "Grand total:" or "Sum (all)"
---@return boolean
function totals.is_word(field)
  return IS_WORD[header.folded(field:match("^[^:(]*"))] == true
end

---@class stoker.internal.Summary
---@field place integer of the first field that is not empty
---@field figures integer how many other fields are numbers
---@field gaps integer how many are empty, unlike the model's
---@field texts integer how many are neither

---@param part stoker.internal.TablePart
---@param row stoker.internal.Row
---@return stoker.internal.Summary
local function summarize(part, row)
  local summary = { figures = 0, gaps = 0, texts = 0 }
  for place, field in ipairs(row.fields) do
    if field == "" then
      summary.gaps = summary.gaps + (part.model and (part.model.fields[place] or "") ~= "" and 1 or 0)
    elseif not summary.place then
      summary.place = place
    else
      local count = shapes.is_figure(field) and "figures" or "texts"
      summary[count] = summary[count] + 1
    end
  end
  return summary
end

---Whether samples have a file name or a row number in this place, which a word cannot be.
---@param part stoker.internal.TablePart
---@param place integer
---@return boolean
local function holds_keys(part, place)
  local above = part.model and part.model.fields[place]
  return place == part.file_place or shapes.is_figure(above) and header.is_unnamed(part.layout.row.fields[place] or "")
end

---@alias stoker.internal.Likeness "certain"|"likely"|"possible"

---How much a row looks like a total. "Total" may also be a sample's label, so the word alone proves nothing.
---@param part stoker.internal.TablePart
---@param row stoker.internal.Row
---@param is_readable boolean as a sample
---@return stoker.internal.Likeness?
function totals.likeness(part, row, is_readable)
  local summary, lacks_file = summarize(part, row), shapes.lacks_file(part, row)
  local opening, has_only_sums = row.fields[summary.place], summary.texts == 0
  local says_total = opening:find("T[oO][tT][aA][lL]") ~= nil
  if (part.file_place and not lacks_file) or shapes.file_place(row) then
    return nil
  elseif not totals.is_word(opening) then
    if says_total and has_only_sums and lacks_file and opening:find("^%a+ ") then -- "Total images"
      return "certain"
    end
    local may_be_foreign = lacks_file
      and not part.has_fileless_sample
      and has_only_sums
      and summary.place >= part.file_place
    local has_figure = summary.figures > 0 or shapes.is_figure(opening)
    return may_be_foreign and (summary.gaps > 0 and has_figure and "likely" or "possible") or nil
  elseif holds_keys(part, summary.place) then
    return (has_only_sums or says_total) and "certain" or "likely"
  elseif not has_only_sums then
    return says_total and summary.gaps > 0 and "likely" or nil
  elseif summary.figures > 0 and (lacks_file or not is_readable) then
    return "certain"
  end
  return (summary.gaps > 0 or (says_total and summary.figures > 0)) and "likely" or "possible"
end

---Whether, in some column, the last row that was kept has the sum of those before it, and two or more are not 0.
---@param collected any an stk_table
---@param first integer the first of those rows, from 0
---@return boolean
function totals.last_row_is_sum(collected, first)
  for i = 0, tonumber(collected.column_count) - 1 do
    local series, sum, addends = collected.columns[i].numbers, 0, 0
    local last, size = tonumber(series.count) - 1, C.stk_dtype_size(series.dtype)
    for row = first, last - 1 do
      local value = C.stk_element_get(series.dtype, series.data + row * size)
      sum, addends = sum + value, addends + (value ~= 0 and 1 or 0)
    end
    if addends >= 2 and math.abs(C.stk_element_get(series.dtype, series.data + last * size) / sum - 1) < 1e-9 then
      return true
    end
  end
  return false
end

return totals
