-- C objects that never reach a user, and so get no handle.

local C = require("stoker.internal.base.runtime")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")

local owned = {}

owned.LONGEST_STRING = 2 ^ 31 - 512

-- Looked up now: a finalizer may run while the state closes, after the library's handle has gone.
local release = C.stk_release

---An object to be given to `owned.release`, or else left to the collector.
---@param object ffi.cdata*? a C function's result, whose error is raised if it is NULL
---@param what string?
---@return any
function owned.take(object, what)
  return (
    ffi.gc(errors.checked(object, what) --[[@as ffi.cdata*]], release)
  )
end

---@param object ffi.cdata*? from `owned.take`
function owned.release(object)
  if object ~= nil then
    release(ffi.gc(object, nil))
  end
end

---What `use` makes of the object, which is released even if that raises.
---@param object ffi.cdata*? a C function's result, whose error is raised if it is NULL
---@param what string
---@param use fun(object: any): any?
---@return any
function owned.consume(object, what, use)
  local succeeded, value = pcall(use, errors.checked(object, what))
  release(object)
  if not succeeded then
    error(value, 0)
  end
  return value
end

---@param buffer any
---@return string
local function buffer_to_string(buffer)
  if buffer.size > owned.LONGEST_STRING then
    errors.raise("a file of 2 GiB or more does not fit in a Lua string")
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
  return owned.consume(buffer, what, buffer_to_string)
end

---@param strings ffi.cdata*? an stk_strings
---@param what string
---@return string[]
function owned.list(strings, what)
  return owned.consume(strings, what, strings_to_list)
end

return owned
