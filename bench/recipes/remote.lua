local contenders = require("bench.frame.contenders")
local data = require("bench.frame.data")
local files = require("stoker.files")
local settings = require("bench.frame.settings")
local shell = require("bench.frame.shell")

local DELAY_MILLISECONDS, BATCH_SIZE, SHARD_MEGABYTES, WINDOW, RANKS, MANY_SHARDS = 30, 64, 16, 4, 4, 5000

-- An epoch is long, so that what is fetched before the clock starts is a small part of it.
local objects = data.epoch_folder("objects", 4096, function(folder, count)
  data.link_classes(folder, data.photos(), count)
  local paths = shell.output({ "find", folder, "-name", "*.jpg", "-printf", "%P\n" })
  files.write(files.join(folder, "list.txt"), paths)
end)

local shards = data.epoch_folder("shards", 4096, function(folder)
  shell.output({ "bin/stoker", "pack", objects, "--output", folder, "--shard-megabytes", SHARD_MEGABYTES, "--shuffle" })
end)
local shard_names = {}
for _, name in ipairs(files.list(shards)) do
  shard_names[#shard_names + 1] = name:match(".*%.tar$")
end

-- The copies are hard links, so they take next to no room.
local many = data.folder("many_shards", function(folder)
  local original = files.join(folder, ".original")
  shell.output({ "cp", "--", files.join(shards, shard_names[1]), original })
  for i = 1, MANY_SHARDS do
    shell.output({ "ln", "--", original, ("%s/%05d.tar"):format(folder, i) })
  end
  shell.output({ "env", "STOKER_INDEX_CACHE=off", "bin/stoker", "index", folder })
end)

data.warm(objects)
data.warm(shards)

---The same contender with a server of this folder beside it.
---@param folder string
---@param contender bench.Contender
---@return bench.Contender
local function served(folder, contender)
  local server = settings.folder .. "/slow_server"
  return contenders.command(contender.name, { server, folder, DELAY_MILLISECONDS, unpack(contender.command) })
end

---@param dataset string
---@param root string? by default, the server's
---@param window integer?
---@return table
local function loader(dataset, root, window)
  return {
    dataset = dataset,
    options = { root = root, index_cache = false },
    batch_size = BATCH_SIZE,
    threads = settings.threads,
    shuffle_window = window,
  }
end

---@param title string
---@param dataset string
---@param folder string
---@param window integer?
---@return bench.Row
local function beside_local(title, dataset, folder, window)
  return {
    title = title .. ", first epoch",
    ours = served(folder, contenders.stoker(loader(dataset, nil, window))),
    yardstick = contenders.stoker(loader(dataset, folder, window), { name = "stoker on local files" }),
    figure = "first_rate",
  }
end

---@param row bench.Row
---@param peer bench.Contender
---@param headline boolean?
---@return bench.Row
local function beside(row, peer, headline)
  return { title = row.title, ours = row.ours, peers = { peer }, figure = row.figure, headline = headline }
end

local shuffled = beside_local("remote shards, fully shuffled", "shards", shards)
local windowed = beside_local("remote shards with `shuffle_window`", "shards", shards, WINDOW)
local webdataset = served(
  shards,
  contenders.python("webdataset with OpenCV", "imagenet_webdataset.py", { BATCH_SIZE, unpack(shard_names) })
)

local shard_bytes = 0
for size in shell.output({ "find", shards, "-name", "*.tar", "-printf", "%s\n" }):gmatch("%d+") do
  shard_bytes = shard_bytes + tonumber(size)
end

---@param folder string
---@param program string
---@param window integer?
---@return bench.Contender
local function run_served(folder, program, window)
  local task = { loader = loader("shards", nil, window), ranks = RANKS }
  return served(folder, contenders.lua("stoker", "bench/programs/" .. program, task))
end

return {
  shuffled,
  beside(shuffled, webdataset),
  windowed,
  beside(windowed, webdataset, true),
  beside_local("remote single objects", "bench/scripts/listed.lua", objects),
  {
    title = ("what %d ranks fetch in an epoch with `shuffle_window`"):format(RANKS),
    ours = run_served(shards, "every_rank.lua", WINDOW),
    yardstick = contenders.command("the shards' size", { "echo", "figure served_megabytes", shard_bytes / 1e6 }),
    figure = "served_megabytes",
    unit = "MB",
  },
  {
    title = "5,000 remote shards, fully shuffled, time to the first batch",
    ours = run_served(many, "first_batch.lua"),
    figure = "seconds",
  },
  {
    title = "5,000 remote shards with `shuffle_window`, time to the first batch",
    ours = run_served(many, "first_batch.lua", WINDOW),
    figure = "seconds",
  },
}
