local on = require("bench.frame.imagenet")(require("bench.frame.data").image_folder(512), "train", 64)
local stoker = on.stoker({}, { epochs = 19, stall = true })

return {
  rounds = 1,
  { title = "ImageNet training, peak memory in 20 epochs", ours = stoker, figure = "memory" },
  { title = "ImageNet training, its growth after the first epoch", ours = stoker, figure = "growth" },
}
