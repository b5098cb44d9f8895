local contenders = require("bench.frame.contenders")
local root = require("bench.frame.annotated")

local options = { root = root, annotations = "coco.json" }

return {
  {
    title = "pose training",
    headline = true,
    ours = contenders.stoker({ dataset = "pose", options = options, batch_size = 32 }),
    peers = { contenders.python("PyTorch with OpenCV", "pose_opencv.py", { root .. "/coco.json" }) },
  },
}
