-- Cityscapes as it is unpacked, with mmsegmentation's training recipe. Targets are the train ids 0 to 18, or 255.

local stoker = require("stoker")
local T, files = stoker.transforms, stoker.files

local TRAIN_IDS, IGNORE = {}, 255
for class, id in ipairs({ 7, 8, 11, 12, 13, 17, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 31, 32, 33 }) do
  TRAIN_IDS[id] = class - 1
end

local Cityscapes = {
  accepts = { root = { type = "path", required = true, help = "the folder that holds leftImg8bit/ and gtFine/" } },
  fields = { target = { dtype = "int64" } },
}

function Cityscapes:init(options, split)
  self.labels, self.training = files.join(options.root, "gtFine", split), stoker.is_training(split)
  self.paths = stoker.folders.scan(files.join(options.root, "leftImg8bit", split), { extensions = { "png" } })
end

function Cityscapes:size()
  return #self.paths
end

function Cityscapes:get(i)
  local path = self.paths[i]
  local name = path:match("[^/]*/[^/]*$"):gsub("leftImg8bit%.png$", "gtFine_labelIds.png")
  local ids = stoker.mask.load(files.join(self.labels, name))
  return { input = stoker.image.load(path), target = ids:remap(TRAIN_IDS, IGNORE) }
end

function Cityscapes:preprocess()
  local normalize = T.Normalize({ 0.485, 0.456, 0.406 }, { 0.229, 0.224, 0.225 })
  if not self.training then
    return normalize
  end
  return T.Compose({
    T.ScaleJitter({ 2048, 1024 }, { 0.5, 2 }),
    -- A picture of another shape may come out too small, and is then padded with the mean colour and with 255.
    T.RandomCrop({ 512, 1024 }, { cat_max_ratio = 0.75, pad_if_needed = true, fill = { 124, 116, 104 } }),
    T.RandomHorizontalFlip(),
    T.RandomPhotometricDistort(),
    normalize,
  })
end

return Cityscapes
