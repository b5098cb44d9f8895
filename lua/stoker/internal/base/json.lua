-- Writes Lua values as JSON, with keys in order.

local errors = require("stoker.internal.base.errors")
local tables = require("stoker.internal.base.tables")

local json = {}

json.null = setmetatable({}, {
  __tostring = function()
    return "null"
  end,
})

local Object = {}
local MOST_LEVELS = 64
local NON_ASCII = "[\128-\255][\128-\191]*"

-- The well-formed UTF-8 sequences of more than one byte.
local SEQUENCES = {
  "^[\194-\223][\128-\191]",
  "^\224[\160-\191][\128-\191]",
  "^[\225-\236\238\239][\128-\191][\128-\191]",
  "^\237[\128-\159][\128-\191]",
  "^\240[\144-\191][\128-\191][\128-\191]",
  "^[\241-\243][\128-\191][\128-\191][\128-\191]",
  "^\244[\128-\143][\128-\191][\128-\191]",
}

---@class stoker.internal.JsonStyle
---@field exact boolean? for programs: no spaces, strings keep their bytes, and NaN and Infinity are JavaScript's
---@field replace? fun(value: any, name: string): any what to write in a value's place; lists count from 0 in names

---Marks a table as an object, since an empty one is otherwise a list.
---@param map table
---@return table
function json.object(map)
  return setmetatable(map, Object)
end

---File names may be any bytes, but JSON is UTF-8.
---@param bytes string
---@return string
local function well_formed(bytes)
  local valid = ""
  for _, sequence in ipairs(SEQUENCES) do
    valid = bytes:match(sequence) or valid
  end
  return valid .. ("\\ufffd"):rep(#bytes - #valid)
end

---@param text string
---@return boolean
function json.is_utf8(text)
  return text:gsub(NON_ASCII, well_formed) == text
end

---@param character string
---@return string
local function escaped(character)
  return character:find("%c") and ("\\u%04x"):format(character:byte()) or "\\" .. character
end

---@param text string
---@param exact boolean?
---@return string
local function quoted(text, exact)
  text = text:gsub('[%c"\\]', escaped)
  return '"' .. (exact and text or text:gsub(NON_ASCII, well_formed)) .. '"'
end

---@param number number
---@param exact boolean?
---@return string
local function numeral(number, exact)
  if not exact then
    return math.abs(number) < math.huge and ("%.16g"):format(number) or "null"
  end
  return number ~= number and "NaN" or (("%.17g"):format(number):gsub("inf", "Infinity"))
end

---@param value any
---@param style stoker.internal.JsonStyle
---@param name string
---@param level integer
---@return string
local function encode(value, style, name, level)
  if style.replace then
    value = style.replace(value, name)
  end
  if type(value) == "number" then
    return numeral(value, style.exact)
  elseif type(value) == "boolean" then
    return tostring(value)
  elseif value == nil or rawequal(value, json.null) then
    return "null"
  elseif type(value) == "cdata" and value.totable then
    return encode(value:totable(), style, name, level)
  elseif type(value) ~= "table" then
    return quoted(tostring(value), style.exact)
  elseif level > MOST_LEVELS then
    errors.raise("a table that contains itself, or nests over %d levels deep, cannot leave Lua", MOST_LEVELS)
  end
  local keys, parts, space = tables.sorted_keys(value), {}, style.exact and "" or " "
  local is_list, prefix = getmetatable(value) ~= Object, level > 0 and name .. "." or ""
  for i, key in ipairs(keys) do
    is_list = is_list and key == i
  end
  for i, key in ipairs(keys) do
    local text = encode(value[key], style, prefix .. tostring(is_list and i - 1 or key), level + 1)
    parts[i] = is_list and text or quoted(tostring(key), style.exact) .. ":" .. space .. text
  end
  return (is_list and "[%s]" or "{%s}"):format(table.concat(parts, "," .. space))
end

---Unless the style is exact, NaN and the infinities become null.
---@param value any
---@param style stoker.internal.JsonStyle?
---@return string
function json.encode(value, style)
  return encode(value, style or {}, "", 0)
end

return json
