-- Paths as lists and annotation files have them. Such a file may come from anyone, so a URL in it is fetched only if
-- the script allows that.

local C = require("stoker.internal.base.runtime")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local owned = require("stoker.internal.base.owned")
local paths = require("stoker.internal.base.paths")

local listed_paths = {}

---@type stoker.Rule
listed_paths.rule = { type = "boolean", default = false }

listed_paths.REFUSAL = "is a URL, which is fetched only with the option allow_urls = true"

local scratch = owned.take(C.stk_strings_new(), "stoker.lists")

---The text without surrounding quotes, with slashes, and under `root` unless it is absolute or a URL.
---@param text string
---@param root string?
---@return string
function listed_paths.usable(text, root)
  scratch.count = 0
  errors.checked(C.stk_cell_append_path(scratch, text, #text, root or ""), "lists.path")
  return ffi.string(scratch.text, C.stk_strings_length(scratch, 0))
end

---@param text string
---@return boolean
function listed_paths.is_url(text)
  return text:find(":", 1, true) ~= nil and paths.is_url(listed_paths.usable(text))
end

---Raises for a URL that is not allowed.
---@param text string
---@param allow_urls boolean?
---@param file string that lists it
---@param line integer?
function listed_paths.check(text, allow_urls, file, line)
  if not allow_urls and listed_paths.is_url(text) then
    errors.bad_data(file, ("%s%s %s"):format(line and ("line %d: "):format(line) or "", text, listed_paths.REFUSAL))
  end
end

return listed_paths
