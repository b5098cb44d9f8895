local contenders = require("bench.frame.contenders")
local root = require("bench.frame.data").image_folder()
local settings = require("bench.frame.settings")

local on = require("bench.frame.imagenet")(root, "train", 64)
local stoker = on.stoker()
local crops = contenders.command(
  "libjpeg-turbo, crops only",
  { settings.folder .. "/decode_crops", settings.threads, settings.seconds, root }
)

return {
  { title = "ImageNet training", ours = stoker, peers = { on.dali } },
  { title = "ImageNet training", ours = stoker, peers = { on.pytorch } },
  { title = "ImageNet training", ours = stoker, peers = { crops }, figure = "time" },
  {
    title = "ImageNet training, cache_bytes",
    ours = on.stoker({ cache_bytes = 2 ^ 31 }),
    peers = { on.dali },
  },
  {
    title = ("ImageNet training, %d threads"):format(settings.threads),
    ours = stoker,
    peers = { on.stoker({ threads = 1 }, { name = "stoker, 1 thread" }) },
  },
}
