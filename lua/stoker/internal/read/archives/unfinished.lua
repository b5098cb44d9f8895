-- The notice that lies among shards while `stoker pack` moves them into a folder, and stays if it is killed then.
-- It lists them all, so that readers refuse a part and the next run can take that away.

local Manifests = require("stoker.internal.read.archives.manifests")
local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local paths = require("stoker.internal.base.paths")

local unfinished = {}

unfinished.NAME = "UNFINISHED_PACK.txt"

local HEADING = "stoker pack has not finished putting these files here. If it was killed, run it again.\n"

---@param path string
---@return integer? bytes nil if it cannot be opened
local function size_of(path)
  local file = io.open(path, "rb")
  if file then
    local size = file:seek("end")
    file:close()
    return size
  end
end

---@param folder string which holds the files
---@param names string[]
function unfinished.write(folder, names)
  local lines = { HEADING }
  for i, name in ipairs(names) do
    local path = files.join(folder, name)
    lines[i + 1] = ("%.0f %s\n"):format(size_of(path) or errors.bad_data(path, "it has gone"), name)
  end
  files.write(files.join(folder, unfinished.NAME), table.concat(lines))
end

---@param folder string
---@return table<string, integer>? sizes of the listed files, by name; nil without a notice
local function read(folder)
  local path = files.join(folder, unfinished.NAME)
  local file = io.open(path, "rb") -- The notice may go at any moment, so it is opened before it is looked for.
  if not (file or files.exists(path)) then
    return nil
  end
  local text, sizes = file and file:read("*a") or files.read(path), {}
  if file then
    file:close()
  end
  for size, name in text:gmatch("\n(%d+) ([^/\n]+)") do
    sizes[name] = tonumber(size)
  end
  return sizes
end

---Raises if any of the local archives belongs to an unfinished pack.
---@param archives string[]
function unfinished.refuse(archives)
  local listed = {}
  for _, path in ipairs(archives) do
    local folder = path:match("^.*/") or ""
    listed[folder] = listed[folder] or not paths.is_url(path) and read(folder) or {}
    if listed[folder][path:sub(#folder + 1)] then
      local cause = "stoker pack has not finished putting its shards here (see %s); if it was killed, run it again"
      errors.bad_data(path, cause:format(unfinished.NAME))
    end
  end
end

---Removes what an unfinished pack put in the folder, and then its notice. No run may be moving files there.
---@param folder string
function unfinished.undo(folder)
  local sizes = read(folder)
  if sizes then
    sizes[Manifests.NAME] = nil -- It describes earlier runs' shards too.
    for _, name in ipairs(files.list(folder)) do
      local path = files.join(folder, name)
      if sizes[name] and sizes[name] == size_of(path) then -- Otherwise someone has put their own file there.
        assert(os.remove(path))
      end
    end
    Manifests.prune(folder)
    assert(os.remove(files.join(folder, unfinished.NAME)))
  end
end

return unfinished
