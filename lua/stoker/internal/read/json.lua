-- Columns from JSON files of any size. Only the fields asked for are kept. Small texts can be decoded whole.

local C = require("stoker.internal.base.runtime")
local Strings = require("stoker.internal.values.strings.class")
local Tensor = require("stoker.internal.values.tensor.class")
local check = require("stoker.internal.base.check")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local handles = require("stoker.internal.base.handles")
local owned = require("stoker.internal.base.owned")
local pairs = require("stoker.internal.base.traversal").pairs
local schema = require("stoker.internal.base.schema")
local tables = require("stoker.internal.base.tables")
local writer = require("stoker.internal.base.json")

---@class stoker.json
local json = { decode = require("stoker.internal.read.json_values"), null = writer.null }

---@class stoker.JsonField
---@field type stoker.Dtype|"string"|"id"|"segmentation"
---@field shape integer[]? of each record's list of numbers, which may be flat or nested
---@field ragged boolean? each record has any number of items of that shape
---@field default number|string? makes the field optional; "" for a string

---@alias stoker.JsonFields table<string, stoker.JsonField|stoker.Dtype|"string"|"id"|"segmentation">
---@alias stoker.JsonFaults table<string, table<integer, string>> by field and record, why a value was not used

local LARGEST_ITEM = 2 ^ 24
local PLAIN_TYPES = { boolean = true, number = true, string = true, table = true }
local FIELD_RULES = {
  type = { one_of = { "string", "id", "segmentation", unpack(tables.sorted_keys(dtypes.codes)) }, required = true },
  shape = { type = "table", default = {} },
  ragged = { type = "boolean", default = false },
  default = { type = "number|string" },
}
local LENIENT = { type = "boolean", default = false }
local TABLES_RULES = { optional = { type = "table", default = {} }, lenient = LENIENT }

---Fills in an stk_json_field, and returns the checked shape.
---@param field any
---@param given any
---@param what string
---@return integer[]
local function declare_field(field, given, what)
  local rule = schema.apply(type(given) == "string" and { type = given } or given, FIELD_RULES, what)
  field.is_optional = rule.default ~= nil
  if rule.type == "string" or rule.type == "segmentation" then
    if #rule.shape > 0 or rule.ragged or (rule.default or "") ~= "" then
      errors.raise('%s: a %s has no shape, is not ragged, and can only default to ""', what, rule.type)
    end
    field.is_text, field.is_segmentation = true, rule.type == "segmentation"
    return rule.shape
  elseif rule.type == "id" then
    if #rule.shape > 0 or rule.ragged or rule.default then
      errors.raise("%s: an id has no shape or default, and is not ragged", what)
    end
    field.is_id, field.dtype = true, C.STK_FLOAT64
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

---@param field any an stk_json_field, whose results this takes
---@param shape integer[]
---@param what string
---@return any
local function take_column(field, shape, what)
  if field.is_text then
    return Strings.wrap(field.texts)
  end
  local values = Tensor.wrap(field.numbers):view(-1, unpack(shape))
  if not field.is_id then
    return field.is_ragged and { values = values, counts = Tensor.wrap(field.counts) } or values
  end
  local ids, texts = values:totable(), owned.list(field.texts, what)
  for record = 1, #texts > 0 and #ids or 0 do
    ids[record] = texts[ids[record] + 0.5] or ids[record]
  end
  return ids
end

---@param field any a lenient stk_json_field
---@param what string
---@return table<integer, string>
local function take_faults(field, what)
  local faults, causes = {}, owned.list(field.faults, what)
  for i, record in ipairs(Tensor.wrap(field.faulty):totable()) do
    faults[record] = causes[i]
  end
  return faults
end

---Fills in an stk_json_array, and returns what takes its columns once the file is read. That function keeps
---alive all that the array points at.
---@param array any
---@param given any the fields
---@param lenient boolean
---@param what string
---@return fun(): table<string, any>, stoker.JsonFaults
local function declare(array, given, lenient, what)
  local names = tables.sorted_keys(check.type(given, what .. ": the fields", "table"))
  local fields, shapes = ffi.new("stk_json_field[?]", #names), {}
  for i, name in ipairs(names) do
    fields[i - 1].name, fields[i - 1].is_lenient = check.type(name, what .. ": a field's name", "string"), lenient
    shapes[i] = declare_field(fields[i - 1], given[name], what .. ": " .. name)
  end
  array.fields, array.field_count = fields, #names
  return function()
    local columns, faults = {}, {}
    for i, name in ipairs(names) do
      columns[name] = take_column(fields[i - 1], shapes[i], what)
      faults[name] = lenient and take_faults(fields[i - 1], what) or nil
    end
    return columns, faults
  end
end

---Reads a file that is one list of records.
---@param path string
---@param fields stoker.JsonFields
---@param options { lenient: boolean? }?
---@return table<string, any> columns
---@return stoker.JsonFaults? faults if lenient
function json.records(path, fields, options)
  local what = "json.records"
  check.path(path, what .. ": the path")
  local array, lenient = ffi.new("stk_json_array"), schema.apply(options, { lenient = LENIENT }, what).lenient
  local take_columns = declare(array, fields, lenient, what)
  errors.checked(C.stk_json_read(path, array, 1), what)
  if lenient then
    return take_columns()
  end
  return (take_columns())
end

---Reads the named lists of records from a file that is an object.
---@param path string
---@param lists table<string, stoker.JsonFields>
---@param options { optional: string[]?, lenient: boolean? }? optional lists count as empty if they are absent
---@return table<string, table<string, any>> columns of each list
---@return table<string, stoker.JsonFaults>? faults of each list, if lenient
function json.tables(path, lists, options)
  local what = "json.tables"
  check.path(path, what .. ": the path")
  local given = schema.apply(options, TABLES_RULES, what)
  local names = tables.sorted_keys(check.type(lists, what .. ": the lists", "table"))
  check.integer(#names, what .. ": the number of lists", 1)
  local arrays, takers, positions = ffi.new("stk_json_array[?]", #names), {}, {}
  for i, name in ipairs(names) do
    arrays[i - 1].name = check.type(name, what .. ": a list's name", "string")
    takers[i], positions[name] = declare(arrays[i - 1], lists[name], given.lenient, what), i - 1
  end
  for _, name in ipairs(given.optional) do
    arrays[check.choice(name, what .. ": an optional list", positions)].is_optional = true
  end
  errors.checked(C.stk_json_read(path, arrays, #names), what)
  local read, faults = {}, {}
  for i, name in ipairs(names) do
    read[name], faults[name] = takers[i]()
  end
  handles.hold(arrays)
  if given.lenient then
    return read, faults
  end
  return read
end

---@param name string
---@param is_key boolean?
---@return string
local function place(name, is_key)
  return "json.encode: " .. (is_key and "a key of " or "") .. (name == "" and "the value" or check.show(name))
end

---Other bytes would make a text that no reader takes, `decode` included.
---@param value any
---@param name string
---@param is_key boolean?
local function check_encoding(value, name, is_key)
  if type(value) == "string" and not writer.is_utf8(value) then
    errors.raise("%s is not valid UTF-8", place(name, is_key))
  end
end

---@param value any
---@param name string
---@return any
local function plain(value, name)
  if Tensor.is(value) or Strings.is(value) then
    return value:totable()
  elseif not PLAIN_TYPES[type(value)] or type(value) == "table" and getmetatable(value) and value ~= json.null then
    check.fail(value, place(name), "plain data")
  elseif type(value) == "table" then
    for key in pairs(value) do
      if type(key) ~= "string" and type(key) ~= "number" then
        check.fail(key, place(name, true), "a string or a number")
      end
      check_encoding(key, name, true)
    end
  end
  check_encoding(value, name)
  return value
end

---The JSON text of plain data, such as a loader's state, from which `decode` gives that data again.
---@param value any
---@return string
function json.encode(value, ...)
  check.no_more("json.encode", 1, ...)
  return (writer.encode(value, { exact = true, replace = plain }))
end

return json
