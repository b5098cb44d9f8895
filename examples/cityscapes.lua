-- Runs datasets/cityscapes.lua on streets that it draws: sky, buildings, a road and cars.
--
-- usage: luajit examples/cityscapes.lua [FOLDER]
-- then:  stoker preview examples/datasets/cityscapes.lua --set root=FOLDER

local stoker = require("stoker")
local image, random = stoker.image, stoker.random

local root = arg[1] or "build/examples/cityscapes"
local count = os.getenv("STOKER_EXAMPLE_BRIEF") == "1" and 2 or 16
local WIDTH, HEIGHT = 2048, 1024
local BONNET, ROAD, BUILDING, SKY, CAR = 1, 7, 11, 23, 26

stoker.files.make_folder(root .. "/leftImg8bit/train/town")
stoker.files.make_folder(root .. "/gtFine/train/town")
for i = 1, count do
  local ids = image.new(WIDTH, HEIGHT, SKY)
  for x = 0, WIDTH, 256 do
    ids = ids:paste(image.new(256, HEIGHT, BUILDING), x, random.integer(50, 400))
  end
  ids = ids:paste(image.new(WIDTH, HEIGHT, ROAD), 0, 550):paste(image.new(WIDTH, 80, BONNET), 0, HEIGHT - 80)
  for _ = 1, 4 do
    ids = ids:paste(image.new(300, 160, CAR), random.integer(0, WIDTH), random.integer(480, 750))
  end
  local colours = image.concat({ ids:linear(8), ids:linear(5, 50), ids:linear(-7, 200) })
  colours:save(("%s/leftImg8bit/train/town/town_%06d_leftImg8bit.png"):format(root, i))
  ids:save(("%s/gtFine/train/town/town_%06d_gtFine_labelIds.png"):format(root, i))
end

local loader = stoker.loader({
  dataset = arg[0]:gsub("[^/]*$", "") .. "datasets/cityscapes.lua",
  options = { root = root },
  batch_size = 2,
})
for n, batch in loader:run() do
  local road, ignored = 100 * batch.target:eq(0):mean(), 100 * batch.target:eq(255):mean()
  print(("batch %d: input %s, %.0f%% road, %.0f%% ignored"):format(n, batch.input:size(), road, ignored))
  stoker.release(batch)
end
