-- Where the index cache is kept.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local paths = require("stoker.internal.base.paths")

local index_cache = {}

---@type stoker.Rule
index_cache.rule = { type = "path|boolean", help = "the folder for the index cache, or false for none" }

---@param name string
---@return string?
local function variable(name)
  local value = os.getenv(name)
  return value ~= "" and value or nil
end

---The cache's folder, or nil if there is to be none.
---@param option string|boolean? the `index_cache` option
---@return string?
function index_cache.folder(option)
  if option == "" or (type(option) == "string" and paths.is_url(option)) then
    check.fail(option, "index_cache", "a local folder or false")
  end
  local chosen = type(option) == "string" and option or variable("STOKER_INDEX_CACHE")
  if option == false or chosen == "off" then
    return nil
  end
  if C.stk_index_cache_budget() < 0 then
    check.fail(variable("STOKER_INDEX_CACHE_BYTES"), "STOKER_INDEX_CACHE_BYTES", "a number of bytes, such as 4e9")
  end
  local caches = variable("XDG_CACHE_HOME") or (variable("HOME") and variable("HOME") .. "/.cache")
  return chosen or (caches and caches .. "/stoker")
end

return index_cache
