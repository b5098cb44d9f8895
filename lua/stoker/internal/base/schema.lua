-- Checks a table of named settings against rules, and fills in the defaults.

local check = require("stoker.internal.base.check")
local count_keys = require("stoker.internal.base.traversal").count
local errors = require("stoker.internal.base.errors")
local pairs = require("stoker.internal.base.traversal").pairs
local paths = require("stoker.internal.base.paths")
local tables = require("stoker.internal.base.tables")

local schema = {}

---@class stoker.Rule
---@field type string? "integer", "number", "path", or a Lua type; several may be joined by "|"
---@field one_of any[]? the values allowed
---@field min number?
---@field max number?
---@field default any
---@field required boolean?
---@field for_preprocess boolean? for a script's option that only `preprocess` reads
---@field holds ("transform"|"transforms")? for a value that may be steps as plain data
---@field help string? one line for `--help`

---@param a string
---@param b string
---@return integer
local function edit_distance(a, b)
  local previous = {}
  for j = 0, #b do
    previous[j] = j
  end
  for i = 1, #a do
    local row = { [0] = i }
    for j = 1, #b do
      row[j] = math.min(row[j - 1] + 1, previous[j] + 1, previous[j - 1] + (a:byte(i) == b:byte(j) and 0 or 1))
    end
    previous = row
  end
  return previous[#b]
end

---Whether `part` begins `whole`, or is one of its words.
---@param part string
---@param whole string
---@return boolean
local function is_part(part, whole)
  return #part > 2
    and (whole:sub(1, #part) == part or (whole:gsub("%p", "_") .. "_"):find("_" .. part .. "_", 1, true) ~= nil)
end

---The name that `word` was most likely meant to be, if any is like it.
---@param word string
---@param names string[]
---@return string?
function schema.nearest(word, names)
  word = word:sub(1, 100):lower()
  local best, least = nil, math.huge
  for _, name in ipairs(names) do
    local related = is_part(name:lower(), word) or is_part(word, name:lower())
    local distance = edit_distance(word, name:lower()) / (related and 3 or 1)
    if distance < least and (related or distance <= math.ceil(#word / 4)) then
      best, least = name, distance
    end
  end
  return best
end

---What to tell someone who asked for `word`: the name that is like it, or else all of them.
---@param word string
---@param names string[]
---@param quote string? the mark around a name
---@return string
function schema.advice(word, names, quote)
  local nearest = schema.nearest(word, names)
  quote = quote or '"'
  return nearest and ("did you mean %s%s%s?"):format(quote, nearest, quote)
    or #names > 0 and "the choices are " .. table.concat(names, ", ")
    or "it takes none"
end

---@param value any
---@param what string
---@param allowed any[]
local function check_membership(value, what, allowed)
  local shown = {}
  for i, candidate in ipairs(allowed) do
    if candidate == value then
      return
    end
    shown[i] = check.show(candidate)
  end
  check.fail(value, what, "one of " .. table.concat(shown, ", "))
end

---@param value any
---@param rule stoker.Rule
---@return boolean
local function is_path(value, rule)
  return type(value) == "string" and ("|" .. (rule.type or "") .. "|"):find("|path|", 1, true) ~= nil
end

---@param value any
---@param what string
---@param rule stoker.Rule
local function check_type(value, what, rule)
  local types = "|" .. rule.type .. "|"
  if type(value) == "number" and types:find("|integer|", 1, true) or rule.type == "integer" then
    check.integer(value, what, rule.min, rule.max)
  elseif type(value) == "number" and types:find("|number|", 1, true) then
    check.number(value, what, rule.min, rule.max)
  elseif is_path(value, rule) then
    check.path(value, what)
  elseif not types:find("|" .. type(value) .. "|", 1, true) then
    check.fail(value, what, "a " .. rule.type:gsub("integer", "whole number"):gsub("|", " or a "))
  end
end

---A checked copy of `given`, with defaults.
---@param given table?
---@param rules table<string, stoker.Rule>
---@param owner string what the settings are for, to begin messages
---@return table<string, any>
function schema.apply(given, rules, owner)
  if given == nil then
    given = {}
  end
  check.type(given, owner .. ": the options", "table")
  for key in pairs(given) do
    if not rules[key] then
      local advice = schema.advice(tostring(key), tables.sorted_keys(rules))
      errors.raise("%s: unknown option %s; %s", owner, check.show(key), advice)
    end
  end
  local result = {}
  for key, rule in pairs(rules) do
    local value = given[key]
    if value == nil then
      if rule.required then
        errors.raise('%s: the option "%s" is required', owner, key)
      end
      value = rule.default
    elseif rule.one_of then
      check_membership(value, owner .. ": " .. key, rule.one_of)
    elseif rule.type then
      check_type(value, owner .. ": " .. key, rule)
    end
    result[key] = is_path(value, rule) and paths.expand_home(value) or value
  end
  return result
end

---`apply` for options that come with every sample. Those equal to the last get the same result, which is read-only.
---@param rules table<string, stoker.Rule>
---@param owner string
---@return fun(given: table?): table<string, any>
function schema.checker(rules, owner)
  local names, defaults = tables.sorted_keys(rules), schema.apply(nil, rules, owner)
  local last, last_count, last_result = {}, 0, defaults
  return function(given)
    if given == nil then
      return defaults
    elseif type(given) ~= "table" or getmetatable(given) ~= nil then
      return (schema.apply(given, rules, owner))
    end
    local count = count_keys(given)
    local is_same = count == last_count
    for i = 1, #names do
      is_same = is_same and rawequal(given[names[i]], last[names[i]])
    end
    if not is_same then
      last_result, last, last_count = schema.apply(given, rules, owner), tables.merged(given), count
    end
    return last_result
  end
end

---As `apply`, for a script's options, in which keys without a rule are the script's own business.
---@param given table?
---@param rules table<string, stoker.Rule>
---@param owner string
---@return table<string, any>
function schema.pick(given, rules, owner)
  given = check.type(given or {}, owner .. ": the options", "table")
  local known = {}
  for key in pairs(rules) do
    known[key] = given[key]
  end
  return schema.apply(known, rules, owner)
end

return schema
