local on = require("bench.frame.imagenet")(require("bench.frame.data").image_folder(), "val", 64)
local stoker = on.stoker()

return {
  { title = "ImageNet validation", ours = stoker, peers = { on.dali }, at_least = 2.2 },
  { title = "ImageNet validation", ours = stoker, peers = { on.pytorch } },
}
