-- What each of a pickle's opcodes does, in protocols 0 to 5.

local C = require("stoker.internal.base.runtime")
local Machine = require("stoker.internal.read.arrays.pickle.machine")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local escapes = require("stoker.internal.read.text.escapes")
local ffi = require("ffi")
local globals = require("stoker.internal.read.arrays.pickle.globals")
local pairs = require("stoker.internal.base.traversal").pairs

local opcodes = {}

local STOP = 0x2E
local TRUTHS = { ["00"] = false, ["01"] = true }
local double = ffi.new("double[1]")

---@param bytes string
---@return number
local function big_endian_double(bytes)
  ffi.copy(double, ffi.abi("le") and bytes:reverse() or bytes, 8)
  return C.stk_element_get(C.STK_FLOAT64, double)
end

---@param m stoker.internal.Unpickler
---@return number
local function float_line(m)
  local line = m:line()
  return tonumber(line) or m:fail("%s is not a number", check.show(line)) --[[@as any]]
end

---@param m stoker.internal.Unpickler
---@param line string
---@return integer
local function whole_number(m, line)
  local value = tonumber(line:match("^(%-?%d+)L?$")) or m:fail("%s is not a whole number", check.show(line))
  return math.abs(value --[[@as number]]) <= 2 ^ 64 and value or m:fail("an integer is too large") --[[@as any]]
end

---@param m stoker.internal.Unpickler
local function push_integer_or_truth(m)
  local line = m:line()
  m:push(TRUTHS[line] == nil and whole_number(m, line) or TRUTHS[line])
end

---@param m stoker.internal.Unpickler
local function push_quoted(m)
  local _, inside = m:line():match("^(['\"])(.*)%1$")
  m:push(escapes.bytes(inside or m:fail("a string lacks its quotes")))
end

---@param m stoker.internal.Unpickler
local function push_dictionary(m)
  local items = m:take_to_mark()
  m:push({}, "dictionary")
  m:set_items(items)
end

---@param m stoker.internal.Unpickler
local function pop(m)
  if m.marks[#m.marks] == #m.stack then
    m:take_to_mark()
  else
    m:take(1)
  end
end

---@param width integer of the length that comes first
---@return fun(m: stoker.internal.Unpickler)
local function counted_string(width)
  return function(m)
    m:push(m:read(m:unsigned(width)))
  end
end

-- stylua: ignore
---@type table<integer, fun(m: stoker.internal.Unpickler)>
local ACTIONS = {
  [0x80] = function(m) m:read(1) end, -- PROTO
  [0x95] = function(m) m:read(8) end, -- FRAME
  [0x28] = function(m) m.marks[#m.marks + 1] = #m.stack end, -- MARK
  [0x30] = pop,
  [0x31] = Machine.take_to_mark, -- POP_MARK

  [0x4E] = function(m) m:push(Machine.NONE) end,
  [0x88] = function(m) m:push(true) end,
  [0x89] = function(m) m:push(false) end,
  [0x49] = push_integer_or_truth, -- INT
  [0x4C] = function(m) m:push(whole_number(m, m:line())) end, -- LONG
  [0x4B] = function(m) m:push(m:unsigned(1)) end, -- BININT1
  [0x4D] = function(m) m:push(m:unsigned(2)) end, -- BININT2
  [0x4A] = function(m) m:push(m:signed(4)) end, -- BININT
  [0x8A] = function(m) m:push(m:signed(m:unsigned(1))) end, -- LONG1
  [0x46] = function(m) m:push(float_line(m)) end, -- FLOAT
  [0x47] = function(m) m:push(big_endian_double(m:read(8))) end, -- BINFLOAT

  [0x53] = push_quoted, -- STRING
  [0x56] = function(m) m:push(escapes.latin1(m:line())) end, -- UNICODE
  [0x55] = counted_string(1), [0x54] = counted_string(4), -- Python 2's strings
  [0x43] = counted_string(1), [0x42] = counted_string(4), [0x8E] = counted_string(8), -- bytes
  [0x8C] = counted_string(1), [0x58] = counted_string(4), [0x8D] = counted_string(8), -- text
  [0x96] = counted_string(8), -- BYTEARRAY8
  [0x97] = function(m) m:fail("an array was saved out of band, by buffer_callback, so it is not in this file") end,

  [0x7D] = function(m) m:push({}, "dictionary") end,
  [0x64] = push_dictionary,
  [0x73] = function(m) m:set_items(m:take(2)) end,
  [0x75] = function(m) m:set_items(m:take_to_mark()) end,
  [0x5D] = function(m) m:push({}, "list") end,
  [0x6C] = function(m) m:push(m:take_to_mark(), "list") end,
  [0x61] = function(m) m:append(m:take(1)) end,
  [0x65] = function(m) m:append(m:take_to_mark()) end,
  [0x8F] = function(m) m:push({}, "list") end, -- EMPTY_SET
  [0x90] = function(m) m:append(m:take_to_mark()) end, -- ADDITEMS
  [0x91] = function(m) m:push(m:take_to_mark(), "list") end, -- FROZENSET
  [0x29] = function(m) m:push({}, "tuple") end,
  [0x85] = function(m) m:push(m:take(1), "tuple") end,
  [0x86] = function(m) m:push(m:take(2), "tuple") end,
  [0x87] = function(m) m:push(m:take(3), "tuple") end,
  [0x74] = function(m) m:push(m:take_to_mark(), "tuple") end,

  [0x70] = function(m) m:store(whole_number(m, m:line())) end, -- PUT
  [0x71] = function(m) m:store(m:unsigned(1)) end,
  [0x72] = function(m) m:store(m:unsigned(4)) end,
  [0x94] = function(m) m:store(m.memo_size) end, -- MEMOIZE
  [0x67] = function(m) m:recall(whole_number(m, m:line())) end, -- GET
  [0x68] = function(m) m:recall(m:unsigned(1)) end,
  [0x6A] = function(m) m:recall(m:unsigned(4)) end,

  [0x63] = function(m) m:push(globals.find(m, m:line(), m:line())) end, -- GLOBAL
  [0x93] = function(m) m:push(globals.find(m, unpack(m:take(2)))) end, -- STACK_GLOBAL
  [0x52] = function(m) m:push(globals.call(m, unpack(m:take(2)))) end, -- REDUCE
  [0x62] = function(m) m:push(globals.set_state(m, unpack(m:take(2)))) end, -- BUILD
}

local OTHER_FILES = {
  ["^PK\3\4"] = "this is a zip archive, such as torch.save and numpy.savez write, not a pickle",
  ["^\147NUMPY"] = "this is a .npy file, which npy.load reads",
  ["^\128\2\138\10\108\252\156\70"] = "torch.save wrote this; save NumPy arrays with pickle.dump",
  ["^BZh"] = "this is compressed with bzip2; unpack it",
  ["^\2537zXZ"] = "this is compressed with xz; unpack it",
  ["^x[\1\94\156\218]"] = "this is compressed with zlib, as joblib does; save it with pickle.dump",
}

---The value of the first pickle in `bytes`.
---@param bytes string
---@param path string for errors
---@return any
function opcodes.run(bytes, path)
  for pattern, cause in pairs(OTHER_FILES) do
    if bytes:find(pattern) then
      errors.bad_data(path, cause)
    end
  end
  local machine = Machine.new(bytes, path)
  while true do
    machine.start = machine.position
    local opcode = machine:read(1):byte()
    if opcode == STOP then
      return machine:top()
    end
    local action = ACTIONS[opcode] or machine:fail("unknown opcode 0x%02X", opcode)
    action(machine)
  end
end

return opcodes
