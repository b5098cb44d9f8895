local contenders = require("bench.frame.contenders")
local data = require("bench.frame.data")
local settings = require("bench.frame.settings")
local synthetic = require("stoker.synthetic")

local CLIPS_EACH_THREAD, FRAMES = 8, 60

-- Samples differ much in cost, so a short timing would depend on which of them it met.
settings.prefer({ threads = 1, seconds = 20 })

local root = data.epoch_folder("video_matting", CLIPS_EACH_THREAD, function(folder, count)
  synthetic.video_matting(folder, { train = count, val = 0, frames = FRAMES, size = 768, backgrounds = data.photos() })
end)

data.warm(root)

-- The original leaves compositing to its trainer.
local options =
  { root = root .. "/mattes", bg_images = root .. "/bg_images", bg_videos = root .. "/bg_videos", composite = false }
local checkout = settings.rvm_program

return {
  {
    title = "video matting",
    headline = true,
    ours = contenders.stoker({ dataset = "video_matting", options = options, batch_size = 1 }),
    peers = {
      checkout and contenders.python("RobustVideoMatting's loader", "robust_video_matting.py", { checkout, root }),
    },
  },
}
