-- Records the checkout as the release that stoker.version names. `make record-release` runs it.

local files = require("spec.support.files")
local interface = require("spec.releases.support.interface")
local releases = require("spec.releases.support.releases")
local snapshot = require("spec.releases.support.snapshot")
local stoker = require("stoker")

local python = assert(arg[1], "usage: record.lua PYTHON, which can import the stoker package")
local release = releases.named(stoker.version)
assert(not release:has("recorded"), release.folder .. " is recorded already, and a record never changes")
stoker.files.make_folder(release.folder)

local function each(names, find)
  local found = {}
  for _, name in ipairs(names) do
    found[name] = find(name)
  end
  return found
end

---Old kinds of value gain methods too.
local function methods()
  local found = {}
  for _, any in ipairs(releases.all()) do
    for kind, make in pairs(any:has("values.lua") and any:run("values.lua") or {}) do
      found[kind] = interface.methods(make())
    end
  end
  return found
end

---Only a case freezes what a name does. Each loader setting is a flag, so this covers those too.
local function require_cases(accepts, flags)
  local text = files.shell_in(releases.FOLDER, "cat */cases/*.lua */scripts/*.lua")
  local names = releases.sorted_keys(accepts)
  for _, group in ipairs({ { stoker.transforms, stoker.video, stoker.geometry }, accepts, flags }) do
    for _, members in pairs(group) do
      local more = releases.sorted_keys(members)
      table.move(more, 1, #more, #names + 1, names)
    end
  end
  for _, name in ipairs(names) do
    assert(text:find("%f[%w_-]" .. name:gsub("%-", "%%-") .. "%f[^%w_-]"), "no case uses " .. name)
  end
end

local accepts = each(releases.scripts("datasets"), interface.accepts)
local flags = each(interface.commands(), interface.flags)
require_cases(accepts, flags)

files.write(release.folder .. "/stoker.h", files.read("include/stoker.h"))
for _, program in ipairs({ "draw_inputs.lua", "store.lua" }) do
  if release:has(program) then
    release:run(program)
  end
end

-- Nothing is written to recorded/ until all has run, so a failure can be mended and tried again.
local record = {
  ["names.txt"] = { modules = interface.modules(), callable = interface.callable_modules(), methods = methods() },
  ["accepts.txt"] = accepts,
  ["flags.txt"] = flags,
  ["symbols.txt"] = interface.symbols(),
}
for _, group in ipairs(releases.scripts(release.folder .. "/cases")) do
  local cases = release:run("cases/" .. group .. ".lua")
  record["cases/" .. group .. ".gz"] = each(releases.sorted_keys(cases), function(name)
    local ran, result = xpcall(cases[name], debug.traceback)
    assert(ran and result ~= nil, ("%s: %s: %s"):format(group, name, result or "it returned nothing"))
    return snapshot.take(result)
  end)
end
local printed = { ["python.json"] = files.shell_in(".", python .. " python/tests/public_names.py") }
if release:has("client.py") then
  local path = files.temporary_folder() .. "/client.json"
  files.shell_in(".", ("%s %s/client.py %s"):format(python, release.folder, files.quote(path)))
  printed["client.json"] = files.read(path)
end

for name, value in pairs(record) do
  release:write(name, value)
end
for name, text in pairs(printed) do
  files.write(release.folder .. "/recorded/" .. name, text)
end
files.remove_temporary_folders()
print("Recorded " .. release.folder)
