-- The rules that say how each key of a sample is collated. Nested keys go by dotted names.

local check = require("stoker.internal.base.check")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local pairs = require("stoker.internal.base.traversal").pairs
local schema = require("stoker.internal.base.schema")
local tables = require("stoker.internal.base.tables")

local fields = {}

---@class stoker.FieldRule
---@field dtype stoker.Dtype?
---@field collate ("stack"|"concat"|"pad"|"list")?
---@field pad_value number?
---@field preview (string|table)? how `stoker preview` shows it
---@field rename string? its key in the batch
---@field optional boolean? keeps `stoker check` from warning when no sample has the key

local RULES = {
  dtype = { one_of = tables.sorted_keys(dtypes.codes) },
  collate = { one_of = { "stack", "concat", "pad", "list" } },
  pad_value = {}, -- Checked apart, since it may be NaN or infinite.
  preview = { type = "string|table" },
  rename = { type = "path" },
  optional = { type = "boolean" },
}
local DEEPEST = 64

---@param given table
---@param what string
---@return stoker.FieldRule
function fields.check(given, what)
  local rule = schema.apply(given, RULES, what)
  check.type(rule.pad_value == nil and 0 or rule.pad_value, what .. ": pad_value", "number")
  return rule
end

---@param rules table<string, stoker.FieldRule>
---@param given table a rule, whose tables are the rules of nested keys
---@param name string
---@param depth integer
local function add(rules, given, name, depth)
  local what = "fields." .. name
  if depth > DEEPEST then
    errors.raise("%s is nested too deeply", what)
  end
  local own = {}
  for key, value in pairs(check.type(given, what, "table")) do
    if type(value) == "table" and key ~= "preview" then
      add(rules, value, name .. "." .. tostring(key), depth + 1)
    else
      own[key] = value
    end
  end
  rules[name] = tables.merged(rules[name] or {}, fields.check(own, what))
end

---@param of_script any the script's `fields`
---@param of_loader table? the loader's, which win
---@return table<string, stoker.FieldRule>
function fields.resolve(of_script, of_loader)
  local rules = {}
  for _, given in ipairs({ check.type(of_script or {}, "the script's fields", "table"), of_loader }) do
    for _, key in ipairs(tables.sorted_keys(given)) do
      add(rules, given[key], tostring(key), 1)
    end
  end
  return rules
end

---The names of the tables that hold these dotted names.
---@param names table<string, any>
---@return table<string, boolean>
function fields.parents(names)
  local parents = {}
  for name in pairs(names) do
    for dot in name:gmatch("()%.") do
      parents[name:sub(1, dot - 1)] = true
    end
  end
  return parents
end

return fields
