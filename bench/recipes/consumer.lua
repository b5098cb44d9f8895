-- The consumer is one thread, so its time for a sample bounds the rate however many workers there are.

local on = require("bench.frame.imagenet")(require("bench.frame.data").image_folder(2048), "train", 4)
local stoker = on.stoker()

return {
  { title = "the consumer's CPU time with batches of 4, first epoch", ours = stoker, figure = "first_cpu" },
  { title = "the consumer's CPU time with batches of 4, later epochs", ours = stoker, figure = "cpu" },
}
