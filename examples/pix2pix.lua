-- Runs datasets/pix2pix.lua on a folder whose `train` has pairs of pictures side by side, or on some that it draws.
-- The batches are Torch7's tensors if it is installed.
--
-- usage: luajit examples/pix2pix.lua [FOLDER]

local stoker = require("stoker")

local loader = stoker.loader({
  dataset = arg[0]:gsub("[^/]*$", "") .. "datasets/pix2pix.lua",
  options = { root = arg[1] or stoker.synthetic.imagefolder("build/examples/pix2pix", { train = 8 }) },
  batch_size = 4,
  tensors = package.searchpath("torch", package.path) and "torch7" or "stoker",
})
for n, batch in loader:run() do
  local real_a, real_b = batch.input[{ {}, { 1, 3 } }], batch.input[{ {}, { 4, 6 } }]
  print(("batch %d: A has the mean %.2f, and B %.2f, from %s"):format(n, real_a:mean(), real_b:mean(), batch.path[1]))
end
