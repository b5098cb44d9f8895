-- Remote datasets whose samples check their own bytes, for the specs of fetching ahead and of the disk cache.

local as_source = require("spec.support.as_source")
local files = require("spec.support.files")
local stoker = require("stoker")
local tar_writer = require("stoker.internal.read.archives.writer")

local fetching = {}

local CONTENTS = 'local function contents(i, size, edition) return ("%07d%s"):format(i, edition):rep(size / 8) end\n'
local contents = assert(loadstring(CONTENTS .. "return contents"))()

-- Each sample is its number, and raises unless it has read that sample's bytes.
local SCRIPT = CONTENTS
  .. [[
  local stoker, D = require("stoker"), {}
  function D:init(options)
    self.options = options
    self.index = options.shards and stoker.tar.open(options.shards, { index_cache = options.index_cache })
  end
  function D:size() return self.index and self.index.count or self.options.count end
  function D:shard_sizes() return stoker.tar.shard_sizes(self.index) end
  function D:url(i) return ("%s/%d.bin%s"):format(self.options.root, i, self.options.query or "") end
  function D:will_read(i)
    if self.index then return stoker.tar.locate(self.index, i) end
    return self:url(i)
  end
  function D:get(i)
    local bytes = self.index and stoker.tar.read(self.index, i, "bin") or stoker.files.read(self:url(i))
    assert(bytes == contents(i, self.options.size, self.options.edition or "a"), "wrong bytes")
    return { i = self.index and tonumber((stoker.tar.read(self.index, i, "cls"))) or i }
  end
  return D]]

---Writes single objects, and gives the script's options for them.
function fetching.objects(folder, url, count, size, edition)
  stoker.files.make_folder(folder)
  for i = 1, count do
    stoker.files.write(("%s/%d.bin"):format(folder, i), contents(i, size, edition or "a"))
  end
  return { root = url, count = count, size = size, edition = edition }
end

---Writes shards, and gives the script's options for them, and their size in all.
function fetching.shards(folder, url, shards, samples_each, size)
  stoker.files.make_folder(folder)
  local urls, total = {}, 0
  for shard = 1, shards do
    local name = ("/%03d.tar"):format(shard)
    local writer = tar_writer.open(folder .. name)
    for i = (shard - 1) * samples_each + 1, shard * samples_each do
      writer:add(("%06d.bin"):format(i), contents(i, size, "a"))
      writer:add(("%06d.cls"):format(i), tostring(i))
    end
    writer:finish()
    urls[shard], total = url .. name, total + #files.read(folder .. name)
  end
  return { shards = urls, size = size, index_cache = folder .. ".index" }, total
end

---A loader's settings: shuffled batches of 8 on two threads, unless those given differ.
function fetching.settings(options, given)
  local settings = { dataset = { source = SCRIPT }, options = options, shuffle = true, batch_size = 8, threads = 2 }
  for key, value in pairs(given or {}) do
    settings[key] = value
  end
  return settings
end

---The numbers of a run's samples, in order.
function fetching.epoch(loader)
  local numbers = {}
  for _, batch in loader:run() do
    for _, number in ipairs(batch.i:totable()) do
      numbers[#numbers + 1] = number
    end
  end
  return numbers
end

---Runs some epochs, and gives the last one's numbers and the statistics.
function fetching.run(options, given, epochs)
  local loader = stoker.loader(fetching.settings(options, given))
  local succeeded, numbers = true, nil
  for _ = 1, epochs or 1 do
    if succeeded then
      succeeded, numbers = pcall(fetching.epoch, loader)
    end
  end
  loader:close()
  assert(succeeded, numbers)
  return numbers, loader:stats()
end

---Starts a process that runs one epoch and prints its count of samples.
---@return { pid: string, finish: fun(): string }
function fetching.spawn(options, given, prefix)
  local program = ('print(#require("spec.support.fetching").run(%s, %s))'):format(as_source(options), as_source(given))
  local pipe = assert(io.popen(("echo $$; %s exec luajit -e %s 2>&1"):format(prefix or "", files.quote(program))))
  return {
    pid = pipe:read("*l"),
    finish = function()
      local output = pipe:read("*a")
      pipe:close()
      return output
    end,
  }
end

---Waits until `is_so` holds.
function fetching.await(is_so)
  for _ = 1, 1500 do
    if is_so() then
      return
    end
    files.shell("sleep 0.02")
  end
  error("it never came to pass")
end

return fetching
