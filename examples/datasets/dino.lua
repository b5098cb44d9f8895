-- DINO's multi-crop (Caron et al., 2021): two large views and eight small ones of each image under a folder.

local stoker = require("stoker")
local T, imagenet = stoker.transforms, stoker.imagenet

local DINO = { accepts = { root = { type = "path", required = true, help = "a folder of images, at any depth" } } }

function DINO:init(options)
  self.paths = stoker.folders.scan(options.root, { extensions = stoker.folders.image_extensions })
end

function DINO:size()
  return #self.paths
end

function DINO:get(i)
  return { picture = stoker.image.load(self.paths[i]) }
end

local function view(side, scale, blur_chance, solarize_chance)
  return T.Compose({
    T.RandomResizedCrop(side, scale, { interpolation = "bicubic" }),
    T.RandomHorizontalFlip(),
    T.RandomApply({ T.ColorJitter(0.4, 0.4, 0.2, 0.1) }, 0.8),
    T.RandomGrayscale(0.2),
    T.RandomApply({ T.GaussianBlur(9, { 0.1, 2 }) }, blur_chance),
    T.RandomSolarize(128, solarize_chance),
    T.Normalize(imagenet.mean, imagenet.std),
  })
end

-- Each call draws afresh. The views share one image, so the file is decoded once.
function DINO.preprocess()
  local first, second, small =
    view(224, { 0.4, 1 }, 1, 0), view(224, { 0.4, 1 }, 0.1, 0.2), view(96, { 0.05, 0.4 }, 0.5, 0)
  return function(sample)
    local crops = { first(sample.picture), second(sample.picture) }
    for i = 3, 10 do
      crops[i] = small(sample.picture)
    end
    return { crops = crops }
  end
end

return DINO
