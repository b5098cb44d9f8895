-- What readers say, while a script's `init` runs, about files that they read without raising.

local finally = require("stoker.internal.base.finally")
local redacted = require("stoker.internal.base.errors").redacted

local notices = {}

---@class stoker.LeftOut
---@field file string
---@field cause string

---@class stoker.internal.Notices
---@field left_out stoker.LeftOut[] one for each sample
---@field warnings string[]
---@field labels_from_one string? the function that was left to count labels from 1

---@type stoker.internal.Notices?
local current

---Notes that a sample is not part of the dataset, since its labels are bad.
---@param file string
---@param cause string
function notices.leave_out(file, cause)
  if current then
    table.insert(current.left_out, { file = redacted(file), cause = redacted(cause) })
  end
end

---Notes a doubt, for `stoker check` to show.
---@param format string of a sentence without its full stop
---@param ... any
function notices.warn(format, ...)
  if current then
    table.insert(current.warnings, redacted(format:format(...)))
  end
end

---Notes that labels count from 1 only by default, which is seldom what a host that counts from 0 expects.
---@param options table? as the script gave them
---@param what string the function that makes the labels
function notices.check_label_base(options, what)
  if current and not (options and options.label_base) then
    current.labels_from_one = what
  end
end

---@param body function
---@param ... any
---@return stoker.internal.Notices notices those of this call
function notices.gather(body, ...)
  local outer, gathered = current, { left_out = {}, warnings = {} }
  current = gathered
  finally(function()
    current = outer
  end, body, ...)
  return gathered
end

return notices
