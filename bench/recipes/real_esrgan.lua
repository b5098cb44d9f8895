local contenders = require("bench.frame.contenders")
local data = require("bench.frame.data")

local IMAGES_EACH_THREAD, BATCH_SIZE = 128, 4

local root = data.image_folder(IMAGES_EACH_THREAD)
data.warm(root)

return {
  {
    title = "Real-ESRGAN's degradation",
    ours = contenders.stoker({
      dataset = "examples/datasets/real_esrgan.lua",
      options = { root = root },
      batch_size = BATCH_SIZE,
    }),
    peers = { contenders.python("PyTorch with OpenCV", "real_esrgan_opencv.py", { root, BATCH_SIZE }) },
  },
}
