-- pix2pix's loader. Each file holds two pictures side by side, which are given as BGR from -1 to 1.

local stoker = require("stoker")
local T = stoker.transforms

local Pairs = { accepts = { root = { type = "path", required = true, help = "the folder that holds the splits" } } }
local augment = T.Compose({ T.Resize({ 286, 286 }, "torch7"), T.RandomCrop(256), T.RandomHorizontalFlip() })

---@param options table<string, any>
---@param split string
function Pairs:init(options, split)
  self.paths =
    stoker.folders.scan(stoker.files.join(options.root, split), { extensions = stoker.folders.image_extensions })
end

---@return integer
function Pairs:size()
  return #self.paths
end

---@param i integer
---@return table
function Pairs:get(i)
  local both = stoker.image.load(self.paths[i]):select({ 3, 2, 1 }):float()
  local width, height = math.floor(both:width() / 2), both:height()
  local pair = augment({ both:crop(0, 0, width, height), both:crop(width, 0, width, height) })
  return { input = stoker.image.concat(pair):normalize(0.5, 0.5), path = self.paths[i] }
end

return Pairs
