-- Finds today's public names, dataset options, flags and C symbols, by the means that a user has.

local c_program = require("spec.releases.support.c_program")
local files = require("spec.support.files")
local releases = require("spec.releases.support.releases")
local stoker = require("stoker")

local interface = {}

local function public_types(module)
  local types = {}
  for name, value in pairs(type(module) == "table" and module or {}) do
    types[name] = not name:find("^_") and type(value) or nil
  end
  return types
end

---For each module, the type of each of its names.
function interface.modules()
  local modules = {}
  for _, name in ipairs(releases.scripts("lua/stoker")) do
    if name ~= "init" then
      modules["stoker." .. name] = public_types(stoker[name])
    end
  end
  modules.stoker = public_types(stoker)
  return modules
end

---The modules that are called, as `stoker.boxes(...)` is.
function interface.callable_modules()
  local names = {}
  for _, name in ipairs(releases.scripts("lua/stoker")) do
    names[#names + 1] = name ~= "init" and interface.is_callable(stoker[name]) and "stoker." .. name or nil
  end
  return names
end

function interface.is_callable(value)
  local metatable = getmetatable(value)
  return type(value) == "function" or type(metatable) == "table" and metatable.__call ~= nil
end

---Looking up an unknown method may raise.
function interface.has_method(value, name)
  local found, method = pcall(function()
    return value[name]
  end)
  return found and interface.is_callable(method)
end

---Methods cannot be listed, so this tries every word of the library's source.
function interface.methods(value)
  local methods = {}
  for word in files.shell_in("lua", "grep -rhoE '\\b[a-z][a-z0-9_]*' . | LC_ALL=C sort -u"):gmatch("%S+") do
    methods[#methods + 1] = interface.has_method(value, word) and word or nil
  end
  return methods
end

---The rules of a bundled dataset's options, without their help.
function interface.accepts(dataset)
  local rules = {}
  for name, rule in pairs(dofile("datasets/" .. dataset .. ".lua").accepts) do
    rules[name] = {}
    for _, key in ipairs({ "type", "one_of", "min", "max", "default", "required" }) do
      rules[name][key] = rule[key]
    end
  end
  return rules
end

function interface.commands()
  local commands = {}
  for command in files.shell_in(".", "bin/stoker --help"):match("\n\n(  .-\n)\n"):gmatch("  (%l+)[^\n]*\n") do
    commands[#commands + 1] = command
  end
  return commands
end

---The flags that a command's help lists, each with the text of its default or else false.
function interface.flags(command)
  local flags, help = {}, files.shell_in(".", "bin/stoker " .. command .. " --help"):gsub("%[no%-%]", "")
  for flag, text in help:gsub("\n    +", " "):gmatch("\n  (%-%-[%l-]+)([^\n]*)") do
    flags[flag] = text:match("%(default: (.-)%)") or false
  end
  return flags
end

function interface.symbols()
  local symbols = {}
  for name in files.shell_in(".", "LC_ALL=C nm -D --defined-only " .. c_program.LIBRARY):gmatch(" T ([%w_]+)") do
    symbols[#symbols + 1] = name
  end
  return symbols
end

return interface
