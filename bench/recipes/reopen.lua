local contenders = require("bench.frame.contenders")
local data = require("bench.frame.data")
local files = require("stoker.files")
local settings = require("bench.frame.settings")
local shell = require("bench.frame.shell")
local tar_writer = require("stoker.internal.read.archives.writer")

-- The copies are hard links, so they take next to no room.
local COPIES, SAMPLES_EACH = 1000, 1000

---@param name string
---@param ending string
---@param make fun(path: string) makes the one that is linked
---@return string folder
local function linked(name, ending, make)
  return data.folder(name, function(folder)
    make(files.join(folder, ".original"))
    for i = 1, COPIES do
      shell.output({ "cp", "-al", "--", files.join(folder, ".original"), ("%s/n%08d%s"):format(folder, i, ending) })
    end
  end)
end

local photos = linked("million_files", "", function(path)
  files.make_folder(path)
  for i = 1, SAMPLES_EACH do
    files.write(("%s/n01440764_%d.JPEG"):format(path, i), "")
  end
end)

local shards = linked("million_members", ".tar", function(path)
  local writer = tar_writer.open(path)
  for i = 1, SAMPLES_EACH do
    writer:add(("%08d.jpg"):format(i), "")
    writer:add(("%08d.cls"):format(i), "0")
  end
  writer:finish()
end)

---@param title string
---@param dataset string
---@param root string
---@return table
local function row(title, dataset, root)
  local options = { root = root, index_cache = files.join(settings.folder, "index") }
  local ours =
    contenders.lua("stoker", "bench/programs/reopen.lua", { loader = { dataset = dataset, options = options } })
  return { title = title, ours = ours, figure = "seconds" }
end

return {
  row("reopening a million files", "imagefolder", photos),
  row("reopening a million samples in shards", "shards", shards),
}
