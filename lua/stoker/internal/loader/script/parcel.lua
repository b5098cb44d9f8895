-- Sends plain data to another Lua state. Tensors and string lists travel by reference.

local C = require("stoker.internal.base.runtime")
local Strings = require("stoker.internal.values.strings.class")
local Tensor = require("stoker.internal.values.tensor.class")
local buffer = require("string.buffer")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local handles = require("stoker.internal.base.handles")
local pairs = require("stoker.internal.base.traversal").pairs

local parcel = {}

-- Every value is a tag, then: the scalar; a count of items, the items, and pairs up to END; or the
-- number of an earlier table or of an object.
local SCALAR, TABLE, END, EARLIER_TABLE, TENSOR, STRINGS = 1, 2, 3, 4, 5, 6

-- Levels of the loader's own tables, which do not count against the user's limit on nesting.
local OWN_DEPTH = 4

local IS_SCALAR = { ["nil"] = true, boolean = true, number = true, string = true }

---Turns a value that is not plain data into a tensor that is the receiver's own, or returns nil.
---@alias stoker.internal.Converter fun(value: any): stoker.Tensor?

---@class stoker.internal.Packing
---@field output string.buffer
---@field objects any[] handles
---@field numbers table<table, integer> of the tables already written
---@field table_count integer
---@field path any[] the keys that lead to the current value, after the name of the whole
---@field convert stoker.internal.Converter?

---@param packing stoker.internal.Packing
---@param depth integer
---@param problem string
local function refuse(packing, depth, problem)
  local name = packing.path[1]
  for i = 2, math.min(depth, 12) do
    local key = packing.path[i]
    name = name .. (type(key) == "string" and "." .. key or "[" .. check.show(key) .. "]")
  end
  errors.raise(
    "%s %s; only numbers, strings, booleans, plain tables, tensors and stoker.strings can pass between threads",
    (name:gsub("^%.", "")),
    problem
  )
end

---@param packing stoker.internal.Packing
---@param value any
---@param depth integer
local function write_object(packing, value, depth)
  local copy = packing.convert and packing.convert(value)
  local tag = TENSOR
  if copy then
    value = copy
  elseif Tensor.is(value) then
    Tensor.unwrap(value, packing.path[1]).buffer.read_only = true
  elseif Strings.is(value) then
    tag = STRINGS
    Strings.unwrap(value, packing.path[1]).read_only = true
  else
    local class = handles.class_of(value)
    local noun = type(value) == "table" and "a table with a metatable" or "a " .. type(value)
    refuse(packing, depth, "is " .. (class and class.noun or noun))
  end
  packing.objects[#packing.objects + 1] = value
  packing.output:encode(tag):encode(#packing.objects)
end

---@type fun(packing: stoker.internal.Packing, value: any, depth: integer)
local write

---@param packing stoker.internal.Packing
---@param value table
---@param depth integer
local function write_table(packing, value, depth)
  if depth > C.stk_limit_get(C.STK_MAX_NESTING) + OWN_DEPTH then
    refuse(packing, depth, "is nested too deeply (see stoker.limits)")
  end
  packing.table_count = packing.table_count + 1
  packing.numbers[value] = packing.table_count
  local length = #value
  packing.output:encode(TABLE):encode(length)
  for i = 1, length do
    packing.path[depth + 1] = i
    write(packing, value[i], depth + 1)
  end
  for key, item in pairs(value) do
    if not (type(key) == "number" and key >= 1 and key <= length and key % 1 == 0) then
      packing.path[depth + 1] = key
      write(packing, key, depth + 1)
      write(packing, item, depth + 1)
    end
  end
  packing.output:encode(END)
end

function write(packing, value, depth)
  if IS_SCALAR[type(value)] then
    packing.output:encode(SCALAR):encode(value)
  elseif type(value) ~= "table" or getmetatable(value) then
    write_object(packing, value, depth)
  elseif packing.numbers[value] then
    packing.output:encode(EARLIER_TABLE):encode(packing.numbers[value])
  else
    write_table(packing, value, depth)
  end
end

---@param value any
---@param name string
---@param convert stoker.internal.Converter?
---@return string.buffer output
---@return any[] objects
local function encode(value, name, convert)
  local packing =
    { output = buffer.new(), objects = {}, numbers = {}, table_count = 0, path = { name }, convert = convert }
  write(packing, value, 1)
  return packing.output, packing.objects
end

---@param value any
---@return boolean
function parcel.can_pack(value)
  return (pcall(encode, value, ""))
end

---Tensors that `convert` does not replace, and string lists, become read-only.
---@param value any
---@param name string what messages call the value
---@param convert stoker.internal.Converter?
---@return ffi.cdata* parcel an stk_parcel for the caller to release
function parcel.pack(value, name, convert)
  local output, objects = encode(value, name, convert)
  local packed = errors.checked(C.stk_parcel_new(output, #output, #objects))
  for i = 1, #objects do
    packed.objects[i - 1] = C.stk_retain(objects[i]._object)
  end
  handles.hold(objects)
  return packed
end

---@param input string.buffer
---@param tag any
---@param packed any
---@param tables table[] those read so far
---@return any
local function read(input, tag, packed, tables)
  local operand = input:decode() --[[@as any]]
  if tag == SCALAR then
    return operand
  elseif tag == EARLIER_TABLE then
    return tables[operand]
  elseif tag == TENSOR then
    return (Tensor.wrap(ffi.cast("stk_tensor *", C.stk_retain(packed.objects[operand - 1]))))
  elseif tag == STRINGS then
    return (Strings.wrap(ffi.cast("stk_strings *", C.stk_retain(packed.objects[operand - 1]))))
  end
  local result = {}
  tables[#tables + 1] = result
  for i = 1, operand do
    result[i] = read(input, input:decode(), packed, tables)
  end
  tag = input:decode()
  while tag ~= END do
    local key = read(input, tag, packed, tables)
    result[key] = read(input, input:decode(), packed, tables)
    tag = input:decode()
  end
  return result
end

---@param packed any an stk_parcel, which the caller keeps alive
---@return any
function parcel.unpack(packed)
  local input = buffer.new()
  input:set(packed.bytes.data, tonumber(packed.bytes.size) --[[@as integer]])
  return (read(input, input:decode(), packed, {}))
end

return parcel
