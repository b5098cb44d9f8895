-- What the fuzz targets in Lua share. A target is a function of the input's bytes, and fails by raising.

local errors = require("stoker.internal.base.errors")
local files = require("spec.support.files")
local handles = require("stoker.internal.base.handles")

local fuzzing = {}

---The function that spec/fuzz/lua_driver.c calls with each input.
function fuzzing.start(name)
  jit.off() -- Compiled code runs no hooks.
  fuzzing.folder, fuzzing.remover = files.temporary_folder(), newproxy(true)
  getmetatable(fuzzing.remover).__gc = files.remove_temporary_folders
  local target = require("spec.fuzz." .. name)
  return function(bytes)
    handles.begin_sample()
    assert(xpcall(target, debug.traceback, bytes))
    handles.end_sample()
  end
end

---Saves a file, and returns its path.
function fuzzing.file(name, bytes)
  return files.write(fuzzing.folder .. "/" .. name, bytes)
end

local function unless_refused(is_refusal, succeeded, ...)
  if succeeded then
    return ...
  elseif not is_refusal(...) then
    error(..., 0)
  end
end

local function names_a_file(raised)
  local fault = errors.as_bad_data(raised)
  return fault and fault.file
end

---What a reader of files returns, or nothing if it reports bad data in a file. Any other error is a finding.
function fuzzing.read(reader, ...)
  return unless_refused(names_a_file, xpcall(reader, debug.traceback, ...))
end

---The library's own errors name the caller's line. Those that Lua raises by accident name the library's.
local function is_deliberate(raised)
  return type(raised) == "table" or raised:find("^spec/") ~= nil
end

---What a function returns, or nothing if it refuses its arguments. Any other error is a finding.
function fuzzing.call(action, ...)
  return unless_refused(is_deliberate, xpcall(action, debug.traceback, ...))
end

---A function that takes the input's next byte for a whole number from `low` to `high`, or for an item of a list.
function fuzzing.chooser(bytes)
  local taken = 0
  return function(low, high)
    taken = taken + 1
    local byte = bytes:byte(taken) or 0
    if type(low) == "table" then
      return low[1 + byte % #low]
    end
    return low + byte % (high - low + 1)
  end
end

return fuzzing
