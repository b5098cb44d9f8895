-- Turns Lua values into JSON for a host program, and lists the tensors and strings among them.
-- Nothing is lost: strings keep their bytes, and NaN and Infinity are written as JavaScript does.

local Strings = require("stoker.internal.values.strings.class")
local Tensor = require("stoker.internal.values.tensor.class")
local errors = require("stoker.internal.base.errors")
local pairs = require("stoker.internal.base.traversal").pairs
local tables = require("stoker.internal.base.tables")

local export = {}

local MOST_LEVELS = 64

---@class stoker.internal.ExportedField
---@field name string
---@field text string?
---@field tensor ffi.cdata*? an stk_tensor *
---@field handle any what keeps that alive

---@param character string
---@return string
local function escape(character)
  return ("\\u%04x"):format(character:byte())
end

---@param text string
---@return string
local function quote(text)
  return '"' .. text:gsub('[%c"\\]', escape) .. '"'
end

---@param number number
---@return string
local function numeral(number)
  if number ~= number then
    return "NaN"
  end
  return (("%.17g"):format(number):gsub("inf", "Infinity"))
end

---@param value any
---@return boolean
local function becomes_tensor(value)
  return Tensor.is(value) or pcall(function()
    assert(value._describe)
  end)
end

---@param list table
---@return boolean
local function is_list(list)
  local count = 0
  for _ in pairs(list) do
    count = count + 1
    if list[count] == nil then
      return false
    end
  end
  return true
end

local encode

---@param map table
---@param name string
---@param fields stoker.internal.ExportedField[]?
---@param level integer
---@return string
local function encode_table(map, name, fields, level)
  if level > MOST_LEVELS then
    errors.raise("a table that contains itself, or nests over %d levels deep, cannot leave Lua", MOST_LEVELS)
  end
  local parts, prefix = {}, level > 0 and name .. "." or ""
  if is_list(map) then
    for i, item in ipairs(map) do
      parts[i] = encode(item, fields and prefix .. i - 1 or name, fields, level + 1)
    end
    return "[" .. table.concat(parts, ",") .. "]"
  end
  for i, key in ipairs(tables.sorted_keys(map)) do
    parts[i] = quote(tostring(key)) .. ":" .. encode(map[key], prefix .. tostring(key), fields, level + 1)
  end
  return "{" .. table.concat(parts, ",") .. "}"
end

---@param value any
---@param name string
---@param fields stoker.internal.ExportedField[]?
---@param level integer
---@return string
function encode(value, name, fields, level)
  if type(value) == "number" then
    return numeral(value)
  elseif type(value) == "boolean" then
    return tostring(value)
  elseif type(value) == "string" then
    if fields then
      fields[#fields + 1] = { name = name, text = value }
    end
    return quote(value)
  elseif type(value) == "table" and not getmetatable(value) then
    return encode_table(value, name, fields, level)
  elseif Strings.is(value) then
    return encode_table(value:totable(), name, fields, level)
  elseif not becomes_tensor(value) then
    return type(value) == "table" and encode_table(value, name, fields, level) or "null"
  end
  local tensor = Tensor.is(value) and value or value:tensor()
  if not fields then
    return encode(tensor:totable(), name, nil, level)
  end
  fields[#fields + 1] = { name = name, tensor = Tensor.unwrap(tensor, name), handle = tensor }
  return ('{"$field":%d}'):format(#fields - 1)
end

---@param value any
---@param fields stoker.internal.ExportedField[]? to receive the tensors, which are otherwise written out
---@return string json
function export.json(value, fields)
  return encode(value, "", fields, 0)
end

return export
