-- The steps of fb.resnet.torch's ImageNet recipe that round otherwise than torchvision's.

local arguments = require("stoker.internal.augment.arguments")
local clip = require("stoker.internal.values.clip")
local transform = require("stoker.internal.augment.transform")

local resnet = {}

local ceil, floor = math.ceil, math.floor

---Brings the shorter side to `size`.
---@param size stoker.Size
---@param filter stoker.Filter
---@return stoker.Transform
function resnet.Scale(size, filter)
  local sides = arguments.crop_size(size, "imagenet.recipe")
  return transform.geometric("imagenet.recipe", function(sample, width, height, ctx)
    local side, shorter = sides(ctx), math.min(width, height)
    sample:move("resize", floor(width / shorter * side), floor(height / shorter * side), filter)
  end)
end

---@param size stoker.Size
---@return stoker.Transform
function resnet.CenterCrop(size)
  local sides = arguments.crop_size(size, "imagenet.recipe")
  return transform.geometric("imagenet.recipe", function(sample, width, height, ctx)
    local w, h = sides(ctx)
    sample:move("crop", ceil((width - w) / 2), ceil((height - h) / 2), w, h)
  end)
end

---Each image becomes a clip: its centre and its corners in reading order, then those of its mirror image.
---@param side integer
---@return stoker.Transform
function resnet.TenCrop(side)
  return transform.Joint(function(width, height)
    local across, down = width - side, height - side
    local places = { { ceil(across / 2), ceil(down / 2) }, { 0, 0 }, { across, 0 }, { 0, down }, { across, down } }
    return function(picture)
      local crops, mirrored = {}, picture:hflip()
      for i, place in ipairs(places) do
        crops[i] = picture:crop(place[1], place[2], side, side)
        crops[i + #places] = mirrored:crop(place[1], place[2], side, side)
      end
      return clip.from(crops)
    end
  end)
end

return resnet
