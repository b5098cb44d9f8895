-- Lets `tar.locate` serve the loader's reading ahead, which asks about a batch of samples in one go.
--
-- A remote manifest is fetched a page at a time, and a batch may need a page for each sample. So a first pass only
-- notes what is missing, and that is fetched with many requests at once.

local C = require("stoker.internal.base.runtime")
local Keys = require("stoker.internal.read.archives.keys")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local finally = require("stoker.internal.base.finally")
local pairs = require("stoker.internal.base.traversal").pairs

local hinting = {}

local is_active = false

---@type table<any, integer[]>? during a first pass: the missing samples of each set, from 0
local missing

---Whether locations are wanted as hints, which should cover all that a read will touch.
---@return boolean
function hinting.is_active()
  return is_active
end

---Whether the sample's location has to wait for the second pass.
---@param keys any a set of archives
---@param sample integer from 0
---@return boolean
function hinting.defers(keys, sample)
  if not missing or C.stk_shards_is_at_hand(Keys.unwrap(keys, "tar.locate"), sample) then
    return false
  end
  missing[keys] = missing[keys] or {}
  table.insert(missing[keys], sample)
  return true
end

---@param noted table?
---@param pass function
---@param ... any
---@return any
local function run_pass(noted, pass, ...)
  local was_active, outer = is_active, missing
  is_active, missing = true, noted
  return finally(function()
    is_active, missing = was_active, outer
  end, pass, ...)
end

---What `pass` returns, which calls `will_read` for some samples. It may be called twice, and so must have no effects.
---@param pass function
---@param ... any
---@return any
function hinting.run(pass, ...)
  local noted, is_complete = {}, true
  local result = run_pass(noted, pass, ...)
  for keys, samples in pairs(noted) do
    local numbers = ffi.new("int64_t[?]", #samples, samples)
    errors.checked(C.stk_shards_fetch(Keys.unwrap(keys, "tar.locate"), numbers, #samples), "loader")
    is_complete = false
  end
  if is_complete then
    return result
  end
  return run_pass(nil, pass, ...)
end

return hinting
