-- Dataset scripts written in place, and ways to read loaders, for specs.

local C = require("stoker.internal.base.runtime")
local ffi = require("ffi")
local files = require("spec.support.files")
local stoker = require("stoker")

local loading = {}

local folder, script_count, open = nil, 0, {}

---A path in a folder that `clean_up` removes.
function loading.path(name)
  folder = folder or files.temporary_folder()
  return folder .. "/" .. name
end

---Saves a script whose text defines methods on `D`. Its first line is line 1, and it has ten samples unless it says so.
function loading.script(text)
  script_count = script_count + 1
  local header = 'local stoker = require("stoker") local D = { size = function() return 10 end } '
  return files.write(loading.path(("script%d.lua"):format(script_count)), header .. text .. "\nreturn D\n")
end

---A loader over such a script: in order and on two threads, unless the settings differ.
function loading.loader(text, settings)
  local all = { dataset = loading.script(text), shuffle = false, threads = 2 }
  for key, value in pairs(settings or {}) do
    all[key] = value
  end
  open[#open + 1] = stoker.loader(all)
  return open[#open]
end

function loading.clean_up()
  for _, loader in ipairs(open) do
    loader:close()
  end
  if folder then
    files.remove(folder)
  end
  folder, open = nil, {}
end

---A value with its tensors replaced by nested lists.
function loading.plain(value)
  if type(value) == "cdata" then
    return value:totable()
  elseif type(value) ~= "table" then
    return value
  end
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = loading.plain(item)
  end
  return copy
end

---One run's batches as plain data, and their infos.
function loading.epoch(loader, options)
  local batches, infos = {}, {}
  for _, batch, info in loader:run(options) do
    batches[#batches + 1], infos[#infos + 1] = loading.plain(batch), info
  end
  return batches, infos
end

---One run's batches, from a loader that is in order unless the settings differ.
function loading.batches(settings)
  settings.shuffle = settings.shuffle or false
  local loader, batches = stoker.loader(settings), {}
  for _, batch in loader:run() do
    batches[#batches + 1] = batch
  end
  loader:close()
  return batches
end

---The first batch and its info.
function loading.first(text, settings)
  local _, batch, info = loading.loader(text, settings):run()()
  return batch, info
end

---The message with which making such a loader, or its first run, fails.
function loading.failure(text, settings)
  local succeeded, message = pcall(function()
    loading.epoch(loading.loader(text, settings))
  end)
  assert(not succeeded, "the loader did not fail")
  return message
end

---Runs a program in a new process, where `stoker` is loaded and `DATASET` is the script's path.
function loading.program(text, program, options)
  local header = ('local stoker, DATASET = require("stoker"), %q\n'):format(loading.script(text))
  return files.run(header .. program, options)
end

---A line for scripts and programs that defines sleep(seconds).
loading.SLEEP = 'local ffi = require("ffi") ffi.cdef("int usleep(unsigned);") '
  .. "local function sleep(seconds) ffi.C.usleep(seconds * 1e6) end "

---The bytes of large blocks that are in use.
function loading.pool_bytes()
  local usage = ffi.new("stk_pool_usage")
  C.stk_pool_measure(usage)
  return tonumber(usage.used_bytes)
end

---A number from /proc/self/status, such as "Threads" or "VmRSS" (in kB).
function loading.status(name)
  return tonumber(files.read("/proc/self/status"):match(name .. ":%s*(%d+)"))
end

return loading
