-- TSN on videos of UCF101's size, length and codec: each pans across a photograph.

local contenders = require("bench.frame.contenders")
local data = require("bench.frame.data")
local settings = require("bench.frame.settings")
local shell = require("bench.frame.shell")
local stoker = require("stoker")

local VIDEOS, FRAMES, WIDTH, HEIGHT = 16, 150, 320, 240
local TRAINING_EACH_THREAD, TESTS_EACH_THREAD, SEGMENTS, BATCH_SIZE = 200, 6, 3, 25

---@param path string
---@param count integer of lines
---@param suffix string
local function write_list(path, count, suffix)
  local lines = {}
  for i = 1, count do
    lines[i] = ("v%d%s %d 0\n"):format(i % VIDEOS + 1, suffix, FRAMES)
  end
  stoker.files.write(path, table.concat(lines))
end

local root = data.folder("video", function(folder)
  local photos = data.photos()
  for v = 1, VIDEOS do
    local scene = stoker.image.load(photos[math.ceil(v * #photos / VIDEOS)]):resize(WIDTH + FRAMES, HEIGHT + FRAMES)
    local frames = ("%s/v%d"):format(folder, v)
    stoker.files.make_folder(frames)
    for t = 1, FRAMES do
      scene:crop(t, math.floor(t / 3), WIDTH, HEIGHT):save(("%s/img_%05d.jpg"):format(frames, t), { quality = 95 })
    end
    local input = frames:gsub("%%", "%%%%") .. "/img_%05d.jpg"
    shell.run({ "ffmpeg", "-nostdin", "-i", input, "-c:v", "mpeg4", "-b:v", "700k", "-g", "12", frames .. ".avi" })
  end
end)
write_list(root .. "/frames.txt", TRAINING_EACH_THREAD * settings.threads, "")
write_list(root .. "/files.txt", TRAINING_EACH_THREAD * settings.threads, ".avi")
write_list(root .. "/test.txt", TESTS_EACH_THREAD * settings.threads, "")

---@param title string
---@param list string
---@param split string
---@param segments integer
---@param batch_size integer
---@return table
local function row(title, list, split, segments, batch_size)
  local options = { root = root, list = list, num_segments = segments, crop = "ten" }
  return {
    title = title,
    ours = contenders.stoker({ dataset = "video", split = split, options = options, batch_size = batch_size }),
    peers = {
      contenders.python("PyTorch with OpenCV", "video_opencv.py", { root .. "/" .. list, split, segments, batch_size }),
    },
  }
end

local rows = {
  row("video training from frame folders", "frames.txt", "train", SEGMENTS, BATCH_SIZE),
  row("video test, ten crops of 25 segments", "test.txt", "test", 25, 1),
}
if stoker.files.exists(root .. "/v1.avi") then -- The ffmpeg command may be missing.
  table.insert(rows, 2, row("video training from video files", "files.txt", "train", SEGMENTS, BATCH_SIZE))
  rows[2].headline = true
end
return rows
