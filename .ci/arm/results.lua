-- Writes the results of many loaders, so that two processors can be compared: a file of raw bytes for each tensor,
-- and one of text for the rest of each result.
--
-- usage: luajit .ci/arm/results.lua DATA OUTPUT     DATA is filled by the first run

local files = require("spec.support.files")
local releases = require("spec.releases.support.releases")
local stoker = require("stoker")

local data, output = assert(arg[1]), assert(arg[2])

local function flatten(value, name, lines, tensors)
  if stoker.tensor.is(value) then
    lines[#lines + 1], tensors[name] = ("%s: %s %s"):format(name, value:dtype(), value:size()), value
  elseif type(value) == "table" and not getmetatable(value) then
    for _, key in ipairs(releases.sorted_keys(value)) do
      flatten(value[key], name .. "." .. key, lines, tensors)
    end
  elseif type(value) == "table" or type(value) == "cdata" then
    local has_tensor, tensor = pcall(function()
      return value:tensor()
    end)
    flatten(has_tensor and tensor or value:totable(), name, lines, tensors)
  else
    lines[#lines + 1] = (type(value) == "number" and "%s: %.17g" or "%s: %s"):format(name, value)
  end
end

local function write(name, result)
  local lines, tensors = {}, {}
  flatten(result, "result", lines, tensors)
  local folder = output .. "/" .. name:gsub("[^%w.]+", "_")
  stoker.files.make_folder(folder)
  files.write(folder .. "/text", table.concat(lines, "\n") .. "\n")
  for key, tensor in pairs(tensors) do
    files.write(("%s/%s.%s"):format(folder, key:gsub("/", "_"), tensor:dtype()), tensor:contiguous():bytes())
  end
end

-- Between them, the releases' cases name every transform and every option of the bundled datasets.
local STARTS_PROGRAMS = { c_programs = true, commands = true }
for _, release in ipairs(releases.all()) do
  for _, group in ipairs(releases.scripts(release.folder .. "/cases")) do
    local cases = STARTS_PROGRAMS[group] and {} or release:run("cases/" .. group .. ".lua")
    for _, name in ipairs(releases.sorted_keys(cases)) do
      write(("%s %s %s"):format(release.version, group, name), cases[name]())
    end
  end
end

local PICTURES = "spec/fixtures/pictures/"
for _, name in ipairs(stoker.files.list(PICTURES)) do
  write("picture " .. name, stoker.image.load(PICTURES .. name))
end

-- Rounding to float32 would hide nearly all that a fused multiply-add changes.
local ARITHMETIC = [[
  local stoker = require("stoker")
  return { size = function() return 1 end, get = function()
    local sums = {}
    for i = 1, 1000 do sums[i] = i * 0.1 * 0.7 + 0.3 end
    return { sums = stoker.tensor.from(sums, "float64") }
  end }
]]
for threads = 0, 1 do
  local loader = stoker.loader({ dataset = { source = ARITHMETIC }, batch_size = 1, threads = threads })
  write("arithmetic " .. threads, (select(2, loader:run()())))
  loader:close()
end

local function drawn(kind, size)
  local root = data .. "/" .. kind
  return stoker.files.exists(root) and root or stoker.synthetic[kind](root, { train = 8, val = 0, size = size })
end

local INPUTS = "spec/releases/0.1.0/inputs/"
local photos, coco, mattes, clips =
  drawn("imagefolder", 320), drawn("coco", 160), drawn("composition", 160), drawn("video_matting", 96)
local function composition(recipe)
  local train = mattes .. "/train/"
  return { fg = train .. "fg", alpha = train .. "alpha", bg = train .. "bg", size = 64, recipe = recipe }
end

-- These run long enough for LuaJIT to compile them, and on pictures wide enough for every SIMD loop.
---@type any[][] the dataset, the number of samples, and the options
local LONGER_RUNS = {
  { "imagefolder", 64, { root = photos, size = 64 } },
  { "imagefolder", 64, { root = photos, size = 64, recipe = "opencv" } },
  { "cifar", 256, { root = INPUTS .. "cifar10" } },
  {
    "matting",
    64,
    {
      data_dir = drawn("matting", 96),
      in_trimap = true,
      data_rot = true,
      scale_w = 96,
      scale_h = 96,
      crop_w = 80,
      crop_h = 80,
    },
  },
  { "composition", 32, composition("vitmatte") },
  { "composition", 32, composition("gca") },
  {
    "video_matting",
    32,
    {
      root = clips .. "/mattes",
      bg_images = clips .. "/bg_images",
      bg_videos = clips .. "/bg_videos",
      size = 48,
      length = 4,
    },
  },
  { "detection", 128, { root = coco, format = "coco", size = 64 } },
  { "detection", 128, { root = coco, format = "coco", size = 64, mosaic = true, targets = "yolov5" } },
  { "pose", 48, { root = INPUTS .. "scenes", annotations = "people.json", images = "images", with_joints = true } },
  {
    "multipose",
    2,
    {
      root = INPUTS .. "scenes",
      annotations = "mix.json",
      folders = { COCO = "images", MUCO = "images" },
      with_joints = true,
    },
  },
  { "video", 64, { root = INPUTS .. "videos", new_height = 48, new_width = 64, size = 40, num_segments = 3 } },
  { "examples/datasets/copy_paste.lua", 2, { root = coco } },
  { "examples/datasets/deit.lua", 48, { root = photos } },
  { "examples/datasets/dino.lua", 8, { root = photos } },
  { "examples/datasets/real_esrgan.lua", 8, { root = photos } },
  { "examples/datasets/ships.lua", 32, {} },
}

local BATCH_SIZE = 2
for i, run in ipairs(LONGER_RUNS) do
  local dataset, samples, options = unpack(run)
  local loader = stoker.loader({
    dataset = dataset,
    options = options,
    batch_size = BATCH_SIZE,
    iterations = samples / BATCH_SIZE,
    seed = 1,
    threads = 2,
  })
  for n, batch in loader:run() do
    write(("run %d %s batch %d"):format(i, dataset:match("[^/]*$"), n), batch)
    stoker.release(batch)
  end
  loader:close()
end

files.remove_temporary_folders()
