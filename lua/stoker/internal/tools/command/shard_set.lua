-- The files that `stoker pack` writes. They stay hidden until all are complete, so that part of a
-- dataset is never taken for the whole.

local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local tar_writer = require("stoker.internal.read.archives.writer")

local shard_set = {}

---@class stoker.internal.ShardSet
---@field _folder string
---@field _shard_bytes number
---@field _names string[] of the files that are hidden so far
---@field _writer stoker.internal.TarWriter?
---@field _classes string?
---@field _prefix string
---@field _shards integer with this prefix
local ShardSet = {}
ShardSet.__index = ShardSet

---@param folder string
---@param prefixes string[] those that will be written
---@param shard_bytes number a shard ends with the sample that takes it to this size
---@return stoker.internal.ShardSet
function shard_set.new(folder, prefixes, shard_bytes)
  files.make_folder(folder)
  for _, name in ipairs(files.list(folder)) do
    for _, prefix in ipairs(prefixes) do
      if name:match("^(.*)%-%d+%.tar$") == prefix then
        error(files.join(folder, name) .. " exists; remove the old shards, or choose another folder", 0)
      end
    end
  end
  return setmetatable({ _folder = folder, _shard_bytes = shard_bytes, _names = {} }, ShardSet)
end

---@param name string
---@return string
function ShardSet:_hidden(name)
  return files.join(self._folder, "." .. name)
end

function ShardSet:_end_shard()
  if self._writer then
    self._writer:finish()
    self._writer = nil
  end
end

---Samples from here on go to shards named PREFIX-000000.tar and so on.
---@param prefix string
function ShardSet:begin(prefix)
  self:_end_shard()
  self._prefix, self._shards = prefix, 0
end

---@param key string
---@param members string[][] an extension and bytes for each
function ShardSet:add(key, members)
  if not self._writer or self._writer.size >= self._shard_bytes then
    self:_end_shard()
    local name = ("%s-%06d.tar"):format(self._prefix, self._shards)
    self._names[#self._names + 1], self._shards = name, self._shards + 1
    self._writer = tar_writer.open(self:_hidden(name))
  end
  for _, member in ipairs(members) do
    self._writer:add(key .. "." .. member[1], member[2])
  end
end

---How many shards have the current prefix.
---@return integer
function ShardSet:shards()
  return self._shards
end

---Records the class names, which shards already in the folder must share.
---@param classes string[]
function ShardSet:name_classes(classes)
  for _, class in ipairs(classes) do
    if class:find("[\r\n]") or not class:find("%S") then
      error(("the class %q cannot be a line of classes.txt; rename its folder"):format(class), 0)
    end
  end
  local text, path = table.concat(classes, "\n") .. "\n", files.join(self._folder, "classes.txt")
  if self._classes and self._classes ~= text then
    error("the splits have different classes, and no training split numbers them; pack each by itself", 0)
  elseif files.exists(path) and files.read(path) ~= text then
    errors.bad_data(path, "it names other classes than these; choose another folder")
  end
  self._classes = text
end

function ShardSet:publish()
  self:_end_shard()
  files.write(files.join(self._folder, "classes.txt"), self._classes)
  for _, name in ipairs(self._names) do
    assert(os.rename(self:_hidden(name), files.join(self._folder, name)))
  end
end

---Removes whatever was not published.
function ShardSet:discard()
  if self._writer then
    self._writer:close()
  end
  for _, name in ipairs(self._names) do
    os.remove(self:_hidden(name))
  end
end

return shard_set
