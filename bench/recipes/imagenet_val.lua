local on = require("bench.frame.imagenet")(require("bench.frame.data").image_folder(1024), "val", 64)
local stoker, peers = on.stoker(), { on.dali(), on.pytorch() }

return {
  { title = "ImageNet validation, first epoch", ours = stoker, peers = peers, figure = "first_rate" },
  { title = "ImageNet validation", headline = true, ours = stoker, peers = peers },
}
