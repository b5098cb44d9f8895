-- Images in a folder for each class, with the ImageNet recipe.

local stoker = require("stoker")

---@class stoker.datasets.ImageFolder
local ImageFolder = {
  accepts = stoker.imagenet.accepts({
    root = { type = "path", required = true, help = "the folder of classes, or of splits that hold them" },
    allow_empty = { type = "boolean", default = false, help = "accept a class without images" },
    label_base = { one_of = { 0, 1 }, default = 1, help = "the first class's label" },
    exif = { type = "boolean", default = true, help = "turn photographs upright" },
    index_cache = { type = "path|boolean", help = "the folder for the index cache, or false for none" },
    interpolation = stoker.imagenet.variations.interpolation,
    augment = stoker.imagenet.variations.augment,
  }),
  fields = { target = { dtype = "int64" } },
}

---@param options table<string, any>
---@param split string
function ImageFolder:init(options, split)
  self.options, self.split, self.decoding = options, split, { exif = options.exif }
  self.paths, self.labels, self.classes = stoker.folders.scan_classes(options.root, {
    split = split,
    allow_empty = options.allow_empty,
    label_base = options.label_base,
    index_cache = options.index_cache,
  })
end

---@return integer
function ImageFolder:size()
  return #self.paths
end

---@param i integer
---@return table
function ImageFolder:get(i)
  return { input = stoker.image.load(self.paths[i], self.decoding), target = self.labels[i] }
end

---@param i integer
---@return string
function ImageFolder:will_read(i)
  return self.paths[i]
end

---@param i integer
---@return integer width, integer height
function ImageFolder:image_size(i)
  return stoker.image.size(self.paths[i], self.decoding)
end

---@return stoker.Transform
function ImageFolder:preprocess()
  local options = self.options
  return stoker.imagenet.recipe(
    self.split,
    options,
    { interpolation = options.interpolation, augment = options.augment }
  )
end

return ImageFolder
