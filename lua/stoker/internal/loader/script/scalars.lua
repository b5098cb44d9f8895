-- Writes nils, booleans, numbers and strings as bytes, and reads them back in the same process.
-- LuaJIT's string.buffer does this too, but Torch7's LuaJIT and Ubuntu 22.04's predate it.

local ffi = require("ffi")

local scalars = {}

-- A value begins with one of these, or else is that one byte: a whole number below them.
local NIL, FALSE, TRUE, NUMBER, STRING = 251, 252, 253, 254, 255
local FIRST_CAPACITY = 128

local Bytes = ffi.typeof("uint8_t[?]")
-- Of a number, or of a string, whose length it holds.
local Header = ffi.typeof("struct __attribute__((packed)) { uint8_t type; double number; } *")
local HEADER_BYTES = 9

---@type fun(ctype: ffi.ctype*|string, address: any): any
local cast = ffi.cast
local type = type

---@class stoker.internal.ScalarWriter
---@field data any
---@field size integer
---@field package _capacity integer
local Writer = {}
Writer.__index = Writer

---@return stoker.internal.ScalarWriter
function scalars.writer()
  return setmetatable({ data = Bytes(FIRST_CAPACITY), size = 0, _capacity = FIRST_CAPACITY }, Writer)
end

---@param self stoker.internal.ScalarWriter
---@param count integer
---@return any start of that many more bytes
local function extend(self, count)
  local size = self.size
  if size + count > self._capacity then
    local capacity = math.max(2 * self._capacity, size + count + FIRST_CAPACITY)
    local larger = Bytes(capacity)
    ffi.copy(larger, self.data, size)
    self.data, self._capacity = larger, capacity
  end
  self.size = size + count
  return self.data + size
end

---@param value boolean|number|string|nil
---@return stoker.internal.ScalarWriter
function Writer:put(value)
  if type(value) == "string" then
    local start = extend(self, HEADER_BYTES + #value)
    local header = cast(Header, start)
    header.type, header.number = STRING, #value
    ffi.copy(start + HEADER_BYTES, value, #value)
  elseif type(value) ~= "number" then
    extend(self, 1)[0] = value and TRUE or value == false and FALSE or NIL
  elseif value >= 1 and value < NIL and value % 1 == 0 then -- Not 0, which may have a sign.
    extend(self, 1)[0] = value
  else
    local header = cast(Header, extend(self, HEADER_BYTES))
    header.type, header.number = NUMBER, value
  end
  return self
end

---@class stoker.internal.ScalarReader
---@field package _data any
---@field package _at integer
local Reader = {}
Reader.__index = Reader

---@param data any what a writer wrote, which the caller keeps alive
---@return stoker.internal.ScalarReader
function scalars.reader(data)
  return setmetatable({ _data = cast("const uint8_t *", data), _at = 0 }, Reader)
end

---@return any
function Reader:take()
  local data, at = self._data, self._at
  local first = data[at]
  if first < NUMBER then
    self._at = at + 1
    if first ~= NIL then
      return first < NIL and first or first == TRUE
    end
    return nil
  end
  local number = cast(Header, data + at).number
  at = at + HEADER_BYTES
  if first == NUMBER then
    self._at = at
    return number
  end
  self._at = at + number
  return (ffi.string(data + at, number))
end

return scalars
