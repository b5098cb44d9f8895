-- Runs datasets/deit.lua on a folder of classes, or on some that it draws.
--
-- usage: luajit examples/deit.lua [FOLDER]

local stoker = require("stoker")

local count = os.getenv("STOKER_EXAMPLE_BRIEF") == "1" and 16 or 64
local root = arg[1] or stoker.synthetic.imagefolder("build/examples/deit", { train = count })

local loader = stoker.loader({
  dataset = arg[0]:gsub("[^/]*$", "") .. "datasets/deit.lua",
  options = { root = root },
  batch_size = 8,
})
for n, batch in loader:run() do
  local line = "batch %d: pictures of %s and soft labels of %s, whose likeliest class has %.2f on average"
  print(line:format(n, batch.input:size(), batch.target:size(), batch.target:max(2):mean()))
  stoker.release(batch)
end
