-- `stoker pack`: an image folder as WebDataset shards. A loader does the reading and shrinking.

local files = require("stoker.internal.read.files")
local flags = require("stoker.internal.tools.command.flags")
local folders = require("stoker.internal.read.folders")
local new_loader = require("stoker.internal.loader.consumer")
local progress = require("stoker.internal.base.progress")
local shard_set = require("stoker.internal.tools.command.shard_set")

local BATCH_SIZE = 16
local UNSPLIT = "shard"

---The folder, given by itself or as the other commands would name it.
---@param given table<string, any>
---@param positionals string[]
---@return string
local function find_root(given, positionals)
  local source, root = flags.only_positional(positionals, "FOLDER"), nil
  for _, setting in ipairs(given.set or {}) do
    root = source == "imagefolder" and setting:match("^root=(.*)")
      or flags.misuse("the only use of --set here is: stoker pack imagefolder --set root=FOLDER")
  end
  return root or source
end

---@param root string
---@param split string
---@param given table<string, any>
---@return stoker.Loader
local function open_loader(root, split, given)
  return new_loader({
    dataset = "stoker.internal.tools.command.pack_script",
    options = { root = root, max_side = given.max_side, quality = given.quality, allow_empty = given.allow_empty },
    split = split,
    batch_size = BATCH_SIZE,
    shuffle = given.shuffle,
    seed = given.seed,
    threads = given.threads,
    on_error = given.on_error,
  })
end

---@param loader stoker.Loader
---@param shards stoker.internal.ShardSet
---@param bar stoker.internal.Progress
---@return integer written
local function copy_samples(loader, shards, bar)
  local written = 0
  for _, batch, info in loader:run() do
    for row, index in ipairs(info.indices) do
      shards:add(
        ("%08d"):format(index - 1),
        { { batch.extension[row], batch.bytes[row] }, { "cls", batch.label[row] } }
      )
    end
    written = written + #info.indices
    bar:update(written)
  end
  return written
end

---@param root string
---@param split string
---@param given table<string, any>
---@param shards stoker.internal.ShardSet
---@return string summary
local function pack_split(root, split, given, shards)
  local loader = open_loader(root, split, given)
  shards:name_classes(loader:dataset().classes)
  shards:begin(split)
  local bar = progress.new(split, loader:size())
  local copied, result = pcall(copy_samples, loader, shards, bar)
  bar:finish()
  loader:close()
  if not copied then
    error(result, 0)
  end
  for _, fault in ipairs(loader:stats().errors) do
    io.stderr:write(("stoker: skipped %s: %s\n"):format(fault.file, fault.cause))
  end
  if result == 0 then
    error(("%s: there are no images to pack as %s-*.tar"):format(root, split), 0)
  end
  local pattern = (shards:shards() == 1 and "%s-%06d.tar" or "%s-{000000..%06d}.tar"):format(split, shards:shards() - 1)
  return ("Wrote %d of %d images to %s"):format(result, loader:size(), files.join(given.output, pattern))
end

---@param given table<string, any>
---@param positionals string[]
---@return integer
local function run(given, positionals)
  local root = find_root(given, positionals)
  local splits = given.split and { given.split } or folders.splits(root) or { UNSPLIT }
  local shards = shard_set.new(given.output, splits, given.shard_megabytes * 1e6)
  local summaries = {}
  local packed, problem = pcall(function()
    for i, split in ipairs(splits) do
      summaries[i] = pack_split(root, split, given, shards)
    end
    shards:publish()
  end)
  if not packed then
    shards:discard()
    error(problem, 0)
  end
  print(table.concat(summaries, "\n"))
  return 0
end

return {
  summary = "Write an image folder as WebDataset shards",
  usage = "stoker pack FOLDER [flags]",
  example = "stoker pack photos --output shards --max-side 512",
  flags = {
    output = { type = "path", default = "shards", help = "the folder for the shards and classes.txt" },
    split = { type = "path", value_name = "NAME", help = "pack only this split; by default, all that the folder has" },
    max_side = { type = "integer", min = 1, help = "shrink images with a longer side; others are copied as they are" },
    quality = { type = "integer", min = 1, max = 100, default = 90, help = "of the JPEG files that it shrinks" },
    shard_megabytes = { type = "number", min = 0.001, default = 256, help = "the size at which a shard ends" },
    shuffle = { type = "boolean", default = false, help = "mix the classes, for readers that stream" },
    seed = { type = "integer", default = 0, help = "for --shuffle" },
    threads = { type = "integer", min = 0, help = "workers, by default one a CPU" },
    on_error = { one_of = { "raise", "skip" }, default = "raise", help = "what to do about a bad file" },
    allow_empty = { type = "boolean", default = false, help = "accept a class without images" },
    set = { type = "string", repeatable = true, value_name = "root=FOLDER", help = "with imagefolder for FOLDER" },
  },
  run = run,
}
