-- Runs datasets/two_views.lua on a folder of images, or on some that it draws.
--
-- usage: luajit examples/two_views.lua [FOLDER]

local stoker = require("stoker")

local count = os.getenv("STOKER_EXAMPLE_BRIEF") == "1" and 8 or 64
local root = arg[1] or stoker.synthetic.imagefolder("build/examples/two_views", { train = count })

local loader = stoker.loader({
  dataset = arg[0]:gsub("[^/]*$", "") .. "datasets/two_views.lua",
  options = { root = root },
  batch_size = 8,
})
for n, batch in loader:run() do
  local apart = (batch.first - batch.second):abs():mean()
  print(("batch %d: two views of %s, %.2f apart on average"):format(n, batch.first:size(), apart))
  stoker.release(batch)
end
