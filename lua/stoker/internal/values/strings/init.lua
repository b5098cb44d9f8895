-- Lists of strings that a loader's workers share, so that millions of paths exist once.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local class = require("stoker.internal.values.strings.class")

---@param items string[]?
---@return stoker.Strings
return function(items)
  items = check.type(items == nil and {} or items, "stoker.strings: the list", "table") --[[@as any[] ]]
  check.no_gaps(items, "stoker.strings")
  local list = class.wrap(C.stk_strings_new(), "stoker.strings")
  for i = 1, #items do
    if type(items[i]) ~= "string" then
      check.fail(items[i], "stoker.strings: item " .. i, "a string")
    end
    list:append(items[i])
  end
  return list
end
