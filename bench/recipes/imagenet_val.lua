local on = require("bench.frame.imagenet")(require("bench.frame.data").image_folder(), "val", 64)
local stoker = on.stoker()

return {
  { title = "ImageNet validation", ours = stoker, peers = { on.dali } },
  { title = "ImageNet validation", ours = stoker, peers = { on.pytorch } },
}
