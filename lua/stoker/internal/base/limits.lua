-- Ceilings on what input may ask for. They hold for the whole process, workers included.

local C = require("stoker.internal.base.runtime")
local pairs = require("stoker.internal.base.traversal").pairs
local schema = require("stoker.internal.base.schema")

---@class stoker.limits
local limits = {}

---@class stoker.Limits
---@field max_pixels integer? in one image
---@field max_file_bytes integer? read or decompressed into memory at once
---@field max_nesting integer? of JSON, XML and tables

local RULES = {
  max_pixels = { type = "integer", min = 1, max = 2 ^ 40, code = C.STK_MAX_PIXELS },
  max_file_bytes = { type = "integer", min = 1, max = 2 ^ 48, code = C.STK_MAX_FILE_BYTES },
  -- Some readers recurse, so this one must stay well inside a thread's stack.
  max_nesting = { type = "integer", min = 1, max = 1000, code = C.STK_MAX_NESTING },
}

---@return stoker.Limits
function limits.get()
  local values = {}
  for name, rule in pairs(RULES) do
    values[name] = tonumber(C.stk_limit_get(rule.code))
  end
  return values
end

---Changes the limits that `changes` names.
---@param changes stoker.Limits
---@return stoker.Limits previous all of them, as they were
function limits.set(changes)
  local previous = limits.get()
  for name, value in pairs(schema.apply(changes, RULES, "limits.set")) do
    C.stk_limit_set(RULES[name].code, value)
  end
  return previous
end

return limits
