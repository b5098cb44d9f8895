local contenders = require("bench.frame.contenders")
local data = require("bench.frame.data")
local shell = require("bench.frame.shell")
local stoker = require("stoker")

local files, image, random = stoker.files, stoker.image, stoker.random

local WIDTH, HEIGHT, SCENES, SAMPLES_EACH_THREAD = 2048, 1024, 8, 32

---Four enlarged photographs, which as PNG weigh about as much as a frame of Cityscapes.
---@return stoker.Image
local function frame(photos)
  local whole = image.new(WIDTH, HEIGHT, { 0, 0, 0 })
  for corner = 0, 3 do
    local part = image.load(random.choice(photos)):resize(WIDTH / 2, HEIGHT / 2, "bicubic")
    whole = whole:paste(part, corner % 2 * WIDTH / 2, math.floor(corner / 2) * HEIGHT / 2)
  end
  return whole
end

---Patches of random label ids above a road that is large enough for some crops to be drawn again.
---@return stoker.Mask
local function label_ids(seed)
  local patches = image.new(16, 8, 17):noise("uniform", 16, seed):paste(image.new(12, 4, 7), 2, 4)
  local field = image.new(64, 32, { 0, 0 }, "float32"):noise("gaussian", 20, seed):resize(WIDTH, HEIGHT, "bicubic")
  return stoker.mask.from(patches):resize(WIDTH, HEIGHT):displace(field, { mode = "edge" })
end

local root = data.epoch_folder("cityscapes", SAMPLES_EACH_THREAD, function(folder, count)
  local photos, frames, labels = data.photos(), folder .. "/leftImg8bit/train/town", folder .. "/gtFine/train/town"
  local function paths(i)
    return ("%s/%05d_leftImg8bit.png"):format(frames, i), ("%s/%05d_gtFine_labelIds.png"):format(labels, i)
  end
  files.make_folder(frames)
  files.make_folder(labels)
  random.seed(1)
  for i = 0, count - 1 do
    local frame_path, labels_path = paths(i % SCENES)
    if i < SCENES then
      frame(photos):save(frame_path)
      label_ids(i):save(labels_path)
    else
      shell.output({ "ln", "--", frame_path, (paths(i)) })
      shell.output({ "ln", "--", labels_path, (select(2, paths(i))) })
    end
  end
end)

data.warm(root)

local ours =
  contenders.stoker({ dataset = "examples/datasets/cityscapes.lua", options = { root = root }, batch_size = 2 })

return {
  {
    title = "Cityscapes training",
    ours = ours,
    peers = {
      contenders.python("PyTorch with torchvision", "cityscapes_torchvision.py", { root }),
      contenders.python("PyTorch with OpenCV", "cityscapes_opencv.py", { root }),
    },
  },
}
