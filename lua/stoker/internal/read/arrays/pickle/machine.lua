-- The state of a pickle that is being read: its bytes, its stack and its memo.

local errors = require("stoker.internal.base.errors")
local packed = require("stoker.internal.read.arrays.packed")

---@class stoker.internal.Unpickler
---@field path string
---@field bytes string
---@field position integer bytes read so far
---@field start integer where the current opcode is
---@field stack any[]
---@field marks integer[] heights of the stack
---@field memo table<integer, any>
---@field memo_size integer
---@field spent integer
---@field kinds table<any, string> what each table that we made stands for
---@field line_ending string? as the first line has it
local Machine = {}
Machine.__index = Machine

Machine.NONE = setmetatable({}, {
  __tostring = function()
    return "None"
  end,
})

---@param bytes string
---@param path string
---@return stoker.internal.Unpickler
function Machine.new(bytes, path)
  return setmetatable({
    path = path,
    bytes = bytes,
    position = 0,
    start = 0,
    stack = {},
    marks = {},
    memo = {},
    memo_size = 0,
    spent = 0,
    kinds = {},
  }, Machine)
end

---@param format string
---@param ... any
function Machine:fail(format, ...)
  errors.bad_data(self.path, ("pickle, at byte %d: %s"):format(self.start, format:format(...)))
end

---Counts bytes or items that are copied. A small file could otherwise recall one large value any number of times.
---@param count integer
function Machine:spend(count)
  self.spent = self.spent + count
  if self.spent > 2 * #self.bytes then
    self:fail("the arrays are larger than the file")
  end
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
  local bytes, value = self:read(width), 0
  if width > 8 and bytes:sub(9) ~= "\0" then -- From 2^63 on, a ninth byte holds the sign.
    self:fail("an integer is too large")
  end
  for i = width, 1, -1 do
    value = value * 256 + bytes:byte(i) - (i == width and bytes:byte(i) >= 128 and 256 or 0)
  end
  return value
end

---On Windows, Python 2 wrote protocol 0 with CRLF unless the file was opened as binary.
---@return string
function Machine:line()
  local newline = self.bytes:find("\n", self.position + 1, true) or #self.bytes + 1
  local line = self:read(newline - self.position)
  self.line_ending = self.line_ending or line:sub(-2) == "\r\n" and "\r\n" or "\n"
  return line:sub(1, -1 - #self.line_ending)
end

---@generic T: table
---@param value T
---@param kind string what it stands for
---@return T
function Machine:label(value, kind)
  self.kinds[value] = kind
  return value
end

---@param value any
---@param kind string?
function Machine:push(value, kind)
  self.stack[#self.stack + 1] = kind and self:label(value, kind) or value
end

---@param count integer
function Machine:need(count)
  if #self.stack - count < (self.marks[#self.marks] or 0) then
    self:fail("too few values on the stack")
  end
end

---Removes the top `count` values, and returns them, lowest first.
---@param count integer
---@return any[]
function Machine:take(count)
  self:need(count)
  local below, values = #self.stack - count, {}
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
  self:need(1)
  local value = self.stack[#self.stack]
  if kind and self.kinds[value] ~= kind then
    self:fail("expected a %s on the stack", kind)
  end
  return value
end

---@param values any[]
function Machine:append(values)
  local list = self:top("list")
  for _, value in ipairs(values) do
    list[#list + 1] = value
  end
end

---@param dictionary table
---@param key any
---@param value any
function Machine:set_item(dictionary, key, value)
  if value == nil or key ~= key then
    self:fail("a dictionary item is malformed")
  elseif type(key) == "number" and math.abs(key) >= 2 ^ 53 and dictionary[key] ~= nil then
    self:fail("two keys are so large that Lua rounds both to %.0f; save them as text", key)
  end
  dictionary[key] = value
end

---@param values any[] keys and values in turn
function Machine:set_items(values)
  local dictionary = self:top("dictionary")
  for i = 1, #values, 2 do
    self:set_item(dictionary, values[i], values[i + 1])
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
  elseif self.kinds[value] == "array" and value.built ~= nil then -- It was stored before it had contents.
    value = value.built
  end
  self:push(value)
end

return Machine
