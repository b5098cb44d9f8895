-- Semantic segmentation: ROOT/images/NAME.jpg has the classes of its pixels in ROOT/masks/NAME.png,
-- a grey or palette picture in which 255 means "ignore".

local stoker = require("stoker")
local T, files = stoker.transforms, stoker.files

local Segmentation = {
  accepts = {
    root = { type = "path", required = true, help = "the folder that holds images/ and masks/" },
    size = { type = "integer", min = 2, default = 480, help = "the side of the output" },
    alpha_channel = { type = "boolean", help = "true if each mask is class 1 painted on a transparent ground" },
  },
  fields = { target = { dtype = "int64" } },
}

---@param options table<string, any>
---@param split string
function Segmentation:init(options, split)
  self.root, self.side, self.alpha_channel = options.root, options.size, options.alpha_channel
  self.training = stoker.is_training(split)
  self.names = stoker.strings(stoker.folders.list(files.join(options.root, "images"), "files"))
end

---@return integer
function Segmentation:size()
  return #self.names
end

---@param i integer
---@return table
function Segmentation:get(i)
  local name = self.names[i]
  local mask_path = files.join(self.root, "masks", name:gsub("%.%w+$", "") .. ".png")
  local target = stoker.mask.load(mask_path, { alpha_channel = self.alpha_channel })
  return {
    input = stoker.image.load(files.join(self.root, "images", name)),
    target = self.alpha_channel and stoker.mask.from(target:ge(128)) or target,
  }
end

-- The mask follows the geometry, is never blended, is padded with 255, and is left out of colour steps.
---@return stoker.Transform
function Segmentation:preprocess()
  local side = self.side
  local normalize = T.Normalize({ 0.485, 0.456, 0.406 }, { 0.229, 0.224, 0.225 })
  if not self.training then
    return T.Compose({ T.Resize(side), T.CenterCrop(side), normalize })
  end
  return T.Compose({
    T.Resize(function()
      return stoker.random.integer(math.floor(side / 2), 2 * side)
    end),
    T.RandomHorizontalFlip(),
    T.RandomCrop(side, { pad_if_needed = true }),
    T.ColorJitter(0.3, 0.3, 0.3),
    normalize,
  })
end

return Segmentation
