-- Tells the files that an earlier `stoker dump` wrote from any others, and removes them.

local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local json = require("stoker.internal.read.json")
local leftovers = require("stoker.internal.tools.command.leftovers")

local earlier_dump = {}

local LISTS = { files = { name = "string" }, earlier_files = { name = "string" } }

---@param path string of an info.json
---@return table<string, boolean> names
local function listed_in(path)
  local lists, names = json.tables(path, LISTS, { optional = { "earlier_files" } }), {}
  for _, list in ipairs({ lists.files.name, lists.earlier_files.name }) do
    for i = 1, #list do
      names[list[i]] = true
    end
  end
  return names
end

---Release 0.1.0 listed no files, but its info.json has the kinds of most fields.
---@param path string
---@param info string
---@param expected table<string, any> the names that this run writes
---@return boolean
local function is_from_first_release(path, info, expected)
  local name = path:match("[^/]*$")
  local stem = name:match("^(.*)%.npy$") or name:match("^(.*)%.list%.json$")
  local function has_kind(field)
    return info:find('"' .. field .. '": {', 1, true)
  end
  if stem and not (expected[name] or has_kind(stem) or has_kind((stem:gsub("%.%d+$", "")))) then
    errors.bad_data(path, "it may be from an earlier dump; remove it, or choose another folder")
  end
  return stem ~= nil
end

---The files of fields that a dump left in a batch's folder.
---@param folder string
---@param expected table<string, any> the names that this run writes
---@return string[]? names nil if it is no dump's folder
function earlier_dump.files(folder, expected)
  local path = files.join(folder, "info.json")
  local info = files.exists(path) and files.read(path) or ""
  if not (info:find('"indices": [', 1, true) and info:find('"kinds": ', 1, true)) then
    return nil
  end
  local listed, names = info:find('"files": %[[{%]]') and listed_in(path), {}
  for _, name in ipairs((leftovers.list(folder))) do
    if listed and listed[name] or not listed and is_from_first_release(files.join(folder, name), info, expected) then
      names[#names + 1] = name
    end
  end
  return names
end

---Removes every earlier batch, or nothing if there is doubt about a file. Other files stay, with their folders.
---@param output string
---@param expected table<string, any> the names that this run writes
function earlier_dump.remove(output, expected)
  local batches = {}
  for _, name in ipairs((leftovers.list(output))) do
    if name:find("^%d%d%d%d%d%d+$") then
      local folder = files.join(output, name)
      batches[#batches + 1] = { folder = folder, names = earlier_dump.files(folder, expected) }
    end
  end
  for _, batch in ipairs(batches) do
    local names = batch.names or {}
    for _, name in ipairs((leftovers.list(batch.folder))) do
      names[#names + 1] = leftovers.is_abandoned_write(name) and name or nil
    end
    names[#names + 1] = batch.names and "info.json" -- Last, so that a killed run leaves no file unlisted.
    for _, name in ipairs(names) do
      assert(os.remove(files.join(batch.folder, name)))
    end
    os.remove(batch.folder .. "/") -- Which only an empty folder allows.
  end
end

return earlier_dump
