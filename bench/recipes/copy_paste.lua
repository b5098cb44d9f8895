local contenders = require("bench.frame.contenders")
local data = require("bench.frame.data")
local synthetic = require("stoker.synthetic")

local root = data.epoch_folder("instances", 48, function(folder, count)
  synthetic.coco(folder, { train = count, val = 0, size = 640, quality = 95, backgrounds = data.photos() })
end)

return {
  {
    title = "COCO instances with jitter and copy-paste",
    ours = contenders.stoker({
      dataset = "examples/datasets/copy_paste.lua",
      options = { root = root },
      batch_size = 2,
    }),
    peers = { contenders.python("PyTorch with torchvision", "copy_paste_torchvision.py", { root }) },
  },
}
