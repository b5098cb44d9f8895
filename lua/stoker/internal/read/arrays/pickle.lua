-- Python's binary pickles of plain data and NumPy arrays. Nothing in a file is ever run: the three
-- names that describe an array are mere tags, and any other name is refused.

local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local packed = require("stoker.internal.read.arrays.packed")
local tensor = require("stoker.internal.values.tensor")

---@class stoker.pickle
local pickle = {}

---Python's None, since a Lua table cannot hold nil.
pickle.none = setmetatable({}, {
  __tostring = function()
    return "None"
  end,
})

local GLOBALS = {
  ["numpy.core.multiarray._reconstruct"] = "array maker",
  ["numpy._core.multiarray._reconstruct"] = "array maker",
  ["numpy.dtype"] = "dtype maker",
  ["numpy.ndarray"] = "class",
}

---@class stoker.internal.Unpickler
---@field path string
---@field bytes string
---@field position integer bytes read so far
---@field start integer where the current opcode is
---@field stack any[]
---@field marks integer[] heights of the stack
---@field memo table<integer, any>
---@field memo_size integer
---@field array_bytes integer
---@field kinds table<any, string> what each table that we made stands for
local Machine = {}
Machine.__index = Machine

---@param format string
---@param ... any
function Machine:fail(format, ...)
  errors.bad_data(self.path, ("pickle, at byte %d: %s"):format(self.start, format:format(...)))
end

---@param count integer
---@return string
function Machine:read(count)
  if count > #self.bytes - self.position then
    self:fail("truncated")
  end
  self.position = self.position + count
  return self.bytes:sub(self.position - count + 1, self.position)
end

---@param width integer
---@return integer
function Machine:unsigned(width)
  return packed.little_endian(self:read(width))
end

---@param width integer
---@return integer
function Machine:signed(width)
  if width > 8 then
    self:fail("an integer is too large")
  end
  local bytes, value = self:read(width), 0
  for i = width, 1, -1 do
    value = value * 256 + bytes:byte(i) - (i == width and bytes:byte(i) >= 128 and 256 or 0)
  end
  return value
end

---@return string
function Machine:line()
  local newline = self.bytes:find("\n", self.position + 1, true) or #self.bytes + 1
  return self:read(newline - self.position):sub(1, -2)
end

---@param value any
---@param kind string?
function Machine:push(value, kind)
  self.stack[#self.stack + 1] = value
  if kind then
    self.kinds[value] = kind
  end
end

---Removes the top `count` values, and returns them, lowest first.
---@param count integer
---@return any[]
function Machine:take(count)
  local below, values = #self.stack - count, {}
  if below < (self.marks[#self.marks] or 0) then
    self:fail("too few values on the stack")
  end
  for i = 1, count do
    values[i] = self.stack[below + i]
  end
  for i = count, 1, -1 do
    self.stack[below + i] = nil
  end
  return values
end

---@return any[]
function Machine:take_to_mark()
  return self:take(#self.stack - (table.remove(self.marks) or self:fail("there is no mark")))
end

---@param kind string? what it must be
---@return any
function Machine:top(kind)
  local value = self:take(1)[1]
  if kind and self.kinds[value] ~= kind then
    self:fail("expected a %s on the stack", kind)
  end
  self:push(value)
  return value
end

---@param values any[]
function Machine:append(values)
  local list = self:top("list")
  for _, value in ipairs(values) do
    list[#list + 1] = value
  end
end

---@param values any[] keys and values in turn
function Machine:set_items(values)
  local dictionary = self:top("dictionary")
  for i = 1, #values, 2 do
    local key = values[i]
    if values[i + 1] == nil or key ~= key then
      self:fail("a dictionary item is malformed")
    end
    dictionary[key] = values[i + 1]
  end
end

---@param slot integer
function Machine:store(slot)
  self.memo_size = self.memo_size + (self.memo[slot] == nil and 1 or 0)
  self.memo[slot] = self:top()
end

---@param slot integer
function Machine:recall(slot)
  local value = self.memo[slot]
  if value == nil then
    self:fail("memo slot %d is empty", slot)
  end
  self:push(self.kinds[value] == "array" and value.built or value)
end

---@param module any
---@param name any
function Machine:global(module, name)
  local full_name = tostring(module) .. "." .. tostring(name)
  self:push({}, GLOBALS[full_name] or self:fail("the global %s is not allowed", check.show(full_name)))
end

function Machine:call()
  local callee, arguments = unpack(self:take(2))
  if self.kinds[callee] == "array maker" then
    self:push({}, "array")
  elseif
    self.kinds[callee] == "dtype maker"
    and self.kinds[arguments] == "tuple"
    and type(arguments[1]) == "string"
  then
    self:push({ code = arguments[1] }, "dtype")
  else
    self:fail("a call that makes neither an array nor a dtype")
  end
end

function Machine:set_state()
  local object, state = unpack(self:take(2))
  local kind = self.kinds[state] == "tuple" and self.kinds[object]
  if kind == "dtype" then
    object.big_endian = state[2] == ">"
    self:push(object)
    return
  end
  local _, shape, dtype, column_major, bytes = unpack(kind == "array" and state or {}, 1, 5)
  if self.kinds[shape] ~= "tuple" or self.kinds[dtype] ~= "dtype" or type(bytes) ~= "string" then
    self:fail("a state that describes neither a numeric array nor a dtype")
  end
  column_major = column_major == true or column_major == 1
  local layout = { code = dtype.code, big_endian = dtype.big_endian, column_major = column_major, shape = shape }
  -- A small file could otherwise recall one large string into any number of arrays.
  self.array_bytes = self.array_bytes + #bytes
  if self.array_bytes > 2 * #self.bytes then
    self:fail("the arrays are larger than the file")
  end
  object.built = packed.decode(tensor.from_bytes(bytes), layout, self.path)
  self:push(object.built)
end

-- stylua: ignore
---@type table<integer, fun(m: stoker.internal.Unpickler)>
local OPCODES = {
  [0x80] = function(m) m:read(1) end, -- PROTO
  [0x95] = function(m) m:read(8) end, -- FRAME
  [0x28] = function(m) m.marks[#m.marks + 1] = #m.stack end, -- MARK
  [0x4E] = function(m) m:push(pickle.none) end,
  [0x88] = function(m) m:push(true) end,
  [0x89] = function(m) m:push(false) end,
  [0x4B] = function(m) m:push(m:unsigned(1)) end, -- BININT1
  [0x4D] = function(m) m:push(m:unsigned(2)) end, -- BININT2
  [0x4A] = function(m) m:push(m:signed(4)) end, -- BININT
  [0x8A] = function(m) m:push(m:signed(m:unsigned(1))) end, -- LONG1
  [0x47] = function(m) m:push(tensor.from_bytes(m:read(8), "float64", "big")[1]) end, -- BINFLOAT
  [0x55] = function(m) m:push(m:read(m:unsigned(1))) end, -- SHORT_BINSTRING
  [0x43] = function(m) m:push(m:read(m:unsigned(1))) end, -- SHORT_BINBYTES
  [0x8C] = function(m) m:push(m:read(m:unsigned(1))) end, -- SHORT_BINUNICODE
  [0x54] = function(m) m:push(m:read(m:unsigned(4))) end, -- BINSTRING
  [0x42] = function(m) m:push(m:read(m:unsigned(4))) end, -- BINBYTES
  [0x58] = function(m) m:push(m:read(m:unsigned(4))) end, -- BINUNICODE
  [0x7D] = function(m) m:push({}, "dictionary") end,
  [0x5D] = function(m) m:push({}, "list") end,
  [0x29] = function(m) m:push({}, "tuple") end,
  [0x85] = function(m) m:push(m:take(1), "tuple") end,
  [0x86] = function(m) m:push(m:take(2), "tuple") end,
  [0x87] = function(m) m:push(m:take(3), "tuple") end,
  [0x74] = function(m) m:push(m:take_to_mark(), "tuple") end,
  [0x61] = function(m) m:append(m:take(1)) end,
  [0x65] = function(m) m:append(m:take_to_mark()) end,
  [0x73] = function(m) m:set_items(m:take(2)) end,
  [0x75] = function(m) m:set_items(m:take_to_mark()) end,
  [0x71] = function(m) m:store(m:unsigned(1)) end,
  [0x72] = function(m) m:store(m:unsigned(4)) end,
  [0x94] = function(m) m:store(m.memo_size) end,
  [0x68] = function(m) m:recall(m:unsigned(1)) end,
  [0x6A] = function(m) m:recall(m:unsigned(4)) end,
  [0x63] = function(m) m:global(m:line(), m:line()) end,
  [0x93] = function(m) m:global(unpack(m:take(2))) end,
  [0x52] = Machine.call, -- REDUCE
  [0x62] = Machine.set_state, -- BUILD
}
local STOP = 0x2E

---Dictionaries, lists and tuples become tables, text and bytes become strings, and arrays become tensors.
---@param path string
---@return any
function pickle.load(path)
  local machine = setmetatable({
    path = path,
    bytes = files.read(check.path(path, "pickle.load: the file")),
    position = 0,
    start = 0,
    stack = {},
    marks = {},
    memo = {},
    memo_size = 0,
    array_bytes = 0,
    kinds = {},
  }, Machine)
  while true do
    machine.start = machine.position
    local opcode = machine:unsigned(1)
    if opcode == STOP then
      return machine:top()
    end
    local run = OPCODES[opcode] or machine:fail("unknown opcode 0x%02X", opcode)
    run(machine)
  end
end

return pickle
