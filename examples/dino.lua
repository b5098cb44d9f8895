-- Runs datasets/dino.lua on a folder of images, or on some that it draws.
--
-- usage: luajit examples/dino.lua [FOLDER]

local stoker = require("stoker")

local count = os.getenv("STOKER_EXAMPLE_BRIEF") == "1" and 8 or 64
local root = arg[1] or stoker.synthetic.imagefolder("build/examples/dino", { train = count })

local loader = stoker.loader({
  dataset = arg[0]:gsub("[^/]*$", "") .. "datasets/dino.lua",
  options = { root = root },
  batch_size = 8,
})
for n, batch in loader:run() do
  local crops = batch.crops
  print(("batch %d: %d crops, from %s to %s"):format(n, #crops, crops[1]:size(), crops[#crops]:size()))
  stoker.release(batch)
end
