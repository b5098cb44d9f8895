local contenders = require("bench.frame.contenders")
local root = require("bench.frame.annotated")

local options = { root = root, annotations = "mix.json" }

return {
  {
    title = "multi-person pose training",
    ours = contenders.stoker({ dataset = "multipose", options = options, batch_size = 2 }),
    peers = { contenders.python("PyTorch with OpenCV", "multipose_opencv.py", { root .. "/mix.json" }) },
  },
}
