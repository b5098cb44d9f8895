-- Recognises the header of a file that was joined to the end of a table.

local header = require("stoker.internal.read.text.table.header")
local shapes = require("stoker.internal.read.text.table.shapes")
local totals = require("stoker.internal.read.text.table.totals")

local joined = {}

---@param row stoker.internal.Row
---@return string
local function as_spelt(row)
  return table.concat(row.fields, "\n", 1, row.width)
end

---@param row stoker.internal.Row
---@return string
local function in_any_order(row)
  local names = {}
  for _, field in ipairs(row.fields) do
    names[#names + 1] = not header.is_unnamed(field) and header.folded(field) or nil
  end
  table.sort(names)
  return table.concat(names, "\n")
end

---@param row stoker.internal.Row
---@return boolean
local function has_only_words(row)
  for _, field in ipairs(row.fields) do
    if shapes.is_figure(field) or shapes.is_file_name(field) then
      return false
    end
  end
  return true
end

---pandas calls columns 0, 1 and so on by default, and a sample may have any such number.
---@param part stoker.internal.TablePart
---@param layout stoker.internal.TableLayout
---@return integer
local function count_names_in_words(part, layout)
  local count = 0
  for i, column in ipairs(part.wanted) do
    count = count + (layout.places[i] and not shapes.is_figure(column.name) and 1 or 0)
  end
  return count
end

---The header may have other columns, or the same ones in another order or spelling.
---@param part stoker.internal.TablePart
---@param layout stoker.internal.TableLayout the row's, were it a header
---@param is_readable boolean as a sample
---@return boolean
function joined.is_header(part, layout, is_readable)
  local row, first = layout.row, part.layout.row
  local words, is_complete = count_names_in_words(part, layout), layout.found == #part.wanted
  if words == 0 then
    local is_unlike_samples = not shapes.has_only_figures(row) or not shapes.has_only_figures(part.model or row)
    return is_unlike_samples and as_spelt(row) == as_spelt(first)
  elseif is_complete and words > 1 and not shapes.file_place(row) then
    return true
  end
  -- One name may be a sample's value, so the rest of the row must agree.
  local instead_of_file = shapes.lacks_file(part, row) and row.fields[part.file_place] or ""
  local is_unlike_sample = (is_complete and not is_readable)
    or (instead_of_file ~= "" and not totals.is_word(instead_of_file))
  if is_unlike_sample and has_only_words(row) then
    return true
  end
  local form = first.width == 1 and as_spelt or in_any_order
  return form(row) == form(first)
end

return joined
