-- Finding what earlier runs of a command left in a folder, hidden or not.

local C = require("stoker.internal.base.runtime")
local files = require("stoker.internal.read.files")
local owned = require("stoker.internal.base.owned")

local leftovers = {}

---Every name in a folder. A folder that is gone or cannot be listed has none.
---@param folder string
---@return string[] names
---@return table<string, boolean> is_folder by name; false for a link to one
function leftovers.list(folder)
  local entries, names, is_folder = C.stk_folder_list_all(folder), {}, {}
  for i, entry in ipairs(entries ~= nil and owned.list(entries, "listing a folder") or {}) do
    names[i] = entry:sub(2)
    is_folder[names[i]] = entry:byte(1) == C.STK_ENTRY_FOLDER
  end
  return names, is_folder
end

---Whether this is the hidden file of a `files.write` whose process has ended. See runtime/storage/output.c.
---@param name string
---@return boolean
function leftovers.is_abandoned_write(name)
  local process = name:match("^%.stoker%-(%d+)%-%x+$")
  return process ~= nil and not files.exists("/proc/" .. process)
end

return leftovers
