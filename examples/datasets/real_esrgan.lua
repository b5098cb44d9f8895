-- Real-ESRGAN's training pairs: a sharpened crop, and the same at a quarter of the size after two rounds of damage.

local stoker = require("stoker")
local T, random = stoker.transforms, stoker.random

local SIDE, SCALE, TARGET = 400, 4, 256

local Pairs = { accepts = { root = { type = "path", required = true, help = "a folder of images, at any depth" } } }

-- Resizes to `side` times a factor: up to `most` with the chance `up`, down to `least` with the chance `down`, or 1.
local function rescale(side, most, up, least, down)
  return function(picture)
    local drawn = random.uniform()
    local factor = drawn < up and random.uniform(1, most) or drawn < up + down and random.uniform(least, 1) or 1
    local filter = random.choice({ "opencv_area", "opencv_bilinear", "opencv_bicubic" })
    return picture:resize(math.floor(side * factor), math.floor(side * factor), filter)
  end
end

local function noise(sigma, scale)
  return T.RandomChoice({ T.RandomGaussianNoise({ 1 / 255, sigma / 255 }), T.RandomPoissonNoise({ 0.05, scale }) })
end

local crop = T.Compose({ T.RandomHorizontalFlip(), T.RandomCrop(SIDE, nil, true, 0, "reflect"), T.ToTensor() })
local jpeg, sinc = T.JPEG({ 30, 95 }), T.RandomBlur({ sinc_prob = 1, cutoff = { math.pi / 3, math.pi } })
local degrade = T.Compose({
  T.Compose({ T.RandomBlur({ sigma = { 0.2, 3 } }), rescale(SIDE, 1.5, 0.2, 0.15, 0.7), noise(30, 3), jpeg }),
  T.RandomApply({ T.RandomBlur({ sigma = { 0.2, 1.5 } }) }, 0.8),
  T.Compose({ rescale(SIDE / SCALE, 1.2, 0.3, 0.3, 0.4), noise(25, 2.5) }),
  T.RandomOrder({ jpeg, T.Compose({ rescale(SIDE / SCALE, 1, 0, 1, 0), T.RandomApply({ sinc }, 0.8) }) }),
})

function Pairs:init(options)
  self.paths = stoker.folders.scan(options.root, { extensions = stoker.folders.image_extensions })
end

function Pairs:size()
  return #self.paths
end

function Pairs:get(i)
  -- Shot noise measures its picture, so without `compute` the target would be sharpened a second time.
  local sharp = crop(stoker.image.load(self.paths[i])):unsharp(51, 8, 0.5, 10 / 255):compute()
  local x, y = random.integer(0, (SIDE - TARGET) / SCALE), random.integer(0, (SIDE - TARGET) / SCALE)
  return {
    input = degrade(sharp):crop(x, y, TARGET / SCALE, TARGET / SCALE):uint8():float(),
    target = sharp:crop(x * SCALE, y * SCALE, TARGET, TARGET),
  }
end

return Pairs
