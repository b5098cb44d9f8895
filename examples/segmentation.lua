-- Runs datasets/segmentation.lua on pictures that it draws: rectangles whose colour is their class.
--
-- usage: luajit examples/segmentation.lua [FOLDER]
-- then:  stoker preview examples/datasets/segmentation.lua --set root=FOLDER

local stoker = require("stoker")
local image, random = stoker.image, stoker.random

local root = arg[1] or "build/examples/segmentation"
local count = os.getenv("STOKER_EXAMPLE_BRIEF") == "1" and 8 or 64
local COLOURS = { { 220, 60, 50 }, { 60, 190, 80 }, { 60, 90, 230 } }

stoker.files.make_folder(root .. "/images")
stoker.files.make_folder(root .. "/masks")
for i = 1, count do
  local picture, classes = stoker.synthetic.texture(320, 240, i), image.new(320, 240, { 0 })
  for class, colour in ipairs(COLOURS) do
    local width, height = random.integer(40, 120), random.integer(40, 120)
    local x, y = random.integer(0, 320 - width), random.integer(0, 240 - height)
    picture = picture:paste(image.new(width, height, colour), x, y)
    classes = classes:paste(image.new(width, height, { class }), x, y)
  end
  picture:save(("%s/images/%03d.jpg"):format(root, i))
  classes:save(("%s/masks/%03d.png"):format(root, i))
end

local loader = stoker.loader({
  dataset = arg[0]:gsub("[^/]*$", "") .. "datasets/segmentation.lua",
  options = { root = root, size = 192 },
  batch_size = 8,
})
for n, batch in loader:run() do
  local ignored = 100 * batch.target:eq(255):mean()
  print(("batch %d: input %s, target %s, %.0f%% ignored"):format(n, batch.input:size(), batch.target:size(), ignored))
  stoker.release(batch)
end
