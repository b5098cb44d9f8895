-- Standard output under --json, which holds the report and nothing that a script prints.

local C = require("stoker.internal.base.runtime")
local json = require("stoker.internal.base.json")

---Call this before any of the script runs.
---@return fun(report: table) write
return function()
  if not C.stk_stdout_reserve() then
    error("cannot keep standard output for the JSON report", 0)
  end
  return function(report)
    local text = json.encode(report) .. "\n"
    if not C.stk_stdout_write_reserved(text, #text) then
      error("cannot write to standard output", 0)
    end
  end
end
