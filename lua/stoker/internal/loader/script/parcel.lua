-- Sends values to another Lua state. Tensors, Torch7's too, and string lists travel by reference, and images as their
-- pixels.

local C = require("stoker.internal.base.runtime")
local Keys = require("stoker.internal.read.archives.keys")
local Strings = require("stoker.internal.values.strings.class")
local Tensor = require("stoker.internal.values.tensor.class")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local handles = require("stoker.internal.base.handles")
local kinds = require("stoker.internal.values.kinds")
local next = require("stoker.internal.base.traversal").next
local null = require("stoker.internal.base.json").null
local scalars = require("stoker.internal.loader.script.scalars")
local torch7 = require("stoker.internal.values.tensor.torch7")

local parcel = {}

---For a parcel that Lua holds, or that travels inside another to be opened later.
parcel.Handle = handles.class({
  noun = "a parcel",
  ctype = "stk_parcel",
  methods = {},
  metatable = {},
  weigh = function()
    return 0
  end,
})

local SHARED = { Tensor, Strings, parcel.Handle, Keys }

-- Every value is a tag, an operand, and whatever else the reader of that tag takes.
local SCALAR, EARLIER, TABLE, OBJECT, IMAGE, NAMED, FUNCTION, SHARED_UPVALUE, NULL = 1, 2, 3, 4, 5, 6, 7, 8, 9
local TORCH7 = 10
-- Levels of the loader's own tables, which do not count against the user's limit on nesting.
local OWN_DEPTH = 4

local IS_SCALAR = { ["nil"] = true, boolean = true, number = true, string = true }

---@class stoker.internal.PackOptions
---@field convert? fun(value: any): any gives the receiver a tensor of its own in a value's place
---@field names table<any, string[]>? of what the receiver can require; with it, functions and metatables travel

---@class stoker.internal.Packing: stoker.internal.PackOptions
---@field output stoker.internal.ScalarWriter
---@field objects any[] handles
---@field numbers table<any, integer> of the values already written
---@field count integer of those
---@field upvalues table<any, integer[]> the function and the place in which each was first written
---@field path any[] the keys that lead to the current value, after the name of the whole

---@param packing stoker.internal.Packing
---@param depth integer
---@param problem string
local function refuse(packing, depth, problem)
  local name = packing.path[1]
  for i = 2, math.min(depth, 12) do
    local key = packing.path[i]
    name = name .. (type(key) == "string" and "." .. key or "[" .. check.show(key) .. "]")
  end
  local advice = "numbers, strings, booleans, plain tables, tensors, spatial values and stoker.strings can"
  errors.raise("%s %s, which cannot pass between threads; %s", (name:gsub(" %.", " ")), problem, advice)
end

---@type fun(packing: stoker.internal.Packing, value: any, depth: integer)
local write

---@param packing stoker.internal.Packing
---@param value table
---@param depth integer
local function write_table(packing, value, depth)
  local metatable, kind = debug.getmetatable(value), kinds.of(value)
  local id = kind and kind.move and kind.metatable == metatable and kind.id
  if metatable and not (id or packing.names) then
    refuse(packing, depth, "is a table with a metatable")
  end
  local length = metatable and 0 or #value
  packing.output:put(TABLE):put(length)
  for i = 1, length do
    packing.path[depth + 1] = i
    write(packing, value[i], depth + 1)
  end
  for key, item in next, value do
    if not (type(key) == "number" and key >= 1 and key <= length and key % 1 == 0) then
      packing.path[depth + 1] = key
      write(packing, key, depth + 1)
      write(packing, item, depth + 1)
    end
  end
  write(packing, nil, depth)
  write(packing, id or metatable, depth)
end

---@param packing stoker.internal.Packing
---@param value function
---@param depth integer
local function write_function(packing, value, depth)
  local info, number = debug.getinfo(value, "Su"), packing.count
  if info.what == "C" or errors.is_library(info.source) then
    refuse(packing, depth, "is a function that " .. (info.what == "C" and "C" or "stoker") .. " made")
  end
  packing.output:put(FUNCTION):put(string.dump(value))
  for i = 1, info.nups do
    local id, name, upvalue = debug.upvalueid(value, i), debug.getupvalue(value, i)
    if packing.upvalues[id] then
      packing.output:put(SHARED_UPVALUE):put(packing.upvalues[id][1]):put(packing.upvalues[id][2])
    else
      packing.upvalues[id], packing.path[depth + 1] = { number, i }, name
      write(packing, upvalue, depth + 1)
    end
  end
end

---@param packing stoker.internal.Packing
---@param value any
---@param depth integer
local function write_handle(packing, value, depth)
  local class = handles.class_of(value)
  for i, shared in ipairs(SHARED) do
    if class == shared then
      local object = shared.unwrap(value, packing.path[1])
      if shared == Strings then
        object.read_only = true
      elseif shared == Tensor and not packing.convert then
        object.buffer.read_only = true
      end
      packing.objects[#packing.objects + 1] = value
      packing.output:put(OBJECT):put(i):put(#packing.objects)
      return
    end
  end
  if torch7.is(value) then
    packing.output:put(TORCH7):put(nil)
    write(packing, torch7.take_apart(value, packing.path[1]), depth)
    return
  elseif not kinds.is_spatial(value) then
    refuse(packing, depth, "is " .. (class and class.noun or "a " .. type(value)))
  end
  local pixels = value:tensor()
  packing.output:put(IMAGE):put(ffi.string(value._object.normalization, ffi.sizeof("stk_normalization")))
  write(packing, pixels, depth)
end

function write(packing, value, depth)
  value = packing.convert and packing.convert(value) or value
  if IS_SCALAR[type(value)] then
    packing.output:put(SCALAR):put(value)
  elseif rawequal(value, null) then
    packing.output:put(NULL):put(nil)
  elseif depth > C.stk_limit_get(C.STK_MAX_NESTING) + OWN_DEPTH then
    refuse(packing, depth, "is nested too deeply (see stoker.limits)")
  elseif packing.numbers[value] then
    packing.output:put(EARLIER):put(packing.numbers[value])
  elseif packing.names and packing.names[value] then
    packing.output:put(NAMED):put(packing.names[value][1]):put(packing.names[value][2])
  else
    packing.count = packing.count + 1
    packing.numbers[value] = packing.count
    local is_code = type(value) == "function" and packing.names
    local write_new = type(value) == "table" and write_table or is_code and write_function or write_handle
    write_new(packing, value, depth)
  end
end

---Tensors that `convert` does not replace, and string lists, become read-only.
---@param value any
---@param name string what messages call the value
---@param options stoker.internal.PackOptions?
---@return any parcel an stk_parcel for the caller to release
function parcel.pack(value, name, options)
  local output, objects = scalars.writer(), {}
  local packing = { output = output, objects = objects, numbers = {}, count = 0, path = { name } }
  if options then
    packing.convert, packing.names, packing.upvalues = options.convert, options.names, {}
  end
  write(packing, value, 1)
  local packed = errors.checked(C.stk_parcel_new(output.data, output.size, #objects))
  for i = 1, #objects do
    packed.objects[i - 1] = C.stk_retain(objects[i]._object)
  end
  handles.hold(objects)
  return packed
end

---@class stoker.internal.Unpacking
---@field [integer] any the values read so far, by number
---@field input stoker.internal.ScalarReader
---@field objects any

---@type table<integer, fun(unpacking: stoker.internal.Unpacking, operand: any): any>
local readers = {}

---@param unpacking stoker.internal.Unpacking
---@param tag any if it has been read already
---@return any
local function read(unpacking, tag)
  local input = unpacking.input
  return (readers[tag or input:take()](unpacking, input:take()))
end

readers[SCALAR] = function(_, value)
  return value
end

readers[NULL] = function()
  return null
end

readers[EARLIER] = rawget

readers[NAMED] = function(unpacking, name)
  local module, key = require(name), unpacking.input:take()
  return key and module[key] or module
end

readers[OBJECT] = function(unpacking, class)
  unpacking[#unpacking + 1] = SHARED[class].share(unpacking.objects[unpacking.input:take() - 1])
  return unpacking[#unpacking]
end

readers[IMAGE] = function(unpacking, normalization)
  local number = #unpacking + 1
  unpacking[number] = false
  unpacking[number] = require("stoker.internal.values.image").from(read(unpacking))
  ffi.copy(unpacking[number]._object.normalization, normalization, #normalization)
  return unpacking[number]
end

readers[TORCH7] = function(unpacking)
  local number = #unpacking + 1
  unpacking[number] = false
  unpacking[number] = torch7.put_together(read(unpacking), "a torch tensor that is sent to a worker")
  return unpacking[number]
end

readers[TABLE] = function(unpacking, length)
  local result = {}
  unpacking[#unpacking + 1] = result
  for i = 1, length do
    result[i] = read(unpacking)
  end
  local key = read(unpacking)
  while type(key) ~= "nil" do
    result[key] = read(unpacking)
    key = read(unpacking)
  end
  local metatable = read(unpacking)
  if type(metatable) == "string" then
    local kind = kinds.find(metatable)
      or errors.raise("workers lack a kind of value (%s); define it in the script's top level", metatable)
    metatable = kind and kind.metatable
  end
  return setmetatable(result, metatable)
end

readers[FUNCTION] = function(unpacking, bytecode)
  local result = assert(loadstring(bytecode))
  unpacking[#unpacking + 1] = result
  for i = 1, debug.getinfo(result, "u").nups do
    local tag = unpacking.input:take()
    if tag == SHARED_UPVALUE then
      local holder = unpacking[unpacking.input:take()]
      debug.upvaluejoin(result, i, holder, unpacking.input:take())
    else
      debug.setupvalue(result, i, read(unpacking, tag))
    end
  end
  return result
end

---@param packed any an stk_parcel, which the caller keeps alive
---@return any
function parcel.unpack(packed)
  return (read({ input = scalars.reader(packed.bytes.data), objects = packed.objects }))
end

return parcel
