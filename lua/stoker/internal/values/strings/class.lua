-- The handle class of string lists.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local handles = require("stoker.internal.base.handles")

---A list of strings outside Lua's heap, which a loader's workers share.
---@class stoker.Strings
---@field [integer] string
---@operator len: integer
local Strings = {}

---@type stoker.internal.HandleClass
local class

---@param list stoker.Strings
---@return integer
local function length(list)
  return tonumber(class.unwrap(list, "#strings").count) --[[@as integer]]
end

---@param list stoker.Strings
---@param index any
---@return string
local function item(list, index)
  local position = check.integer(index, "strings: the index", 1, length(list)) - 1
  local object = class.unwrap(list, "strings")
  local text = ffi.string(C.stk_strings_text(object, position), C.stk_strings_length(object, position))
  handles.hold(list)
  return text
end

---@param list stoker.Strings
---@param index integer
---@return integer?, string?
local function next_item(list, index)
  if index < length(list) then
    return index + 1, item(list, index + 1)
  end
end

---@param list stoker.Strings
---@return function, stoker.Strings, integer
local function items(list)
  return next_item, list, 0
end

class = handles.class({
  noun = "a string list",
  ctype = "stk_strings",
  methods = Strings,
  weigh = function(object)
    return object.read_only and 0 or tonumber(object.text_capacity) --[[@as number]]
  end,
  metatable = {
    __len = length,
    __ipairs = items,
    __pairs = items,
    __index = function(list, key)
      if type(key) == "string" then
        return Strings[key]
      end
      return item(list, key)
    end,
    __newindex = function()
      errors.raise("strings: items cannot be assigned; use append")
    end,
    __tostring = function(list)
      return list._object == nil and "strings (freed)" or ("strings (%d)"):format(length(list))
    end,
  },
})

---@param text string
---@return stoker.Strings self
function Strings:append(text)
  check.type(text, "strings:append: the item", "string")
  errors.checked(C.stk_strings_append(class.unwrap(self, "strings:append"), text, #text), "strings:append")
  handles.grew(#text)
  return self
end

---@return string[]
function Strings:totable()
  local list = {}
  for i = 1, length(self) do
    list[i] = item(self, i)
  end
  return list
end

Strings.keep = class.keep

return class
