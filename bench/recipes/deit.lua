local contenders = require("bench.frame.contenders")
local root = require("bench.frame.data").image_folder(1024)

return {
  {
    title = "DeiT's recipe",
    headline = true,
    ours = contenders.stoker({ dataset = "examples/datasets/deit.lua", options = { root = root }, batch_size = 64 }),
    peers = { contenders.python("PyTorch with timm", "deit_timm.py", { root }) },
  },
}
