-- Ordinary alpha matting: composites ROOT/foreground/NAME.png, which has an alpha channel, over a
-- random picture from ROOT/background, and draws a trimap of random width.

local stoker = require("stoker")
local T, image, random = stoker.transforms, stoker.image, stoker.random

local AlphaMatting = {
  accepts = {
    root = { type = "path", required = true },
    size = { type = "integer", min = 1, default = 320 },
  },
}

---@param options table
function AlphaMatting:init(options)
  self.side = options.size
  local images_only = { extensions = stoker.folders.image_extensions }
  self.foregrounds = stoker.folders.scan(stoker.files.join(options.root, "foreground"), images_only)
  self.backgrounds = stoker.folders.scan(stoker.files.join(options.root, "background"), images_only)
end

---@return integer
function AlphaMatting:size()
  return #self.foregrounds
end

---@param i integer
---@return table
function AlphaMatting:get(i)
  local rgba = image.load(self.foregrounds[i], { channels = 4 })
  return {
    object = { colours = rgba:select({ 1, 2, 3 }), alpha = stoker.alpha.from(rgba) },
    background = image.load(random.choice(self.backgrounds)),
  }
end

---@return function
function AlphaMatting:preprocess()
  local view = T.Compose({ T.RandomResizedCrop(self.side, { scale = { 0.5, 1 } }), T.RandomHorizontalFlip() })
  local jitter = T.ColorJitter(0.3, 0.3, 0.3) -- It leaves the alpha as it is.
  return function(sample)
    local object = jitter(view(sample.object))
    return {
      input = view(sample.background):blend(object.colours, object.alpha):float(),
      alpha = object.alpha,
      trimap = stoker.trimap.from_alpha(object.alpha, random.integer(3, 25), nil, "ellipse"),
    }
  end
end

return AlphaMatting
