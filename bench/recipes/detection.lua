local contenders = require("bench.frame.contenders")
local root = require("bench.frame.annotated")

local options = { root = root, format = "coco", annotations = "coco.json" }

return {
  {
    title = "YOLO detection training",
    headline = true,
    ours = contenders.stoker({ dataset = "detection", options = options, batch_size = 8 }),
    peers = { contenders.python("PyTorch with OpenCV", "detection_opencv.py", { root .. "/coco.json" }) },
  },
}
