-- Finds the recorded releases, and reads and writes their files.

local files = require("spec.support.files")

local releases = {}

releases.FOLDER = "spec/releases"

---The names of the Lua files in a folder, without the extension. The folder may be absent.
function releases.scripts(folder)
  local names = {}
  for name in files.shell("LC_ALL=C ls " .. files.quote(folder)):gmatch("([%w_]+)%.lua\n") do
    names[#names + 1] = name
  end
  return names
end

function releases.sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys, function(a, b)
    return type(a) == type(b) and a < b or type(a) < type(b)
  end)
  return keys
end

local Release = {}
Release.__index = Release

function releases.named(version)
  return setmetatable({ version = version, folder = releases.FOLDER .. "/" .. version }, Release)
end

---Oldest first.
function releases.all()
  local all = {}
  for version in files.shell_in(releases.FOLDER, "ls -dv [0-9]*"):gmatch("[^\n]+") do
    all[#all + 1] = releases.named(version)
  end
  assert(#all > 0, "no release is recorded")
  return all
end

function Release:has(name)
  local file = io.open(self.folder .. "/" .. name)
  return file and file:close()
end

---Runs one of the release's programs, which gets the release's folder as `...`.
function Release:run(name)
  return assert(loadfile(self.folder .. "/" .. name))(self.folder)
end

---@param name string under `recorded/`; a name that ends in .gz is compressed
function Release:read(name)
  local path = self.folder .. "/recorded/" .. name
  local text = name:find("%.gz$") and files.shell_in(".", "gzip -dc " .. files.quote(path)) or files.read(path)
  return assert(loadstring(text, "@" .. path))()
end

local function source(value, indent)
  if type(value) == "string" then
    return ("%q"):format(value)
  elseif type(value) == "number" then
    local short = ("%.14g"):format(value)
    return tonumber(short) == value and short or ("%.17g"):format(value)
  elseif type(value) ~= "table" then
    return tostring(value)
  end
  local items, inner = {}, indent .. "  "
  for i, key in ipairs(releases.sorted_keys(value)) do
    local label = key == i and "" or ("[%s] = "):format(source(key))
    items[i] = inner .. label .. source(value[key], inner) .. ",\n"
  end
  return "{\n" .. table.concat(items) .. indent .. "}"
end

---A program that returns this plain data.
function releases.as_lua(value)
  return "return " .. source(value, "") .. "\n"
end

---Writes plain data as Lua, for `read`.
function Release:write(name, value)
  local path = self.folder .. "/recorded/" .. name
  local plain = files.write(path:gsub("%.gz$", ""), releases.as_lua(value))
  if plain ~= path then
    files.shell_in(".", "gzip -9nf " .. files.quote(plain))
  end
end

return releases
