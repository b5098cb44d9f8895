-- The Python names that a pickle may use. Nothing in a file is ever run: each name stands for a function here that
-- makes plain data, and any other name is refused.

local check = require("stoker.internal.base.check")
local escapes = require("stoker.internal.read.text.escapes")
local numpy = require("stoker.internal.read.arrays.pickle.numpy")

local globals = {}

---@alias stoker.internal.Maker fun(m: stoker.internal.Unpickler, arguments: any[]): any nil for wrong arguments

local LONGEST_PATH = 4096
local LATIN1_BYTES = {}
for code = 0x80, 0xFF do
  LATIN1_BYTES[escapes.utf8(code)] = string.char(code)
end

---Before protocol 3, bytes are saved as the Latin-1 text that has their values.
---@type stoker.internal.Maker
local function make_bytes(m, arguments)
  local text, encoding = arguments[1] or "", arguments[2]
  if type(text) ~= "string" then
    return nil
  elseif encoding == "latin1" or encoding == "latin-1" then
    local bytes = text:gsub("[\194\195].", LATIN1_BYTES)
    m:spend(#bytes)
    return bytes
  end
  return encoding == nil and text or nil
end

---@type stoker.internal.Maker
local function make_list(m, arguments)
  local kind = m.kinds[arguments[1]]
  if kind == "list" then
    return arguments[1]
  end
  return (#arguments == 0 or kind == "tuple" and #arguments[1] == 0) and m:label({}, "list") or nil
end

---The items come later, or as another dictionary, or from Python 2 as pairs. A default value is of no use in Lua.
---@type stoker.internal.Maker
local function make_dictionary(m, arguments)
  local kind, dictionary = m.kinds[arguments[1]], m:label({}, "dictionary")
  for _, pair in ipairs(kind == "list" and arguments[1] or {}) do
    if m.kinds[pair] ~= "list" or #pair ~= 2 then
      return nil
    end
    m:spend(1)
    m:set_item(dictionary, pair[1], pair[2])
  end
  return kind == "dictionary" and arguments[1] or dictionary
end

---@type stoker.internal.Maker
local function make_path(_, parts)
  local path = ""
  for _, part in ipairs(parts) do
    if type(part) ~= "string" or part == "" or #path + #part > LONGEST_PATH then
      return nil
    end
    part = part:gsub("\\", "/")
    path = (path == "" or part:sub(1, 1) == "/") and part or path .. (path:sub(-1) == "/" and "" or "/") .. part
  end
  return path == "" and "." or path
end

---For a class that is only ever named.
local function make_nothing() end

---@type table<string, stoker.internal.Maker>
local MAKERS = {
  ["_codecs.encode"] = make_bytes,
  ["builtins.bytes"] = make_bytes,
  ["builtins.bytearray"] = make_bytes,
  ["builtins.set"] = make_list,
  ["builtins.frozenset"] = make_list,
  ["builtins.dict"] = make_nothing,
  ["builtins.float"] = make_nothing,
  ["builtins.int"] = make_nothing,
  ["builtins.list"] = make_nothing,
  ["builtins.long"] = make_nothing,
  ["builtins.str"] = make_nothing,
  ["builtins.unicode"] = make_nothing,
  ["collections.Counter"] = make_dictionary,
  ["collections.OrderedDict"] = make_dictionary,
  ["collections.defaultdict"] = make_dictionary,
  ["collections.deque"] = make_list,
  ["pathlib.PosixPath"] = make_path,
  ["pathlib.PurePosixPath"] = make_path,
  ["pathlib.PureWindowsPath"] = make_path,
  ["pathlib.WindowsPath"] = make_path,
  ["numpy.dtype"] = numpy.make_dtype,
  ["numpy.matrix"] = make_nothing,
  ["numpy.memmap"] = make_nothing,
  ["numpy.ndarray"] = make_nothing,
  ["numpy._core._internal._convert_to_stringdtype_kwargs"] = numpy.make_string_dtype,
  ["numpy._core.multiarray._reconstruct"] = numpy.make_empty_array,
  ["numpy._core.multiarray.scalar"] = numpy.make_scalar,
  ["numpy._core.numeric._frombuffer"] = numpy.make_array,
}

-- What other versions of Python and NumPy call the same modules.
local MODULES = {
  ["__builtin__"] = "builtins",
  ["numpy.core.multiarray"] = "numpy._core.multiarray",
  ["numpy.core.numeric"] = "numpy._core.numeric",
  ["pathlib._local"] = "pathlib",
}

local ADVICE = {
  joblib = "save it with pickle.dump, not joblib",
  pandas = 'save a table with to_csv for lists.table, or pickle its to_dict("list")',
  torch = "save a tensor's numpy()",
}

---@param m stoker.internal.Unpickler
---@param module any
---@param name any
---@return table
function globals.find(m, module, name)
  local full_name = tostring(MODULES[module] or module) .. "." .. tostring(name)
  if not MAKERS[full_name] then
    local advice = ADVICE[full_name:match("^[^.]*")] or "only plain data and NumPy arrays are read"
    m:fail("the global %s is not allowed; %s", check.show(full_name), advice)
  end
  return m:label({ name = full_name }, "global")
end

---@param m stoker.internal.Unpickler
---@param callee any
---@param arguments any
---@return any
function globals.call(m, callee, arguments)
  local made
  if m.kinds[callee] == "global" and m.kinds[arguments] == "tuple" then
    made = MAKERS[callee.name](m, arguments)
  end
  if made == nil then
    m:fail("a call that makes neither plain data nor an array")
  end
  return made
end

---@param m stoker.internal.Unpickler
---@param object any
---@param state any
---@return any object as the state makes it
function globals.set_state(m, object, state)
  if m.kinds[object] == "dictionary" then -- An OrderedDict's attributes are not among its items.
    return object
  end
  local built = numpy.set_state(m, object, m.kinds[state] == "tuple" and state or {})
  if built == nil then
    m:fail("a state that describes neither an array nor a dtype")
  end
  return built
end

return globals
