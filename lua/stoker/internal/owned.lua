-- Turns C objects that a function hands over into plain Lua values, and releases them.

local C = require("stoker.internal.runtime")
local errors = require("stoker.internal.errors")
local ffi = require("ffi")

local owned = {}

local LONGEST_STRING = 2 ^ 31 - 512

---@param object ffi.cdata*? a C function's result, whose error is raised if it is NULL
---@param what string
---@param convert fun(object: any): any
---@return any
local function consume(object, what, convert)
  local converted, value = pcall(convert, errors.checked(object, what))
  C.stk_release(object)
  if not converted then
    errors.raise("%s: %s", what, value)
  end
  return value
end

---@param buffer any
---@return string
local function buffer_to_string(buffer)
  if buffer.size > LONGEST_STRING then
    error("a Lua string holds less than 2 GiB", 0)
  end
  return ffi.string(buffer.data, buffer.size)
end

---@param strings any
---@return string[]
local function strings_to_list(strings)
  local list = {}
  for i = 1, tonumber(strings.count) do
    list[i] = ffi.string(C.stk_strings_text(strings, i - 1), C.stk_strings_length(strings, i - 1))
  end
  return list
end

---@param buffer ffi.cdata*? an stk_buffer
---@param what string
---@return string
function owned.string(buffer, what)
  return consume(buffer, what, buffer_to_string)
end

---@param strings ffi.cdata*? an stk_strings
---@param what string
---@return string[]
function owned.list(strings, what)
  return consume(strings, what, strings_to_list)
end

return owned
