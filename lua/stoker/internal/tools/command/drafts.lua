-- Writes files in a hidden folder, and then publishes all of them or none. Several runs may share an output folder.
--
-- A draft is a folder with a lock beside it, which its run holds. Whoever can take that lock may remove the draft,
-- since its run has ended.

local C = require("stoker.internal.base.runtime")
local Strings = require("stoker.internal.values.strings.class")
local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local finally = require("stoker.internal.base.finally")
local handles = require("stoker.internal.base.handles")
local leftovers = require("stoker.internal.tools.command.leftovers")
local new_strings = require("stoker.internal.values.strings")
local owned = require("stoker.internal.base.owned")
local tables = require("stoker.internal.base.tables")
local unfinished = require("stoker.internal.read.archives.unfinished")

local drafts = {}

local WHAT = "publishing"
local PREFIX, LOCK_ENDING = ".stoker-draft-", ".lock"
local OUTPUT_LOCK = ".stoker-publishing.lock"

---@class stoker.internal.Draft
---@field folder string where to write
---@field private _output string
---@field private _is_new boolean whether this run made the output folder
---@field private _id string
---@field private _beside string the path of a draft outside the output folder, less its id
---@field private _locks table<string, ffi.cdata*> by path
local Draft = {}
Draft.__index = Draft

---@param path string
---@return ffi.cdata* lock not yet held
function Draft:_lock(path)
  self._locks[path] = owned.take(C.stk_lock_new(path), WHAT)
  return self._locks[path]
end

---@param path string
function Draft:_unlock(path)
  local lock = self._locks[path]
  self._locks[path] = nil
  owned.release(lock)
end

---@param folder string
local function remove_folder(folder)
  for _, name in ipairs((leftovers.list(folder))) do
    os.remove(files.join(folder, name))
  end
  os.remove(folder)
end

---Removes the drafts that no run holds.
---@param start string their path, less the id
function Draft:_sweep(start)
  local parent, prefix = start:match("^(.*/)(.*)$")
  local names, is_folder = leftovers.list(parent)
  for _, name in ipairs(names) do
    local id = name:sub(1, #prefix) == prefix and name:sub(#prefix + 1):gsub("%.lock$", ""):match("^%d+$")
    if id then
      local lock = start .. id .. LOCK_ENDING
      if C.stk_lock_try(self:_lock(lock)) and is_folder[prefix .. id] then
        remove_folder(start .. id)
      end
      self:_unlock(lock)
    end
  end
end

---Calls `action` while no other run is publishing, and after undoing any that was cut short.
---@param action function?
function Draft:_alone(action)
  local lock = files.join(self._output, OUTPUT_LOCK)
  errors.checked(C.stk_lock_take(self:_lock(lock)), WHAT)
  unfinished.undo(self._output)
  if action then
    action()
  end
  self:_unlock(lock)
end

---Clears what runs that failed or were killed have left.
function Draft:_clear_up()
  self:_sweep(files.join(self._output, PREFIX))
  self:_sweep(self._beside)
  self:_alone()
end

---Renames the draft to the output folder, if that is empty. No reader at all can see a part of that.
---@return boolean done
function Draft:_replace_output()
  local outside = self._beside .. self._id
  if not (C.stk_lock_try(self:_lock(outside .. LOCK_ENDING)) and os.rename(self.folder, outside)) then
    return false
  end
  self:_unlock(self.folder .. LOCK_ENDING)
  self.folder = outside
  return os.rename(outside, self._output) ~= nil
end

---@param choose fun(): string[] gives the names of the files to publish, or raises if the output has no place for them
function Draft:publish(choose)
  for _, name in ipairs(choose()) do
    if not files.exists(files.join(self.folder, name)) then
      errors.bad_data(files.join(self.folder, name), "something has removed it")
    end
  end
  -- A folder that was there already may have a mode, an owner or a mount that replacing it would lose.
  if not (self._is_new and self:_replace_output()) then
    self:_alone(function()
      local names = choose()
      local list = new_strings(names)
      unfinished.write(self.folder, names)
      errors.checked(C.stk_files_publish(self.folder, self._output, unfinished.NAME, Strings.unwrap(list, WHAT)), WHAT)
      handles.hold(list)
    end)
  end
end

---@param body fun(draft: stoker.internal.Draft)
function Draft:_use(body)
  self:_clear_up()
  errors.checked(C.stk_lock_take(self:_lock(self.folder .. LOCK_ENDING)), WHAT)
  files.make_folder(self.folder)
  body(self)
  self:_close()
end

function Draft:_close()
  if self._locks[self.folder .. LOCK_ENDING] then -- Without locks in the file system, no sweep would remove it.
    remove_folder(self.folder)
  end
  for _, path in ipairs(tables.sorted_keys(self._locks)) do
    self:_unlock(path)
  end
end

---Calls `body` with an empty draft, of which nothing is left afterwards but what it published.
---@param output string a folder, which is made if it is missing
---@param body fun(draft: stoker.internal.Draft)
function drafts.write(output, body)
  local is_new = not files.exists(output)
  files.make_folder(output)
  local parent, name = owned.string(C.stk_path_resolve(output), WHAT):match("^(.*/)(.*)$")
  local id = tostring(C.stk_now()):match("%d+")
  local draft = setmetatable({
    folder = files.join(output, PREFIX .. id),
    _output = output,
    _is_new = is_new,
    _id = id,
    _beside = parent .. "." .. name .. PREFIX,
    _locks = {},
  }, Draft)
  finally(function(succeeded)
    if not succeeded then
      draft:_close()
      pcall(draft._clear_up, draft) -- The first error is the one to report.
    end
  end, draft._use, draft, body)
end

return drafts
