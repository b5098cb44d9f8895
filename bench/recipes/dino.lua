local contenders = require("bench.frame.contenders")
local root = require("bench.frame.data").image_folder(256)

return {
  {
    title = "DINO's multi-crop",
    ours = contenders.stoker({ dataset = "examples/datasets/dino.lua", options = { root = root }, batch_size = 16 }),
    peers = {
      contenders.python("torchvision on Pillow images", "dino_torchvision.py", { root, "pillow" }),
      contenders.python("torchvision on tensors", "dino_torchvision.py", { root, "tensors" }),
    },
  },
}
