-- The handle class of string lists.

local C = require("stoker.internal.base.runtime")
local as_list = require("stoker.internal.values.strings.as_list")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local handles = require("stoker.internal.base.handles")

---A list of strings outside Lua's heap, which a loader's workers share.
---@class stoker.Strings
---@field [integer] string
---@field totable fun(self: stoker.Strings): string[]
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

class = handles.class({
  noun = "a string list",
  ctype = "stk_strings",
  methods = Strings,
  weigh = function(object)
    return object.read_only and 0 or tonumber(object.text_capacity) --[[@as number]]
  end,
  metatable = as_list(Strings, {
    length = length,
    item = item,
    refuse_assignment = function()
      errors.raise("strings: items cannot be assigned; use append")
    end,
  }),
})

---@param text string
---@return stoker.Strings self
function Strings:append(text)
  check.type(text, "strings:append: the item", "string")
  errors.checked(C.stk_strings_append(class.unwrap(self, "strings:append"), text, #text), "strings:append")
  handles.grew(#text)
  return self
end

Strings.keep = class.keep

return class
