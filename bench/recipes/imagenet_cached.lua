-- Every contender holds all the images decoded.

local settings = require("bench.frame.settings")

local on = require("bench.frame.imagenet")(require("bench.frame.data").image_folder(512), "train", 64)

return {
  {
    title = "ImageNet training with `cache_bytes`",
    headline = true,
    ours = on.stoker({ cache_bytes = settings.threads * 2 ^ 31 }),
    peers = { on.dali("held"), on.pytorch("held") },
  },
}
