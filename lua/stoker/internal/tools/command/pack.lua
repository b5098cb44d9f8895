-- `stoker pack`: an image folder as WebDataset shards. A loader does the reading and shrinking.
-- The shards are published together, so that part of a dataset is never taken for the whole.

local C = require("stoker.internal.base.runtime")
local Manifests = require("stoker.internal.read.archives.manifests")
local drafts = require("stoker.internal.tools.command.drafts")
local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local finally = require("stoker.internal.base.finally")
local flags = require("stoker.internal.tools.command.flags")
local folders = require("stoker.internal.read.folders")
local leftovers = require("stoker.internal.tools.command.leftovers")
local new_loader = require("stoker.internal.loader.consumer")
local owned = require("stoker.internal.base.owned")
local paths = require("stoker.internal.base.paths")
local progress = require("stoker.internal.base.progress")
local tar_writer = require("stoker.internal.read.archives.writer")

local BATCH_SIZE = 16
local UNSPLIT = "shard"
local CLASSES = "classes.txt"

---@alias stoker.internal.Shard { name: string, writer: stoker.internal.TarWriter }
---@alias stoker.internal.PackedShards { folder: string, [integer]: stoker.internal.Shard }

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

---@param name string
---@param splits string[]
---@return boolean
local function is_shard_of(name, splits)
  local stem = name:match("^(.*)%-%d+%.tar$")
  for _, split in ipairs(splits) do
    if stem == split then
      return true
    end
  end
  return false
end

---@param folder string
---@param splits string[]
local function refuse_old_shards(folder, splits)
  for _, name in ipairs(files.list(folder)) do
    if is_shard_of(name, splits) then
      error(files.join(folder, name) .. " exists; remove the old shards, or choose another folder", 0)
    end
  end
end

---Release 0.1.0 kept its drafts as hidden files among the shards.
---@param folder string
---@param splits string[]
local function remove_loose_drafts(folder, splits)
  for _, name in ipairs((leftovers.list(folder))) do
    local is_draft = name:find("^%..*%-%d%d%d%d%d%d%.tar$") and is_shard_of(name:sub(2), splits)
    if is_draft or leftovers.is_abandoned_write(name) then
      os.remove(files.join(folder, name))
    end
  end
end

---Whether the output already has this list of classes. Raises if it has another.
---@param output string
---@param text string
---@return boolean
local function has_classes(output, text)
  local path = files.join(output, CLASSES)
  local exists = files.exists(path)
  if exists and files.read(path) ~= text then
    errors.bad_data(path, "it names other classes than these; choose another folder")
  end
  return exists
end

---The text of classes.txt, which earlier splits and shards already in the folder must share.
---@param classes string[]
---@param output string
---@param earlier string? the text for the earlier splits
---@return string
local function list_classes(classes, output, earlier)
  for _, class in ipairs(classes) do
    if class:find("[\r\n]") or not class:find("%S") then
      error(("the class %q cannot be a line of classes.txt; rename its folder"):format(class), 0)
    end
  end
  local text = table.concat(classes, "\n") .. "\n"
  if earlier and earlier ~= text then
    error("the splits have different classes, and no training split numbers them; pack each by itself", 0)
  end
  has_classes(output, text)
  return text
end

---A shard ends with the sample that takes it to the chosen size.
---@param loader stoker.Loader
---@param split string
---@param given table<string, any>
---@param shards stoker.internal.PackedShards gets each as it is begun
---@param bar stoker.internal.Progress
---@return integer samples
local function write_shards(loader, split, given, shards, bar)
  local writer, earlier_shards, written = nil, #shards, 0
  for _, batch, info in loader:run() do
    for row, index in ipairs(info.indices) do
      if not writer then
        local name = ("%s-%06d.tar"):format(split, #shards - earlier_shards)
        writer = tar_writer.open(files.join(shards.folder, name))
        shards[#shards + 1] = { name = name, writer = writer }
      end
      writer:add(("%08d.%s"):format(index - 1, batch.extension[row]), batch.bytes[row])
      writer:add(("%08d.cls"):format(index - 1), batch.label[row])
      if writer.size >= given.shard_megabytes * 1e6 then
        writer:finish()
        writer = nil
      end
    end
    written = written + #info.indices
    bar:update(written)
  end
  if writer then
    writer:finish()
  end
  return written
end

---@param loader stoker.Loader which is closed afterwards
---@param root string
---@param split string
---@param given table<string, any>
---@param shards stoker.internal.PackedShards
---@return string summary
local function pack_split(loader, root, split, given, shards)
  local bar, earlier_shards = progress.new(split, loader:size()), #shards
  local count = finally(function(copied)
    bar:finish()
    loader:close()
    for _, shard in ipairs(copied and {} or shards) do
      shard.writer:close()
    end
  end, write_shards, loader, split, given, shards, bar)
  for _, fault in ipairs(loader:stats().errors) do
    io.stderr:write(("stoker: skipped %s: %s\n"):format(fault.file, fault.cause))
  end
  if count == 0 then
    error(("%s: there are no images to pack as %s-*.tar"):format(root, split), 0)
  end
  local last = #shards - earlier_shards - 1
  local pattern = (last == 0 and "%s-%06d.tar" or "%s-{000000..%06d}.tar"):format(split, last)
  return ("Wrote %d of %d images to %s"):format(count, loader:size(), files.join(given.output, pattern))
end

---@param draft stoker.internal.Draft
---@param shards stoker.internal.PackedShards
---@param splits string[]
---@param classes string
---@param output string
local function publish(draft, shards, splits, classes, output)
  local archives, own_names = {}, {}
  for i, shard in ipairs(shards) do
    archives[i], own_names[i] = files.join(draft.folder, shard.name), shard.name
  end
  Manifests.write(files.join(draft.folder, Manifests.NAME), archives, own_names)
  draft:publish(function()
    refuse_old_shards(output, splits) -- Another run may have finished meanwhile.
    Manifests.merge(files.join(draft.folder, Manifests.NAME), own_names, output)
    local names = has_classes(output, classes) and {} or { CLASSES }
    table.move(own_names, 1, #own_names, #names + 1, names)
    names[#names + 1] = Manifests.NAME
    return names
  end)
end

---@param draft stoker.internal.Draft
---@param root string
---@param splits string[]
---@param given table<string, any>
---@return string summary
local function pack_splits(draft, root, splits, given)
  refuse_old_shards(given.output, splits)
  remove_loose_drafts(given.output, splits)
  local shards = { folder = draft.folder } ---@type stoker.internal.PackedShards
  local summaries, classes = {}, nil
  for i, split in ipairs(splits) do
    local loader = open_loader(root, split, given)
    classes = list_classes(loader:dataset().classes, given.output, classes)
    summaries[i] = pack_split(loader, root, split, given, shards)
  end
  files.write(files.join(draft.folder, CLASSES), classes)
  publish(draft, shards, splits, classes, given.output)
  return table.concat(summaries, "\n")
end

---Whether a listing of `root` has `path` among its folders, once that is made.
---@param root string
---@param path string
---@return boolean
local function is_folder_of(root, path)
  if C.stk_is_url(root) or C.stk_is_url(path) then
    return false
  end
  local parent = path:match("^(.*/)[^./][^/]*/*$") or path:find("^[^./][^/]*/*$") and "."
  local function resolve(folder)
    return owned.string(C.stk_path_resolve(folder), "pack")
  end
  return parent and files.is_folder(parent) and resolve(parent) == resolve(root) or false
end

---@param given table<string, any>
---@param positionals string[]
---@return integer
local function run(given, positionals)
  if paths.is_url(given.output) then
    error("stoker does not write to URLs; give --output a local folder, and upload all of its files", 0)
  end
  local root = find_root(given, positionals)
  local splits = given.split and { given.split } or folders.splits(root) or { UNSPLIT }
  if not folders.splits(root, given.split) and is_folder_of(root, given.output) then
    error(("%s would be taken for a class; choose an output outside %s"):format(given.output, root), 0)
  end
  drafts.write(given.output, function(draft)
    print(pack_splits(draft, root, splits, given))
  end)
  return 0
end

return {
  summary = "Write an image folder as WebDataset shards",
  usage = "stoker pack FOLDER [flags]",
  example = "stoker pack photos --output shards --max-side 512",
  flags = {
    output = { type = "path", default = "shards", help = "the folder for the shards, their manifest and classes.txt" },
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
