-- `stoker index` as a dataset's `init`, which is how the Python package runs Lua. It stores `summary` or `problem`.

local flags = require("stoker.internal.tools.command.flags")
local index = require("stoker.internal.tools.command.index")

---@class stoker.internal.IndexScript
local Index = {}

---@param options { shards: string[], output: string? }
function Index:init(options)
  local succeeded, result = pcall(index.write, options.shards, options.output) ---@type boolean, any
  self.summary = succeeded and result
  self.problem = not succeeded and (flags.is_misuse(result) and result.message or result)
end

---@return integer
function Index.size()
  return 1
end

---@return table
function Index.get()
  return {}
end

return Index
