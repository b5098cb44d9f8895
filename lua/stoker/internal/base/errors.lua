-- Raising errors. All are plain strings; bad data is told from a bug by remembering the last one.

local C = require("stoker.internal.base.runtime")
local ffi = require("ffi")

local errors = {}

local LIBRARY_SOURCE = debug.getinfo(1, "S").source:match("^(.*)internal/base/errors%.lua$") or "@?"
local DATASETS_SOURCE = LIBRARY_SOURCE .. "datasets/"

---@class stoker.internal.BadData
---@field message string
---@field file string?
---@field cause string

---@type stoker.internal.BadData?
local last_bad_data

---A text that can be shown or stored: without the user, password and query of any URL in it.
---@param text string
---@return string
function errors.redacted(text)
  if not text:find("://", 1, true) then
    return text
  end
  return (
    text:gsub("%Z+", function(part)
      local copy = ffi.new("char[?]", #part + 1, part)
      C.stk_url_redact(copy)
      return ffi.string(copy)
    end)
  )
end

---Whether a chunk is part of the library. Bundled datasets count as users' code.
---@param source string as in debug.getinfo
---@return boolean
function errors.is_library(source)
  return source:sub(1, #LIBRARY_SOURCE) == LIBRARY_SOURCE and source:sub(1, #DATASETS_SOURCE) ~= DATASETS_SOURCE
end

---"file:line: " for the innermost caller outside the library, or "".
---@return string
function errors.caller_position()
  for level = 2, 200 do
    local frame = debug.getinfo(level, "Sl")
    if not frame then
      break
    elseif frame.currentline > 0 and not errors.is_library(frame.source) then
      return (frame.source:match("^@(.*)") or frame.short_src) .. ":" .. frame.currentline .. ": "
    end
  end
  return ""
end

---Raises an error at the user's line. Users' text goes in the arguments, never in `format`.
---@param format string
---@param ... any
function errors.raise(format, ...)
  error(errors.caller_position() .. errors.redacted(format:format(...)), 0)
end

---Reports a missing or broken file: the kind of error that a loader's `on_error` applies to.
---@param file string?
---@param cause string
function errors.bad_data(file, cause)
  file, cause = file and errors.redacted(tostring(file)), errors.redacted(tostring(cause))
  local message = errors.caller_position() .. (file and file .. ": " or "") .. cause
  last_bad_data = { message = message, file = file, cause = cause }
  error(message, 0)
end

---Reports bad data on a line of a text file.
---@param file string
---@param line integer
---@param format string
---@param ... any
function errors.bad_line(file, line, format, ...)
  errors.bad_data(file, ("line %d: %s"):format(line, format:format(...)))
end

---Whether `raised` is what LuaJIT's interpreter raises for Ctrl-C.
---@param raised any
---@return boolean
function errors.is_interrupt(raised)
  return tostring(raised):find("interrupted!", 1, true) ~= nil
end

---The file and cause, if `raised` is the latest bad-data error, as it was or within a longer message.
---@param raised any
---@return stoker.internal.BadData?
function errors.as_bad_data(raised)
  if last_bad_data and type(raised) == "string" and raised:find(last_bad_data.message, 1, true) then
    return last_bad_data
  end
end

---Raises the error that the last failed C call recorded.
---@param what string? the public function, to begin a message about misuse
function errors.raise_last(what)
  local last = C.stk_last_error()
  local file, cause = ffi.string(last.file), ffi.string(last.cause)
  if last.kind == C.STK_BAD_DATA then
    errors.bad_data(file ~= "" and file or nil, cause)
  end
  errors.raise("%s%s%s", what and what .. ": " or "", file ~= "" and file .. ": " or "", cause)
end

---Passes on a C function's result, or raises its error if that is false or NULL.
---@generic T
---@param result T
---@param what string?
---@return T
function errors.checked(result, what)
  if result == nil or rawequal(result, false) then
    errors.raise_last(what)
  end
  return result
end

return errors
