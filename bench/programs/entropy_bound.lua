-- The most that an index of where each JPEG block begins could gain on the ImageNet training recipe.
-- jpegtran cuts files without loss, which leaves exactly the entropy decoding that such an index
-- would. Building the index, and storing it, are taken to be free.

local shell = require("bench.frame.shell")
local stoker = require("stoker")
local timing = require("bench.frame.timing")

local CROPS, ROUNDS, BLOCK, MARGIN = 200, 5, 16, 2
local task = timing.task()
local paths = stoker.folders.scan(task.root, { index_cache = false })

---A training crop's place, read from where the transform moves the picture's corner and far corner.
---@param width integer
---@param height integer
---@return integer[] box x, y, width and height
local function draw_crop(width, height)
  local moved = stoker.transforms.RandomResizedCrop(1)(stoker.boxes({ { 0, 0, 1, 1 } }, width, height)):totable()[1]
  local crop_width, crop_height = 1 / (moved[3] - moved[1]), 1 / (moved[4] - moved[2])
  local box = { -moved[1] * crop_width, -moved[2] * crop_height, crop_width, crop_height }
  for i = 1, 4 do
    box[i] = math.floor(box[i] + 0.5)
  end
  return box
end

---@param path string
---@param box integer[]
---@param left integer
---@param top integer
---@param right integer
---@return table
local function cut(path, box, left, top, right)
  local _, height = stoker.image.size(path, { exif = false })
  local region = ("%dx%d+%d+%d"):format(right - left, height - top, left, top)
  shell.output({ "jpegtran", "-optimize", "-crop", region, "-outfile", task.scratch, path })
  return { bytes = stoker.files.read(task.scratch), box = { box[1] - left, box[2] - top, box[3], box[4] } }
end

local variants = { whole = {}, rows = {}, blocks = {} }
for i = 1, CROPS do
  local path = stoker.random.choice(paths)
  local width, height = stoker.image.size(path, { exif = false })
  local box = draw_crop(width, height)
  local left = math.floor(math.max(box[1] - MARGIN, 0) / BLOCK) * BLOCK
  local top = math.floor(math.max(box[2] - MARGIN, 0) / BLOCK) * BLOCK
  variants.whole[i] = cut(path, box, 0, 0, width)
  variants.rows[i] = cut(path, box, 0, top, width)
  variants.blocks[i] = cut(path, box, left, top, math.min(box[1] + box[3] + MARGIN, width))
end

local best = {}
for _ = 1, ROUNDS do
  for name, samples in pairs(variants) do
    local start = timing.now()
    for _, sample in ipairs(samples) do
      local crop = stoker.image.decode(sample.bytes):crop(unpack(sample.box))
      stoker.release(crop:resize(224, 224):normalize(0.5, 0.25):tensor())
    end
    best[name] = math.min(best[name] or math.huge, timing.now() - start)
  end
end
timing.figure("rows", 100 * (best.whole / best.rows - 1))
timing.figure("blocks", 100 * (best.whole / best.blocks - 1))
