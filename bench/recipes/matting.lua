local contenders = require("bench.frame.contenders")
local data = require("bench.frame.data")
local settings = require("bench.frame.settings")
local synthetic = require("stoker.synthetic")

local BATCH_SIZE, SAMPLES_EACH_THREAD = 4, 48

local root = data.epoch_folder("matting", SAMPLES_EACH_THREAD, function(folder, count)
  synthetic.matting(folder, { train = count, val = 4, size = 512, quality = 90, backgrounds = data.photos() })
end)

data.warm(root)

local stoker =
  contenders.stoker({ dataset = "matting", options = { data_dir = root, in_trimap = true }, batch_size = BATCH_SIZE })

local torch7 = settings.torch7_program
  and contenders.lua("TOM-Net's Torch7 loader", "bench/peers/matting_torch7.lua", {
    program = settings.torch7_program,
    opt = {
      dataset = "TOMDataset",
      nThreads = settings.threads,
      batchSize = BATCH_SIZE,
      manualSeed = 1,
      data_dir = root,
      train_list = "train.txt",
      val_list = "val.txt",
      data_aug = true,
      in_trimap = true,
      scale_h = 512,
      scale_w = 512,
      crop_h = 448,
      crop_w = 448,
      noise = 0.05,
    },
  })

local pillow = contenders.python("Pillow, only decoding the pictures", "matting_pillow.py", { root })

return {
  { title = "transparent matting, first epoch", ours = stoker, peers = { torch7 }, figure = "first_rate" },
  { title = "transparent matting", headline = true, ours = stoker, peers = { torch7 } },
  { title = "transparent matting", ours = stoker, yardstick = pillow },
}
