local contenders = require("bench.frame.contenders")
local data = require("bench.frame.data")
local image = require("stoker.image")

local WIDTH, HEIGHT, TILES_ACROSS = 4000, 3000, 4
local DISTINCT, LINKS_EACH_THREAD = 8, 80

---A collage of enlarged photographs, with a sensor's grain, weighs what a phone's picture does.
---@param photos string[]
---@param number integer
---@return any
local function collage(photos, number)
  local width, height = WIDTH / TILES_ACROSS, HEIGHT / TILES_ACROSS
  local picture = image.new(WIDTH, HEIGHT, { 0, 0, 0 })
  for tile = 0, TILES_ACROSS ^ 2 - 1 do
    local photo = image.load(photos[(tile * DISTINCT + number) % #photos + 1]):resize(width, height, "bicubic")
    picture = picture:paste(photo, tile % TILES_ACROSS * width, math.floor(tile / TILES_ACROSS) * height)
  end
  return picture:float():noise("gaussian", 0.01, number):uint8()
end

local folder = data.epoch_folder("large_photos", LINKS_EACH_THREAD, function(folder, count)
  local photos, paths = data.photos(), {}
  for i = 1, DISTINCT do
    paths[i] = ("%s/%d.jpg"):format(folder, i)
    collage(photos, i):save(paths[i], { quality = 92 })
  end
  data.link_classes(folder .. "/classes", paths, count)
end)

local root = folder .. "/classes"
local on = require("bench.frame.imagenet")(root, "train", 16)
local stoker, peers = on.stoker({ fast_decode = true }), { on.pytorch("reduced") }
local difference = contenders.lua("stoker", "bench/programs/fast_decode_error.lua", { root = root })

return {
  { title = "12 megapixels with `fast_decode`, first epoch", ours = stoker, peers = peers, figure = "first_rate" },
  { title = "12 megapixels with `fast_decode`", ours = stoker, peers = peers },
  { title = "the mean error of `fast_decode`", ours = difference, figure = "mean_error", unit = "levels of 255" },
  { title = "the largest error of `fast_decode`", ours = difference, figure = "largest_error", unit = "levels of 255" },
}
