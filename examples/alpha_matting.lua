-- Runs datasets/alpha_matting.lua on soft-edged blobs that it draws.
--
-- usage: luajit examples/alpha_matting.lua [FOLDER]
-- then:  stoker preview examples/datasets/alpha_matting.lua --set root=FOLDER

local stoker = require("stoker")
local image, texture = stoker.image, stoker.synthetic.texture

local root = arg[1] or "build/examples/alpha_matting"
stoker.files.make_folder(root .. "/foreground")
stoker.files.make_folder(root .. "/background")
for i = 1, 8 do
  local alpha = image.new(256, 256, 0):paste(image.new(80 + 10 * i, 120, 255), 40, 70):blur(31, 5)
  image.concat({ texture(256, 256, i):hue(0.5), alpha }):save(("%s/foreground/%d.png"):format(root, i))
  texture(320, 240, 100 + i):save(("%s/background/%d.jpg"):format(root, i))
end

local loader = stoker.loader({
  dataset = arg[0]:gsub("[^/]*$", "") .. "datasets/alpha_matting.lua",
  options = { root = root, size = 192 },
  batch_size = 4,
})
for n, batch in loader:run() do
  local unknown = 100 * batch.trimap:eq(1):mean()
  print(("batch %d: input %s, trimap %s, %.0f%% unknown"):format(n, batch.input:size(), batch.trimap:size(), unknown))
  stoker.release(batch)
end
