-- Columns from JSON files of any size. Only the fields asked for are kept.

local C = require("stoker.internal.base.runtime")
local Strings = require("stoker.internal.values.strings.class")
local Tensor = require("stoker.internal.values.tensor.class")
local check = require("stoker.internal.base.check")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local handles = require("stoker.internal.base.handles")
local schema = require("stoker.internal.base.schema")
local tables = require("stoker.internal.base.tables")

---@class stoker.json
local json = {}

---@class stoker.JsonField
---@field type stoker.Dtype|"string"
---@field shape integer[]? of each record's list of numbers, which may be flat or nested
---@field ragged boolean? each record has any number of items of that shape
---@field default number|string? makes the field optional; "" for a string

---@alias stoker.JsonFields table<string, stoker.JsonField|stoker.Dtype|"string">

local LARGEST_ITEM = 2 ^ 24
local FIELD_RULES = {
  type = { one_of = { "string", unpack(tables.sorted_keys(dtypes.codes)) }, required = true },
  shape = { type = "table", default = {} },
  ragged = { type = "boolean", default = false },
  default = { type = "number|string" },
}

---Fills in an stk_json_field, and returns the checked shape.
---@param field any
---@param given any
---@param what string
---@return integer[]
local function declare_field(field, given, what)
  local rule = schema.apply(type(given) == "string" and { type = given } or given, FIELD_RULES, what)
  field.is_optional = rule.default ~= nil
  if rule.type == "string" then
    if #rule.shape > 0 or rule.ragged or (rule.default or "") ~= "" then
      errors.raise('%s: a string has no shape, is not ragged, and can only default to ""', what)
    end
    field.is_text = true
    return rule.shape
  end
  check.integer(#rule.shape, what .. ": the length of the shape", 0, C.STK_MAX_DIMS - 1)
  local size = 1
  for d = 1, #rule.shape do
    size = size * check.integer(rule.shape[d], what .. ": a size", 1, math.floor(LARGEST_ITEM / size))
  end
  field.dtype, field.is_ragged = dtypes.codes[rule.type], rule.ragged
  field.item_size, field.row_size = #rule.shape > 0 and size or 0, rule.shape[#rule.shape] or 0
  field.fallback = check.type(rule.default or 0, what .. ": the default", "number")
  return rule.shape
end

---Fills in an stk_json_array, and returns what takes its columns once the file is read. That function keeps
---alive all that the array points at.
---@param array any
---@param given any the fields
---@param what string
---@return fun(): table<string, any>
local function declare(array, given, what)
  local names = tables.sorted_keys(check.type(given, what .. ": the fields", "table"))
  local fields, shapes = ffi.new("stk_json_field[?]", #names), {}
  for i, name in ipairs(names) do
    fields[i - 1].name = check.type(name, what .. ": a field's name", "string")
    shapes[i] = declare_field(fields[i - 1], given[name], what .. ": " .. name)
  end
  array.fields, array.field_count = fields, #names
  return function()
    local columns = {}
    for i, name in ipairs(names) do
      local field = fields[i - 1]
      local values = field.is_text and Strings.wrap(field.texts)
        or Tensor.wrap(field.numbers):view(-1, unpack(shapes[i]))
      columns[name] = field.is_ragged and { values = values, counts = Tensor.wrap(field.counts) } or values
    end
    return columns
  end
end

---Reads a file that is one list of records.
---@param path string
---@param fields stoker.JsonFields
---@return table<string, any> columns
function json.records(path, fields)
  local what = "json.records"
  check.path(path, what .. ": the path")
  local array = ffi.new("stk_json_array")
  local take_columns = declare(array, fields, what)
  errors.checked(C.stk_json_read(path, array, 1), what)
  return take_columns()
end

---Reads the named lists of records from a file that is an object.
---@param path string
---@param lists table<string, stoker.JsonFields>
---@param options { optional: string[]? }? the lists that count as empty if they are absent
---@return table<string, table<string, any>> columns of each list
function json.tables(path, lists, options)
  local what = "json.tables"
  check.path(path, what .. ": the path")
  local names = tables.sorted_keys(check.type(lists, what .. ": the lists", "table"))
  check.integer(#names, what .. ": the number of lists", 1)
  local arrays, takers, positions = ffi.new("stk_json_array[?]", #names), {}, {}
  for i, name in ipairs(names) do
    arrays[i - 1].name = check.type(name, what .. ": a list's name", "string")
    takers[i], positions[name] = declare(arrays[i - 1], lists[name], what), i - 1
  end
  for _, name in ipairs(schema.apply(options, { optional = { type = "table", default = {} } }, what).optional) do
    arrays[check.choice(name, what .. ": an optional list", positions)].is_optional = true
  end
  errors.checked(C.stk_json_read(path, arrays, #names), what)
  local read = {}
  for i, name in ipairs(names) do
    read[name] = takers[i]()
  end
  handles.hold(arrays)
  return read
end

return json
