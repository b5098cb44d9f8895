-- Recognises rows that were swallowed by a quote which is only a part of their text.

local shapes = require("stoker.internal.read.text.table.shapes")

local stray_quotes = {}

---What a field would be in a column that tells rows apart, or nothing for prose.
---@param field string
---@param separator string
---@return string?
local function key_shape(field, separator)
  if field == "" or field:find('"', 1, true) then
    return nil
  elseif separator == "\t" then -- Prose has no tabs.
    return "any"
  elseif shapes.is_file_name(field) then
    return "file"
  elseif field:find(" ", 1, true) then
    return nil
  end
  return shapes.is_figure(field) and "figure" or field:find("%d") and "id" or "word"
end

---Prose has a space after each comma or semicolon. A table that has none there has no such rows.
---@param line string
---@param first string the row's first line
---@param separator string
---@return boolean
local function is_prose(line, first, separator)
  local unspaced = separator .. "[^ ]"
  return separator:find("[,;]") ~= nil and first:find(unspaced) ~= nil and not (line .. "."):find(unspaced)
end

---Whether each line of a row that spans several would be a good row by itself, were its quotes plain text.
---@param layout stoker.internal.TableLayout
---@param row stoker.internal.Row
---@return boolean
function stray_quotes.hide_rows(layout, row)
  local separator, width, above = layout.separator, layout.row.width, nil
  local pattern = separator == " " and "%S+" or "([^" .. separator .. "]*)" .. separator
  for _, line in ipairs(#row.lines > 1 and row.lines or {}) do
    local fields, shared = {}, {}
    for field in (line .. separator):gmatch(pattern) do
      fields[#fields + 1] = field:match("^ *(.*)")
    end
    local words_count = #row.lines > 2 and #fields == width -- Alone, a word before a comma says little.
    for place, field in ipairs(fields) do
      local shape = key_shape(field, separator)
      shared[place] = (not above or above[place] == shape) and (shape ~= "word" or words_count) and shape or nil
    end
    if line:find("%S") then
      if #fields < width or table.maxn(shared) == 0 or is_prose(line, row.lines[1], separator) then
        return false
      end
      above = shared
    end
  end
  return above ~= nil
end

return stray_quotes
