-- Lists as programs print them into a table's cell: those of Python, NumPy, JSON and R.

local escapes = require("stoker.internal.read.text.escapes")

local printed_list = {}

-- stylua: ignore
local BRACKETED = {
  "^%[(.*)%]$", "^{(.*)}$", "^%((.*)%)$", "^c%((.*)%)$", "^list%((.*)%)$", "^frozenset%({(.*)}%)$",
  "^array%(%[(.*)%][^%]]*%)$", "^tensor%(%[(.*)%][^%]]*%)$",
}
local IS_EMPTY = { ["set()"] = true, ["frozenset()"] = true, ["character(0)"] = true, ["integer(0)"] = true }

---What is between a list's brackets, if the text has them.
---@param text string
---@return string?
function printed_list.inside(text)
  if not text:find("^[%]})]", -1) then
    return nil
  elseif IS_EMPTY[text] then
    return ""
  end
  for _, pattern in ipairs(BRACKETED) do
    local inside = text:match(pattern)
    if inside then
      return inside
    end
  end
end

---@param text string
---@param position integer
---@return string? item
---@return integer? after
local function quoted_item(text, position)
  local prefix, quote, first = text:match("^([ub]?)(['\"])()", position)
  local last = first and text:find("[\\" .. quote .. "]", first)
  while last and text:sub(last, last) == "\\" do
    last = text:find("[\\" .. quote .. "]", last + 2)
  end
  if last then
    local undo = prefix == "b" and escapes.bytes or escapes.text
    return undo(text:sub(first, last - 1)), last + 1
  end
end

---1.0 and NumPy's 1. are the label 1.
---@param text string
---@param position integer
---@return string? item
---@return integer? after
local function number_item(text, position)
  local digits, after = text:match("^(%-?%d[%d.]*)()", position)
  if digits and tonumber(digits) then
    return digits:match("^([^.]*)%.0*$") or digits, after
  end
end

---@class stoker.internal.PrintedList
---@field items string[]
---@field numbers integer how many of them are

---The items, if each is a quoted string or a number.
---@param inside string
---@return stoker.internal.PrintedList?
function printed_list.parse(inside)
  local list, position = { items = {}, numbers = 0 }, inside:match("^%s*()")
  while position <= #inside do
    local wrapped = inside:match("^np%.[%w_]+%(()", position) -- As NumPy 2 prints its scalars.
    local item, after = quoted_item(inside, wrapped or position)
    if not item then
      item, after = number_item(inside, wrapped or position)
      list.numbers = list.numbers + 1
    end
    position = item and inside:match(wrapped and "^%)%s*,?%s*()" or "^%s*,?%s*()", after)
    if not position or (position == after and position <= #inside) then
      return nil
    end
    list.items[#list.items + 1] = item
  end
  return list
end

return printed_list
