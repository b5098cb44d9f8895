-- Paths and URLs as text. An s3:// name is spelt as a path is. An http(s):// name may end in a query, and escapes
-- the characters of a file's name that would mean something else there.

local C = require("stoker.internal.base.runtime")
local ffi = require("ffi")

local paths = {}

local SLASH = ("/"):byte()

---@param path string
---@return boolean
function paths.is_url(path)
  return C.stk_is_url(path)
end

---Whether it is an http:// or https:// URL.
---@param path string
---@return boolean
function paths.is_web(path)
  return C.stk_is_web_url(path)
end

---Whether a folder's names can be had. On a web server, only those inside a zip archive can.
---@param path string
---@return boolean
function paths.can_list(path)
  return not paths.is_web(path) or (paths.detach_query(path):lower() .. "/"):find(".zip/", 1, true) ~= nil
end

---A path with the home folder in place of a leading "~/". A shell does that only at the start of a word.
---@param path string
---@return string
function paths.expand_home(path)
  local home = path:sub(1, 2) == "~/" and os.getenv("HOME")
  return home and home .. path:sub(2) or path
end

---Parts a path from its query, so that patterns can be applied to its end.
---@param path string
---@return string head
---@return string query with its "?", or ""
function paths.detach_query(path)
  local start = paths.is_web(path) and path:find("[?#]")
  if start then
    return path:sub(1, start - 1), path:sub(start)
  end
  return path, ""
end

---@param character string
---@return string
local function escape(character)
  return ("%%%02X"):format(character:byte())
end

---@param digits string
---@return string?
local function unescape(digits)
  return digits ~= "00" and string.char(tonumber(digits, 16)) or nil
end

---Adds literal text to the end of a path's last name.
---@param path string
---@param text string
---@return string
function paths.extend(path, text)
  if not paths.is_web(path) then
    return path .. text
  end
  local head, query = paths.detach_query(path)
  return head .. text:gsub("[%%?#+]", escape) .. query
end

---The path without its query, and with the names in it as they would be on a disk.
---@param path string
---@return string
function paths.literal(path)
  return paths.is_web(path) and paths.detach_query(path):gsub("%%(%x%x)", unescape) or path
end

---`name` under `folder`, unless it is absolute or a URL.
---@param folder string
---@param name string
---@return string
function paths.resolve(folder, name)
  if folder == "" or name:byte(1) == SLASH or paths.is_url(name) then
    return name
  end
  local needs_slash = name ~= "" and paths.detach_query(folder):byte(-1) ~= SLASH
  return paths.extend(folder, needs_slash and "/" .. name or name)
end

---The inverse of `resolve`.
---@param path string
---@return string folder with its slash and any query, or ""
---@return string name
function paths.split(path)
  local head, query = paths.detach_query(path)
  local folder = head:match("^.*/") or ""
  if paths.is_url(path) and not paths.is_url(folder:sub(1, -2)) then
    return head .. "/" .. query, "" -- It has only a host.
  end
  local name = head:sub(#folder + 1)
  return folder .. query, paths.is_web(path) and name:gsub("%%(%x%x)", unescape) or name
end

---What follows the last dot of a path's last name, in lower case.
---@param path string
---@return string?
function paths.extension(path)
  local extension = paths.detach_query(path):match("%.([^./]*)$")
  return extension and extension:lower()
end

---The same path however access to it is renewed: without a URL's user, password, signature and expiry.
---@param path string
---@return string
function paths.unsigned(path)
  if not paths.is_web(path) then
    return path
  end
  local copy = ffi.new("char[?]", #path + 1, path)
  C.stk_url_unsign(copy)
  return ffi.string(copy)
end

return paths
