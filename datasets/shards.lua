-- Labelled images in WebDataset tar files, with the ImageNet recipe.

local stoker = require("stoker")
local tar = stoker.tar

---@class stoker.datasets.Shards
local Shards = {
  accepts = stoker.imagenet.accepts({
    root = { type = "path|table", required = true, help = "a folder of shards, a shard or a brace pattern" },
    image = { type = "string|table", help = "the image member's extension, or a list; any image's by default" },
    label = { type = "string|boolean", default = "cls", help = "that of the class number, or false for none" },
    label_base = { one_of = { 0, 1 }, default = 1, help = "the first class's label" },
    exif = { type = "boolean", default = true, help = "turn photographs upright" },
    index_cache = { type = "path|boolean", help = "the folder for the index cache, or false for none" },
    interpolation = stoker.imagenet.variations.interpolation,
    augment = stoker.imagenet.variations.augment,
    manifest = { type = "path|boolean", help = "the manifest, if it is not beside the shards, or false for none" },
    progress = { type = "boolean", help = "show progress while shards without a manifest are indexed" },
  }),
  fields = { target = { dtype = "int64" } },
}

---The names that `stoker pack` leaves beside the shards, if they are there.
---@param shard string
---@return string[]?
local function read_classes(shard)
  local path = stoker.files.beside(shard, "classes.txt")
  if path then
    local classes = {}
    for _, name in stoker.lists.lines(path, { encoding = "bytes" }) do
      classes[#classes + 1] = name
    end
    return classes
  end
end

---@param options table<string, any>
---@param split string
function Shards:init(options, split)
  assert(options.label ~= true, 'label must be an extension, such as "cls", or false')
  self.options, self.split, self.decoding = options, split, { exif = options.exif }
  self.index = tar.open(
    options.root,
    { split = split, index_cache = options.index_cache, manifest = options.manifest, progress = options.progress }
  )
  self.classes = read_classes(self.index.paths[1])
end

---@return integer
function Shards:size()
  return self.index.count
end

---@param i integer
---@return integer
function Shards:label(i)
  local text, name = tar.read(self.index, i, self.options.label)
  local digits = #text < 16 and text:match("^%s*(%d+)%s*$")
  if not digits then
    stoker.bad_data(name, ("expected a class number from 0, found %q"):format(text:sub(1, 40)))
  end
  return tonumber(digits) + self.options.label_base
end

---@param i integer
---@return table
function Shards:get(i)
  local image = tar.image(self.index, i, self.options.image, self.decoding)
  return { input = image, target = self.options.label and self:label(i) or nil }
end

---@param i integer
---@return string path, integer offset, integer size
function Shards:will_read(i)
  return tar.locate(self.index, i)
end

---@param i integer
---@return integer width, integer height
function Shards:image_size(i)
  return tar.image_size(self.index, i, self.options.image, self.decoding)
end

---@return integer[]
function Shards:shard_sizes()
  return tar.shard_sizes(self.index)
end

---@return table
function Shards:fingerprint()
  return tar.fingerprint(self.index)
end

---@return stoker.Transform
function Shards:preprocess()
  local options = self.options
  return stoker.imagenet.recipe(
    self.split,
    options,
    { interpolation = options.interpolation, augment = options.augment }
  )
end

return Shards
