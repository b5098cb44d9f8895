-- Two independently augmented views of each image under a folder, as SimCLR and MoCo use.

local stoker = require("stoker")
local T = stoker.transforms

local TwoViews = {
  accepts = {
    root = { type = "path", required = true, help = "a folder of images, at any depth" },
    size = { type = "integer", min = 1, default = 224, help = "the side of each view" },
  },
}

---@param options table<string, any>
function TwoViews:init(options)
  self.paths, self.side =
    stoker.folders.scan(options.root, { extensions = stoker.folders.image_extensions }), options.size
end

---@return integer
function TwoViews:size()
  return #self.paths
end

-- The views share one image, so the file is decoded once.
---@param i integer
---@return table
function TwoViews:get(i)
  local picture = stoker.image.load(self.paths[i])
  return { first = picture, second = picture }
end

-- A transform draws once for each call, so each view needs a call of its own.
---@return stoker.Transform
function TwoViews:preprocess()
  local augment = T.Compose({
    T.RandomResizedCrop(self.side, { scale = { 0.2, 1 } }),
    T.RandomHorizontalFlip(),
    T.RandomApply({ T.ColorJitter(0.4, 0.4, 0.4, 0.1) }, 0.8),
    T.RandomGrayscale(0.2),
    T.RandomApply({ T.GaussianBlur(2 * math.floor(self.side / 20) + 1) }, 0.5),
    T.Normalize({ 0.485, 0.456, 0.406 }, { 0.229, 0.224, 0.225 }),
  })
  return T.Compose({ T.On("first", augment), T.On("second", augment) })
end

return TwoViews
