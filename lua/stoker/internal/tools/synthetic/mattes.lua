-- Sets for alpha matting, whose subjects are furry shapes.

local alpha = require("stoker.internal.values.alpha")
local blob = require("stoker.internal.tools.synthetic.instances").blob
local check = require("stoker.internal.base.check")
local files = require("stoker.internal.read.files")
local image = require("stoker.internal.values.image")
local mask = require("stoker.internal.values.mask")
local release = require("stoker.internal.base.handles").release_all
local scenery = require("stoker.internal.tools.synthetic.scenery")
local schema = require("stoker.internal.base.schema")
local tables = require("stoker.internal.base.tables")
local trimap = require("stoker.internal.values.alpha.trimap")

local mattes = {}

local ceil, floor = math.ceil, math.floor

local COARSE_SIDE = 128
local VIDEO_RULES = tables.merged(scenery.SET_RULES, {
  train = { type = "integer", default = 4, min = 0 },
  val = { type = "integer", default = 2, min = 0 },
  frames = { type = "integer", default = 30, min = 1 },
})

---An opaque body, whose outline breaks up into hairs of every opacity.
---@param width integer
---@param height integer
---@param draw stoker.internal.Draw
---@return stoker.Alpha
local function furry_shape(width, height, draw)
  local x, y, radius = COARSE_SIDE * draw(0.4, 0.6), COARSE_SIDE * draw(0.4, 0.6), COARSE_SIDE * draw(0.25, 0.4)
  local body = mask.from_polygons({ blob(x, y, radius, draw) }, COARSE_SIDE, COARSE_SIDE):image():linear(255):float()
  local nearness = body:blur(15, draw(1, 3)):resize(width, height, "bilinear")
  local hairs = image.new(ceil(width / 2), ceil(height / 24), 0, "float32"):noise("uniform", 1, floor(draw(0, 2 ^ 31)))
  return alpha.from(nearness:linear(4, -1.5):add(hairs:resize(width, height, "bilinear"):linear(1.2)):uint8():compute())
end

---@param options table checked
---@param width integer
---@param height integer
---@param draw stoker.internal.Draw
---@return stoker.Image colours
---@return stoker.Alpha
local function subject(options, width, height, draw)
  local tint = { draw(0.3, 1.6), draw(0.3, 1.6), draw(0.3, 1.6) }
  return scenery.background_for(options, width, height, draw):linear(tint):compute(), furry_shape(width, height, draw)
end

---@param value stoker.Image|stoker.Alpha
---@param options table checked
---@param folder string
---@param number integer
---@param extension "jpg"|"png"
local function save(value, options, folder, number, extension)
  local picture = alpha.is(value) and value:image() or value --[[@as stoker.Image]]
  files.make_folder(folder)
  picture:save(files.join(folder, ("%05d.%s"):format(number, extension)), { quality = options.quality })
end

---Writes a set for the `composition` dataset, 4:3 with the longer side `size`.
---@param root string
---@param options table?
---@return string root
function mattes.composition(root, options, ...)
  check.no_more("synthetic.composition", 2, ...)
  check.path(root, "synthetic.composition: the root")
  options = schema.apply(options, scenery.SET_RULES, "synthetic.composition")
  local width, height = options.size, floor(options.size * 3 / 4)
  for split_number, split in ipairs(scenery.SPLITS) do
    for number = 1, options[split] do
      local draw = scenery.stream(options.seed, split_number, number)
      local fg, matte = subject(options, width, height, draw)
      local parts = { alpha = matte, fg = fg, bg = scenery.background_for(options, width, height, draw) }
      if split == "val" then
        local labels = trimap.from_distance(matte, math.min(ceil(width / 64), 20))
        parts = { alpha = matte, merged = parts.bg:blend(fg, matte), trimap = labels:image():linear(127.5) }
      end
      for _, name in ipairs(tables.sorted_keys(parts)) do
        local extension = (name == "fg" or name == "bg") and "jpg" or "png"
        save(parts[name], options, files.join(root, split, name), number, extension)
      end
      release({ parts, fg })
    end
  end
  return root
end

---Writes a set for the `video_matting` dataset, 16:9 with the longer side `size`. Subjects sway, and backgrounds pan.
---@param root string
---@param options table?
---@return string root
function mattes.video_matting(root, options, ...)
  check.no_more("synthetic.video_matting", 2, ...)
  check.path(root, "synthetic.video_matting: the root")
  options = schema.apply(options, VIDEO_RULES, "synthetic.video_matting")
  local width, height = options.size, floor(options.size * 9 / 16)
  for split_number, split in ipairs(scenery.SPLITS) do
    for number = 1, options[split] do
      local draw, name = scenery.stream(options.seed, split_number, number), ("%04d"):format(number)
      local fg, matte = subject(options, width, height, draw)
      local scene = scenery.background_for(options, width, height, draw):compute()
      save(
        scenery.background_for(options, width, height, draw),
        options,
        files.join(root, "bg_images", split),
        number,
        "jpg"
      )
      for frame = 1, options.frames do
        local lean, pan = 0.15 * math.sin(frame / 5), 0.2 * width * (frame - 1) / options.frames
        local sway = { 1, lean, -lean * height, 0, 1, 0 }
        local swayed = matte:warp(sway, width, height)
        local parts = { fg:warp(sway, width, height):blend(0, swayed:eq(0)), swayed }
        parts[3] = scene:resize(width, height, "bilinear", { pan, 0, 0.8 * width, 0.8 * height })
        for i, folder in ipairs({ "mattes/%s/fgr", "mattes/%s/pha", "bg_videos/%s" }) do
          save(parts[i], options, files.join(root, folder:format(split), name), frame, "jpg")
        end
        release(parts)
      end
      release({ fg, matte, scene })
    end
  end
  return root
end

return mattes
