local contenders = require("bench.frame.contenders")
local data = require("bench.frame.data")
local settings = require("bench.frame.settings")
local shell = require("bench.frame.shell")
local stoker = require("stoker")

local FOREGROUNDS, SAMPLES_EACH_THREAD, BATCH_SIZE = 16, 96, 4

-- Samples differ much in cost, so a short timing would depend on which of them it met.
settings.prefer({ threads = 1, seconds = 20 })

local root = data.epoch_folder("composition", SAMPLES_EACH_THREAD, function(folder, count)
  local photos = data.photos()
  stoker.synthetic.composition(folder, { train = FOREGROUNDS, val = 0, size = 1600, backgrounds = photos })
  stoker.files.make_folder(folder .. "/bg")
  for i = 1, count do
    stoker.image.load(photos[(i - 1) % #photos + 1]):resize(640, 480):save(("%s/bg/%05d.jpg"):format(folder, i))
  end
  shell.output({ "mv", "--", folder .. "/train/fg", folder .. "/train/alpha", folder })
end)

data.warm(root)

local options = { fg = root .. "/fg", alpha = root .. "/alpha", bg = root .. "/bg" }
local checkout = settings.vitmatte_program

return {
  {
    title = "alpha matting",
    headline = true,
    ours = contenders.stoker({ dataset = "composition", options = options, batch_size = BATCH_SIZE }),
    peers = { checkout and contenders.python("ViTMatte's loader", "vitmatte.py", { checkout, root, BATCH_SIZE }) },
  },
}
