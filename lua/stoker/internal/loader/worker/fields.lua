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

local RULES = {
  dtype = { one_of = tables.sorted_keys(dtypes.codes) },
  collate = { one_of = { "stack", "concat", "pad", "list" } },
  pad_value = {}, -- Checked apart, since it may be NaN or infinite.
  preview = { type = "string|table" },
}

local DEEPEST = 64

---@param base stoker.FieldRule?
---@param override stoker.FieldRule?
---@return stoker.FieldRule
function fields.merge(base, override)
  local merged = {}
  for key in pairs(RULES) do
    merged[key] = override and override[key] or base and base[key]
  end
  return merged
end

---@param parent string? nil at the top of a sample
---@param key string|number
---@return string
function fields.name(parent, key)
  return parent and parent .. "." .. key or tostring(key)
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
      add(rules, value, fields.name(name, tostring(key)), depth + 1)
    else
      own[key] = value
    end
  end
  own = schema.apply(own, RULES, what)
  if own.pad_value ~= nil then
    check.type(own.pad_value, what .. ": pad_value", "number")
  end
  rules[name] = fields.merge(rules[name], own)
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

return fields
