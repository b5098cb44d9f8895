-- What an index of 100 million samples costs the ranks on one machine: `luajit bench/index_memory.lua NEW_FOLDER`.
-- The 40,000 shards are links to one, so the folder takes little more than their manifest. It is removed afterwards.

local C = require("stoker.internal.base.runtime")
local Manifests = require("stoker.internal.read.archives.manifests")
local Strings = require("stoker.internal.values.strings.class")
local ffi = require("ffi")
local indexing = require("stoker.internal.read.archives.indexing")
local json = require("stoker.internal.base.json")
local shell = require("bench.frame.shell")
local stoker = require("stoker")
local tar_writer = require("stoker.internal.read.archives.writer")
local timing = require("bench.frame.timing")

ffi.cdef("int link(const char *target, const char *path);")

local SHARDS, SAMPLES_EACH, PICTURE_BYTES = 40000, 2500, 100000
local SHARDS_WITHOUT_MANIFEST = 1000
local BATCHES, BATCH_SIZE = 200, 256

local SCRIPT = [[
local tar = require("stoker").tar
local Script = {}
function Script:init(options) self.index = tar.open(options.root, options.opening) end
function Script:size() return self.index.count end
function Script:shard_sizes() return tar.shard_sizes(self.index) end
function Script:fingerprint() return tar.fingerprint(self.index) end
function Script:get(i) return { label = tonumber((tar.read(self.index, i, "cls"))) } end
return Script]]

---Prints the seconds to its first batch, and its peak in megabytes.
---@param settings table
local function be_rank(settings)
  settings.dataset, settings.batch_size, settings.threads = { source = SCRIPT }, BATCH_SIZE, 2
  local start, seconds = timing.now(), nil
  local loader = stoker.loader(settings)
  for n in loader:run() do
    seconds = seconds or timing.now() - start
    if n == BATCHES then
      break
    end
  end
  assert(loader:state().fingerprint)
  print(seconds, timing.peak_memory())
  loader:close()
end

---Runs the ranks at once, and prints the worst of their figures.
---@param title string
---@param ranks integer
---@param settings table
local function measure(title, ranks, settings)
  local pipes, seconds, memory = {}, 0, 0
  for rank = 0, ranks - 1 do
    settings.rank, settings.world_size = rank, ranks
    pipes[rank + 1] = assert(io.popen(shell.line({ "luajit", arg[0], "--rank", json.encode(settings) })))
  end
  for _, pipe in ipairs(pipes) do
    seconds, memory = math.max(seconds, (pipe:read("*n"))), math.max(memory, (pipe:read("*n")))
    pipe:close()
  end
  print(("%-60s %d at once: %4.0f MB each, first batch in %.2f s"):format(title, ranks, memory, seconds))
end

---The manifest is what `stoker index` would write, without reading the same headers 40,000 times.
---@param folder string
local function make_set(folder)
  local original, picture = folder .. "/.original.tar", ("\0"):rep(PICTURE_BYTES)
  local writer, names = tar_writer.open(original), stoker.strings()
  for i = 1, SAMPLES_EACH do
    writer:add(("%08d.jpg"):format(i), picture)
    writer:add(("%08d.cls"):format(i), "0")
  end
  writer:finish()
  for i = 1, SHARDS do
    names:append(("%05d.tar"):format(i))
    assert(ffi.C.link(original, folder .. "/" .. names[i]) == 0, "cannot make a link")
  end
  Manifests.write(folder .. "/.one", { original }, { "one" })
  local list, one = Strings.unwrap(names, "bench"), C.stk_manifest_open(folder .. "/.one", nil)
  local shards = C.stk_shards_new(list)
  for i = 1, SHARDS do
    C.stk_shards_describe(shards, i - 1, one, 0)
  end
  indexing.run(C.stk_indexing_for_manifest(shards, folder .. "/stoker.manifest", list), #names, false, "bench")
end

if arg[1] == "--rank" then
  return be_rank(stoker.json.decode(arg[2]))
end

local folder = assert(arg[1], "name a new folder")
shell.output({ "mkdir", "--", folder })
make_set(folder)
print(("manifest: %.0f MB"):format(shell.output({ "stat", "-c", "%s", "--", folder .. "/stoker.manifest" }) / 1e6))
local whole = { root = folder }
measure(
  "2,500 samples",
  1,
  { options = { root = folder .. "/00001.tar", opening = { manifest = false } }, iterations = BATCHES }
)
for _, ranks in ipairs({ 1, 8 }) do
  measure("100 million, shuffle_window = 4", ranks, { options = whole, shuffle_window = 4 })
end
measure("100 million, full shuffle", 1, { options = whole })
local unlisted = {
  root = ("%s/{00001..%05d}.tar"):format(folder, SHARDS_WITHOUT_MANIFEST),
  opening = { manifest = false, index_cache = folder .. "/.cache" },
}
measure("2.5 million, no manifest, first start, shuffle_window = 4", 8, { options = unlisted, shuffle_window = 4 })
measure("2.5 million, no manifest, later start, shuffle_window = 4", 8, { options = unlisted, shuffle_window = 4 })
shell.output({ "rm", "-r", "--", folder })
