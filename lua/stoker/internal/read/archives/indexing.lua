-- Drives the reading of archives' headers, and shows its progress if that is wanted and the work lasts.

local C = require("stoker.internal.base.runtime")
local errors = require("stoker.internal.base.errors")
local finally = require("stoker.internal.base.finally")
local now = require("stoker.internal.base.now")
local owned = require("stoker.internal.base.owned")
local progress = require("stoker.internal.base.progress")

local indexing = {}

---The stoker command sets this. As a library, stoker prints nothing unasked.
indexing.is_shown_by_default = false

local LABEL = "stoker: indexing shards"
local SECONDS_BEFORE_BAR = 0.3
-- A job's log is no terminal, and should not look for an hour as if the job had hung.
local SECONDS_BEFORE_LINE, SECONDS_BETWEEN_LINES = 1, 30

---@param work ffi.cdata*
---@param total integer
---@param bar stoker.internal.Progress?
---@param what string
local function advance_to_end(work, total, bar, what)
  local start = now()
  local next_line = start + SECONDS_BEFORE_LINE
  while errors.checked(C.stk_indexing_advance(work), what) and not C.stk_indexing_is_done(work) do
    if bar and now() >= start + SECONDS_BEFORE_BAR then
      bar:update(C.stk_indexing_progress(work))
    end
    if bar and now() >= next_line and not bar:is_visible() then
      io.stderr:write(("%s: %d of %d\n"):format(LABEL, C.stk_indexing_progress(work), total))
      next_line = now() + SECONDS_BETWEEN_LINES
    end
  end
end
jit.off(advance_to_end) -- Compiled loops do not notice Ctrl-C.

---@param work ffi.cdata*? a new stk_indexing, which is released
---@param total integer how many archives there are
---@param is_shown boolean?
---@param what string
function indexing.run(work, total, is_shown, what)
  if is_shown == nil then
    is_shown = indexing.is_shown_by_default
  end
  owned.consume(work, what, function()
    local bar = is_shown and progress.new(LABEL, total) or nil
    finally(function()
      if bar then
        bar:finish()
      end
    end, advance_to_end, work, total, bar, what)
  end)
end

return indexing
