local contenders = require("bench.frame.contenders")
local data = require("bench.frame.data")
local settings = require("bench.frame.settings")
local shell = require("bench.frame.shell")
local stoker = require("stoker")

local FOREGROUNDS, SAMPLES_EACH_THREAD, BATCH_SIZE = 16, 96, 4

-- Samples differ much in cost, so a short timing would depend on which of them it met.
settings.prefer({ threads = 1, seconds = 20 })

---As of glass or lace: the shape has a wide edge, and shows a grey photograph where it was opaque.
---@param folder string
local function make_translucent(folder)
  local photos = data.photos()
  for i, path in ipairs(stoker.folders.scan(folder)) do
    local shape = stoker.image.load(path, { channels = 1 }):blur(101, 30):float()
    local veil = stoker.image.load(photos[(i - 1) % #photos + 1]):resize(shape:width(), shape:height()):grayscale()
    shape:mul(veil:float():linear(0.8, 0.1)):uint8():save(path)
  end
end

---@param title string
---@param is_translucent boolean
---@return bench.Row
local function row(title, is_translucent)
  local name = is_translucent and "composition_translucent" or "composition"
  local root = data.epoch_folder(name, SAMPLES_EACH_THREAD, function(folder, count)
    local photos = data.photos()
    stoker.synthetic.composition(folder, { train = FOREGROUNDS, val = 0, size = 1600, backgrounds = photos })
    stoker.files.make_folder(folder .. "/bg")
    for i = 1, count do
      stoker.image.load(photos[(i - 1) % #photos + 1]):resize(640, 480):save(("%s/bg/%05d.jpg"):format(folder, i))
    end
    shell.output({ "mv", "--", folder .. "/train/fg", folder .. "/train/alpha", folder })
    if is_translucent then
      make_translucent(folder .. "/alpha")
    end
  end)
  data.warm(root)
  local options = { fg = root .. "/fg", alpha = root .. "/alpha", bg = root .. "/bg" }
  local checkout = settings.vitmatte_program
  return {
    title = title,
    headline = not is_translucent,
    ours = contenders.stoker({ dataset = "composition", options = options, batch_size = BATCH_SIZE }),
    peers = { checkout and contenders.python("ViTMatte's loader", "vitmatte.py", { checkout, root, BATCH_SIZE }) },
  }
end

return { row("alpha matting", false), row("alpha matting of translucent objects", true) }
