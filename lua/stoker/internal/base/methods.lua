-- Clear errors for methods that are misspelt, or called with a dot in place of a colon.

local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local pairs = require("stoker.internal.base.traversal").pairs
local schema = require("stoker.internal.base.schema")
local tables = require("stoker.internal.base.tables")
local util = require("jit.util")

local methods = {}

---The four bytes of an instruction.
---@param caller function
---@param at integer
---@return { opcode: integer, target: integer, operand: integer, object: integer }
local function instruction(caller, at)
  local word = util.funcbc(caller, at) % 2 ^ 32
  local function byte(place)
    return math.floor(word / 256 ^ place) % 256
  end
  return { opcode = byte(0), target = byte(1), operand = byte(2), object = byte(3) }
end

-- A method call copies its receiver, and then reads a field of it into a register just below the copy.
local function example(value)
  value:method()
end
local COPY, READ = instruction(example, 1), instruction(example, 2)

---Whether a line calls the method `name`, and does not ask for it as in `if value.name then`.
---`__index` is told nothing of this, and a script may well ask, so the answer comes from the bytecode.
---@param caller function
---@param line integer
---@param name string
---@return boolean
local function calls(caller, line, name)
  local called = false
  for at = 1, util.funcinfo(caller).bytecodes - 1 do
    local read = util.funcinfo(caller, at).currentline == line and instruction(caller, at)
    if read and read.opcode == READ.opcode and util.funck(caller, -read.operand - 1) == name then
      local copy = instruction(caller, at - 1)
      called = copy.opcode == COPY.opcode
        and copy.operand == read.object
        and copy.target - read.target == COPY.target - READ.target
      if not called then
        break
      end
    end
  end
  return called
end

-- The functions that are known only to ask, by line and name.
local askers = setmetatable({}, { __mode = "v" })

---@param frame debuginfo
---@param name string
---@return boolean
local function is_called(frame, name)
  local question = ("%p %d %s"):format(frame.func, frame.currentline, name)
  if not askers[question] and calls(frame.func, frame.currentline, name) then
    return true
  end
  askers[question] = frame.func
  return false
end

---Makes the call of a method that `class` lacks an error that suggests the nearest.
---@param class table
---@param noun string with its article
---@param optional table<string, boolean>? fields that are often absent, and so must be quick to ask for
function methods.explain_missing(class, noun, optional)
  setmetatable(class, {
    __index = function(_, name)
      if type(name) ~= "string" or name:sub(1, 1) == "_" or optional and optional[name] then
        return nil
      end
      local frame = debug.getinfo(2, "lfn")
      -- A class that also has numbered items looks names up in an `__index` function of its own.
      if frame and frame.name == "__index" then
        frame = debug.getinfo(3, "lf")
      end
      if frame and frame.currentline > 0 and is_called(frame, name) then
        local names = {}
        for _, known in ipairs(tables.sorted_keys(class)) do
          names[#names + 1] = known:match("^%a.*")
        end
        errors.raise("%s has no method '%s'; %s", noun, name, schema.advice(name, names, "'"))
      end
    end,
  })
end

---Does that, and makes each public method that a class has so far refuse any other receiver.
---@param class table the metatable of its values
---@param noun string with its article
---@param optional table<string, boolean>?
function methods.guard(class, noun, optional)
  for name, method in pairs(class) do
    if type(method) == "function" and name:sub(1, 1) ~= "_" then
      class[name] = function(self, ...)
        if not rawequal(getmetatable(self), class) then
          errors.raise("%s: expected %s, got %s; call it with a colon", name, noun, check.show(self))
        end
        return method(self, ...)
      end
    end
  end
  methods.explain_missing(class, noun, optional)
end

---Makes `module(...)` short for `module.from(...)`.
---@param module any
---@return any
function methods.callable(module)
  return setmetatable(module, {
    __call = function(_, ...)
      return module.from(...)
    end,
  })
end

return methods
