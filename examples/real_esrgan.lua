-- Runs datasets/real_esrgan.lua on a folder of images, or on some that it draws.
--
-- usage: luajit examples/real_esrgan.lua [FOLDER]

local stoker = require("stoker")

local count = os.getenv("STOKER_EXAMPLE_BRIEF") == "1" and 8 or 48
local root = arg[1] or stoker.synthetic.imagefolder("build/examples/real_esrgan", { train = count })

local loader = stoker.loader({
  dataset = arg[0]:gsub("[^/]*$", "") .. "datasets/real_esrgan.lua",
  options = { root = root },
  batch_size = 12,
})
for n, batch in loader:run() do
  print(("batch %d: %s to be restored to %s"):format(n, batch.input:size(), batch.target:size()))
  stoker.release(batch)
end
