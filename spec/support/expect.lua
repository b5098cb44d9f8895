-- Assertions about errors.

local assert = require("luassert")
local errors = require("stoker.internal.base.errors")

local expect = {}

local function failure_of(action, ...)
  local succeeded, message = pcall(action, ...)
  assert(not succeeded, "there was no error")
  return message
end

---Asserts that a call raises an error with this text in it, and returns the message.
function expect.error(text, action, ...)
  local message = failure_of(action, ...)
  assert.matches(text, message, 1, true)
  return message
end

---Asserts that a call reports bad data, and returns its file, cause and message.
function expect.bad_data(action, ...)
  local message = failure_of(action, ...)
  return (assert(errors.as_bad_data(message), message))
end

return expect
