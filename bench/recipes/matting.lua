local contenders = require("bench.frame.contenders")
local data = require("bench.frame.data")
local settings = require("bench.frame.settings")
local synthetic = require("stoker.synthetic")

local BATCH_SIZE = 4

local root = data.folder("matting", function(folder)
  synthetic.matting(folder, { train = 64, val = 4, size = 512, quality = 90, backgrounds = data.photos() })
end)

local stoker =
  contenders.stoker({ dataset = "matting", options = { data_dir = root, in_trimap = true }, batch_size = BATCH_SIZE })

local torch7 = settings.torch7_program
  and contenders.lua("Torch7 loader", "bench/peers/matting_torch7.lua", {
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

local pillow = contenders.python("Pillow, decoding only", "matting_pillow.py", { root })

return {
  { title = "matting with trimaps", ours = stoker, peers = { torch7 } },
  { title = "matting with trimaps", ours = stoker, peers = { pillow }, figure = "time" },
  { title = "matting with trimaps, peak", ours = stoker, figure = "memory" },
}
