-- Finds the library's public names by loading it.

local tables = require("stoker.internal.base.tables")
local files = require("spec.support.files")
local stoker = require("stoker")

local public_names = {}

---The names of the Lua files in a folder, without the extension.
function public_names.scripts(folder)
  local names = {}
  for _, file in ipairs(stoker.files.list(folder, "files")) do
    names[#names + 1] = file ~= "init.lua" and file:match("^(.*)%.lua$") or nil
  end
  return names
end

---Nothing, for a module that is one function.
function public_names.keys(module)
  local names = {}
  for _, key in ipairs(type(module) == "table" and tables.sorted_keys(module) or {}) do
    names[#names + 1] = not key:find("^_") and key or nil
  end
  return names
end

local function library_source()
  local texts = {}
  for i, path in ipairs(stoker.folders.scan("lua/stoker", { extensions = { "lua" } })) do
    texts[i] = files.read(path)
  end
  return table.concat(texts, "\n")
end

local words

---An FFI handle's methods cannot be listed, so this tries every word of the library's source.
function public_names.methods(value)
  if not words then
    words = {}
    for word in library_source():gmatch("%f[%w_]%a[%w_]*") do
      words[word] = true
    end
  end
  local names = {}
  for _, word in ipairs(tables.sorted_keys(words)) do
    local found, method = pcall(function()
      return value[word]
    end)
    names[#names + 1] = found and type(method) == "function" and word or nil
  end
  return names
end

---The annotated public classes that have a table of methods.
function public_names.classes()
  local source, classes = library_source(), {}
  for class, rest in source:gmatch("\n%-%-%-@class stoker%.(%u%w*)[^\n]*()") do
    while source:find("^\n%-%-%-", rest) do
      rest = source:find("\n", rest + 1, true)
    end
    classes[class] = source:find("^\nlocal %u", rest) and true or classes[class]
  end
  return tables.sorted_keys(classes)
end

return public_names
