-- Files and folders. A failure is bad data, and names the path.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local notices = require("stoker.internal.base.notices")
local owned = require("stoker.internal.base.owned")
local paths = require("stoker.internal.base.paths")

---@class stoker.files
local files = {}

---Joins paths with slashes. An absolute one discards those before it, and empty ones are passed over.
---A later one may have come from a file, and so cannot be a URL.
---@param folder string
---@param name string
---@param ... string
---@return string
function files.join(folder, name, ...)
  check.path(folder, "files.join: each part")
  check.path(name, "files.join: each part")
  if folder ~= "" and paths.is_url(name) then
    errors.raise("files.join: %s is a URL, and only the first part can be; files.resolve takes one", name)
  end
  local joined = paths.resolve(folder, name)
  return select("#", ...) > 0 and files.join(joined, ...) or joined
end

---As `files.join`, but a URL too discards what is before it. For names that the script trusts, such as its options.
---@param folder string
---@param name string
---@param ... string
---@return string
function files.resolve(folder, name, ...)
  local joined =
    paths.resolve(check.path(folder, "files.resolve: each part"), check.path(name, "files.resolve: each part"))
  return select("#", ...) > 0 and files.resolve(joined, ...) or joined
end

---The inverse of `files.join`.
---@param path string
---@return string folder with its slash and a URL's query, or ""
---@return string name
function files.split(path)
  return paths.split(check.path(path, "files.split: the path"))
end

---A path or a message without the user, password and query of any URL in it.
---@param text string
---@return string
function files.redact(text)
  return errors.redacted(check.type(text, "files.redact: the text", "string"))
end

---@param path any
---@param what string
---@return ffi.cdata* kind an stk_path_kind
local function examine(path, what)
  local kind = C.stk_path_examine(check.path(path, what .. ": the path"))
  if kind == C.STK_PATH_UNKNOWN then
    errors.raise_last(what)
  end
  return kind
end

---A link counts even if it leads nowhere, so that reading it reports the fault.
---@param path string
---@return boolean
function files.exists(path)
  return examine(path, "files.exists") ~= C.STK_PATH_MISSING
end

---@param path string
---@return boolean
function files.is_folder(path)
  return examine(path, "files.is_folder") == C.STK_PATH_FOLDER
end

---Whether folders there can be listed and told from missing files. Those of a web server cannot.
---@param path string
---@return boolean
function files.can_list(path)
  return paths.can_list(check.path(path, "files.can_list: the path"))
end

---The path of an optional file in the folder of another, or nil if it is not there.
---@param path string
---@param name string
---@return string?
function files.beside(path, name)
  local folder = paths.split(check.path(path, "files.beside: the path"))
  local other = files.join(folder, check.path(name, "files.beside: the name"))
  local kind = C.stk_path_examine(other)
  if kind ~= C.STK_PATH_UNKNOWN then
    return kind ~= C.STK_PATH_MISSING and other or nil
  elseif not (paths.is_url(other) and C.stk_url_was_withheld()) then
    errors.raise_last("files.beside")
  end
  notices.warn("%s: the server will not say whether this exists, so it is taken to be absent", other)
end

---The names in a folder, sorted bytewise, without those that begin with a dot.
---@param folder string
---@param only "files"|"folders"?
---@return string[]
function files.list(folder, only)
  check.path(folder, "files.list: the folder")
  local wants_folders = only ~= nil and check.choice(only, "files.list: the kind", { files = false, folders = true })
  local names = {}
  for _, entry in ipairs(owned.list(C.stk_folder_list(folder), "files.list")) do
    local kind, name = entry:byte(1), entry:sub(2)
    local is_folder = kind == C.STK_ENTRY_FOLDER
      or (kind == C.STK_ENTRY_LINK and only ~= nil and files.is_folder(files.join(folder, name)))
    if only == nil or is_folder == wants_folders then
      names[#names + 1] = name
    end
  end
  return names
end

---Makes a folder and its parents, unless it exists.
---@param path string
function files.make_folder(path)
  errors.checked(C.stk_folder_make(check.path(path, "files.make_folder: the path")), "files.make_folder")
end

---@param path string
---@return string
function files.read(path)
  return owned.string(C.stk_file_read(check.path(path, "files.read: the path")), "files.read")
end

---The uncompressed contents of a gzip file.
---@param path string
---@return string
function files.gunzip(path)
  return owned.string(C.stk_gunzip_file(check.path(path, "files.gunzip: the path")), "files.gunzip")
end

---Writes a file atomically: readers see the old contents or the new, never a part.
---@param path string
---@param bytes string
function files.write(path, bytes)
  check.path(path, "files.write: the path")
  check.type(bytes, "files.write: the contents", "string")
  errors.checked(C.stk_file_write(path, bytes, #bytes), "files.write")
end

return files
