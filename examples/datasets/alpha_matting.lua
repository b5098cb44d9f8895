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
  self.foregrounds = stoker.folders.scan(stoker.files.join(options.root, "foreground"))
  self.backgrounds = stoker.folders.scan(stoker.files.join(options.root, "background"))
end

---@return integer
function AlphaMatting:size()
  return #self.foregrounds
end

---@param i integer
---@return table
function AlphaMatting:get(i)
  return {
    object = image.load(self.foregrounds[i], { channels = 4 }),
    background = image.load(random.choice(self.backgrounds)),
  }
end

---@return function
function AlphaMatting:preprocess()
  local view = T.Compose({ T.RandomResizedCrop(self.side, { scale = { 0.5, 1 } }), T.RandomHorizontalFlip() })
  return function(sample)
    local object = view(sample.object)
    local alpha = object:select(4)
    return {
      input = view(sample.background):blend(object:select({ 1, 2, 3 }), alpha):float(),
      alpha = alpha:float(),
      trimap = stoker.trimap.from_alpha(alpha, random.integer(3, 25)),
    }
  end
end

return AlphaMatting
