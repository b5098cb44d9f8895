-- Makes one of each kind of value that has methods.

local stoker = require("stoker")

local folder = ...

local function image()
  return stoker.image.new(8, 8, 0)
end

local function keypoints()
  return stoker.keypoints({ { 1, 1 } }, 8, 8)
end

local function tensor()
  return stoker.tensor.zeros("float32", 2, 8, 8)
end

return {
  image = image,
  keypoints = keypoints,
  tensor = tensor,
  strings = stoker.strings,
  boxes = function()
    return stoker.boxes({ { 0, 0, 1, 1 } }, 8, 8)
  end,
  clip = function()
    return stoker.clip({ image() })
  end,
  dataloader = function()
    local train, val =
      stoker.dataloader.create({ dataset = folder .. "/scripts/numbers.lua", batchSize = 1, nThreads = 0 })
    val:close()
    return train
  end,
  flow = function()
    return stoker.flow.from(tensor())
  end,
  ["frame folder"] = function()
    return stoker.video.folder(folder .. "/inputs/videos/cat/v")
  end,
  loader = function()
    return stoker.loader({ dataset = folder .. "/scripts/numbers.lua", threads = 0 })
  end,
  mask = function()
    return stoker.mask.from(image())
  end,
  shape = function()
    return tensor():size()
  end,
  target = function()
    return stoker.targets.heatmaps(keypoints(), { size = 3 })
  end,
  video = function()
    return stoker.video.open(folder .. "/inputs/videos/cat.mkv")
  end,
}
