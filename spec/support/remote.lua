-- What the specs of remote data share.

local C = require("stoker.internal.base.runtime")
local assert = require("luassert")
local errors = require("stoker.internal.base.errors")
local expect = require("spec.support.expect")
local files = require("spec.support.files")
local loading = require("spec.support.loading")
local stoker = require("stoker")

local remote = {}

---Small sets for all of the bundled datasets.
remote.INPUTS = "spec/releases/0.1.0/inputs"

---A folder to serve, whose bucket "data" has a copy of those.
function remote.folder()
  local root = files.temporary_folder()
  files.shell_in(".", ("cp -R %s %s"):format(remote.INPUTS, files.quote(root .. "/data")))
  return root
end

---Bytes in which no stretch repeats.
function remote.bytes(size)
  local parts = {}
  for i = 1, math.ceil(size / 8) do
    parts[i] = ("%07x "):format(i)
  end
  return table.concat(parts):sub(1, size)
end

local function digest(value)
  if type(value) == "cdata" then
    local packed = value:clone("float64")
    return tostring(value:size()) .. C.stk_checksum_bytes(packed:data(), 8 * packed:count())
  elseif type(value) ~= "table" then
    return value
  end
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = digest(item)
  end
  return copy
end

---An epoch's batches, with a checksum for each tensor, and the loader's statistics.
function remote.epoch(dataset, options, settings)
  local all = { dataset = dataset, options = options, batch_size = 2, seed = 3, threads = 2 }
  for key, value in pairs(settings or {}) do
    all[key] = value
  end
  local loader, batches = stoker.loader(all), {}
  local succeeded, problem = pcall(function()
    for n, batch in loader:run() do
      batches[n] = digest(batch)
    end
  end)
  local stats = loader:stats()
  loader:close()
  if not succeeded then
    error(problem, 0)
  end
  assert(#batches > 0)
  return batches, stats
end

---The image folder among the inputs, wherever it is.
function remote.photos(root, settings)
  return remote.epoch("imagefolder", { root = root, size = 10, allow_empty = true }, settings)
end

---A script whose sample i is the length of the file `options[i]`.
remote.LENGTHS = [[
  function D:init(options) self.paths = stoker.strings(options.paths) end
  function D:size() return #self.paths end
  function D:get(i) return { length = #stoker.files.read(self.paths[i]) } end]]

function remote.lengths(paths, settings)
  settings = settings or {}
  settings.options, settings.batch_size = { paths = paths }, 1
  return loading.loader(remote.LENGTHS, settings)
end

---Asserts that a call raises an error with this text, which `on_error` would not pass over. Returns the message.
function remote.outage(text, action, ...)
  local message = expect.error(text, action, ...)
  assert.is_nil(errors.as_bad_data(message))
  return message
end

return remote
