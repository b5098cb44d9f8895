local contenders = require("bench.frame.contenders")
local root = require("bench.frame.data").image_folder(1024)
local settings = require("bench.frame.settings")

local on = require("bench.frame.imagenet")(root, "train", 64)
local stoker, peers = on.stoker(), { on.dali(), on.pytorch() }
local one_thread = on.stoker({ threads = 1 }, { name = "stoker on 1 thread" })
local crops = contenders.command(
  "libjpeg-turbo, only decoding the crops",
  { settings.folder .. "/decode_crops", settings.threads, settings.seconds, root }
)

return {
  { title = "ImageNet training, first epoch", ours = stoker, peers = peers, figure = "first_rate" },
  { title = "ImageNet training", headline = true, ours = stoker, peers = peers },
  { title = "ImageNet training, time to the first batch", ours = stoker, peers = peers, figure = "seconds" },
  { title = "ImageNet training", ours = stoker, yardstick = crops },
  { title = "ImageNet training", ours = stoker, yardstick = one_thread },
}
