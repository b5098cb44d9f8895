-- Writes the command's reports as JSON, with keys in order.

local tables = require("stoker.internal.base.tables")

local json = {}

json.null = setmetatable({}, {})

local Object = {}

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

---Marks a table as an object, since an empty one is otherwise a list.
---@param map table
---@return table
function json.object(map)
  return setmetatable(map, Object)
end

---File names may be any bytes, but JSON is UTF-8.
---@param bytes string a byte over 127, and the continuation bytes after it
---@return string
local function well_formed(bytes)
  local valid = ""
  for _, sequence in ipairs(SEQUENCES) do
    valid = bytes:match(sequence) or valid
  end
  return valid .. ("\\ufffd"):rep(#bytes - #valid)
end

---@param text string
---@return string
local function quoted(text)
  local escaped = text:gsub('[%c"\\]', function(character)
    return character:find("%c") and ("\\u%04x"):format(character:byte()) or "\\" .. character
  end)
  return '"' .. escaped:gsub("[\128-\255][\128-\191]*", well_formed) .. '"'
end

---NaN and the infinities become null.
---@param value any
---@return string
function json.encode(value)
  if type(value) == "number" then
    return math.abs(value) < math.huge and ("%.16g"):format(value) or "null"
  elseif type(value) == "boolean" then
    return tostring(value)
  elseif value == nil or rawequal(value, json.null) then
    return "null"
  elseif type(value) == "cdata" and value.totable then
    return json.encode(value:totable())
  elseif type(value) ~= "table" then
    return quoted(tostring(value))
  end
  local keys, parts = tables.sorted_keys(value), {}
  local is_list = #keys == #value and getmetatable(value) ~= Object
  for i, key in ipairs(keys) do
    parts[i] = (is_list and "" or quoted(tostring(key)) .. ": ") .. json.encode(value[key])
  end
  return (is_list and "[%s]" or "{%s}"):format(table.concat(parts, ", "))
end

return json
