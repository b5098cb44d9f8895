-- The names of a folder's frames, given in printf's manner.

local check = require("stoker.internal.base.check")

local pattern = {}

pattern.RULE = { type = "path", default = "img_%05d.jpg" }

---@class stoker.internal.FramePattern
---@field name fun(number: integer): string
---@field number fun(name: string): integer? nil for a name that the pattern does not give

---@param text string
---@param what string
---@return stoker.internal.FramePattern
function pattern.parse(text, what)
  local escaped = text:gsub("%%%%", "\0") -- A path has no zeros of its own.
  local prefix, zero, width, suffix = escaped:match("^([^%%]*)%%(0?)(%d?%d?)[diu]([^%%]*)$")
  if not prefix then
    check.fail(text, what .. ": pattern", 'a file name with exactly one integer field, such as "img_%05d.jpg"')
  end
  prefix, suffix = prefix:gsub("%z", "%%"), suffix:gsub("%z", "%%")
  local padding, least = zero == "" and " " or "0", tonumber(width) or 0
  local function name_of(number)
    local digits = ("%d"):format(number)
    return prefix .. padding:rep(least - #digits) .. digits .. suffix
  end
  local function number_of(name)
    local number = tonumber(name:sub(#prefix + 1, -#suffix - 1):match("^ *(%d+)$") or "")
    return number and number < 2 ^ 53 and name_of(number) == name and number or nil
  end
  return { name = name_of, number = number_of }
end

return pattern
