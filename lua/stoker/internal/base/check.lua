-- Argument checks. Each returns the value, or raises "<what> must be ..., got ..." at the user's line.

local C = require("stoker.internal.base.runtime")
local errors = require("stoker.internal.base.errors")
local tables = require("stoker.internal.base.tables")

local check = {}

local LARGEST_INTEGER = 2 ^ 53
local LONGEST_SIDE = C.STK_MAX_SIDE

local floor, type = math.floor, type

---A value as an error message shows it.
---@param value any
---@return string
function check.show(value)
  if type(value) == "string" then
    value = errors.redacted(value)
    return ("%q"):format(#value > 200 and value:sub(1, 200) .. "..." or value)
  elseif type(value) == "function" or (type(value) == "table" and not getmetatable(value)) then
    return "a " .. type(value)
  end
  return (tostring(value):match("[^\n]*")) -- A tensor's further lines are its elements.
end

---@param value any
---@param what string
---@param expected string
function check.fail(value, what, expected)
  errors.raise("%s must be %s, got %s", what, expected, check.show(value))
end

---@param noun string
---@param low number?
---@param high number?
---@return string
local function in_range(noun, low, high)
  if low and high then
    return ("%s from %.14g to %.14g"):format(noun, low, high)
  elseif low or high then
    return ("%s of at %s %.14g"):format(noun, low and "least" or "most", low or high)
  end
  return noun
end

---@param value any
---@param what string
---@param low number?
---@param high number?
---@return integer
function check.integer(value, what, low, high)
  local valid = type(value) == "number"
    and value >= (low or -LARGEST_INTEGER)
    and value <= (high or LARGEST_INTEGER)
    and floor(value) == value
  if not valid then
    check.fail(value, what, in_range("a whole number", low, high))
  end
  return value
end

---NaN and the infinities are refused, unless a bound is itself infinite.
---@param value any
---@param what string
---@param low number?
---@param high number?
---@return number
function check.number(value, what, low, high)
  if not (type(value) == "number" and value >= (low or -1e308) and value <= (high or 1e308)) then
    check.fail(value, what, in_range("a number", low, high))
  end
  return value
end

---@generic T
---@param value T
---@param what string
---@param expected type
---@return T
function check.type(value, what, expected)
  if type(value) ~= expected then
    check.fail(value, what, "a " .. expected)
  end
  return value
end

---@param value any
---@return boolean
function check.is_callable(value)
  local metatable = getmetatable(value)
  return type(value) == "function" or type(metatable) == "table" and metatable.__call ~= nil
end

---Refuses a list with a nil in it, which `#` and `ipairs` may take for its end. Other values pass.
---@generic T
---@param list T
---@param what string
---@return T
function check.no_gaps(list, what)
  for i = 1, type(list) == "table" and table.maxn(list) or 0 do
    if rawequal(list[i], nil) then
      errors.raise("%s: item %d is missing from the list", what, i)
    end
  end
  return list
end

---Refuses the arguments that follow those which a function takes.
---@param what string
---@param count integer how many it takes
---@param ... any the rest
function check.no_more(what, count, ...)
  if select("#", ...) > 0 then
    local surplus = ...
    if not rawequal(surplus, nil) then
      errors.raise("%s: argument %d, %s, is one too many", what, count + 1, check.show(surplus))
    end
    check.no_more(what, count + 1, select(2, ...))
  end
end

---A picture's width or height.
---@param value any
---@param what string
---@return integer
function check.side(value, what)
  return (check.integer(value, what, 1, LONGEST_SIDE))
end

---A list that is not empty and has no gaps. Its items are the caller's to check.
---@param value any
---@param what string
---@param items string what it should hold, in the plural
---@return any[]
function check.list(value, what, items)
  if type(check.no_gaps(value, what)) ~= "table" or #value == 0 then
    check.fail(value, what, ("a list of %s that is not empty"):format(items))
  end
  return value
end

---A string that C can take as a file name.
---@param value any
---@param what string
---@return string
function check.path(value, what)
  if type(value) ~= "string" or value:find("\0", 1, true) then
    check.fail(value, what, "a path")
  end
  return value
end

---What `choices` holds under the name `value`.
---@generic T
---@param value any
---@param what string
---@param choices table<string|integer, T>
---@return T
function check.choice(value, what, choices)
  local chosen = choices[value]
  if chosen == nil then
    check.fail(value, what, 'one of "' .. table.concat(tables.sorted_keys(choices), '", "') .. '"')
  end
  return chosen
end

return check
