-- Small datasets drawn from a seed, for trying things out: glass objects over textured backgrounds.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local ffi = require("ffi")
local files = require("stoker.internal.read.files")
local glass = require("stoker.internal.tools.synthetic.glass")
local image = require("stoker.internal.values.image")
local instances = require("stoker.internal.tools.synthetic.instances")
local json = require("stoker.internal.base.json")
local release = require("stoker.internal.base.handles").release_all
local schema = require("stoker.internal.base.schema")
local tables = require("stoker.internal.base.tables")
local tensor = require("stoker.internal.values.tensor")

---@class stoker.synthetic
local synthetic = {}

local SHAPES = tables.sorted_keys(glass.shapes)
local SPLITS = { "train", "val" }
local FLO_MAGIC = 202021.25
local LARGEST_SIDE = 16384

local SET_RULES = {
  train = { type = "integer", default = 24, min = 0 },
  val = { type = "integer", default = 6, min = 0 },
  size = { type = "integer", default = 512, min = 8, max = LARGEST_SIDE },
  quality = { type = "integer", default = 90, min = 1, max = 100 },
  backgrounds = { type = "table" },
  seed = { type = "integer", default = 0 },
}

---@alias stoker.internal.Draw fun(low: number, high: number): number

---A stream of its own, which leaves the caller's stoker.random as it was.
---@param seed integer
---@param split integer
---@param sample integer
---@return stoker.internal.Draw
local function stream(seed, split, sample)
  local state = ffi.new("stk_random")
  C.stk_random_start(state, seed, split, sample, 0)
  return function(low, high)
    return low + (high - low) * C.stk_random_unit(state)
  end
end

---Tilted tiles, whose straight edges show refraction, under clouds and grain, which weigh as a photograph's do.
---@param width integer
---@param height integer
---@param draw stoker.internal.Draw
---@return any
local function texture(width, height, draw)
  ---@param columns number
  ---@param rows number
  ---@param channels integer
  ---@param amount number
  ---@return any
  local function noise(columns, rows, channels, amount)
    local zeros = image.from(tensor.zeros("float32", channels, math.ceil(rows), math.ceil(columns)))
    return zeros:noise("gaussian", amount, math.floor(draw(0, 2 ^ 31)))
  end

  local tiles, angle = 32, draw(0, math.pi / 2)
  local tile = math.max(width, height) / draw(8, 16)
  local a, b = tile * math.cos(angle), tile * math.sin(angle)
  local centred = { a, -b, (width - tiles * (a - b)) / 2, b, a, (height - tiles * (a + b)) / 2 }
  local tiling = noise(tiles, tiles, 3, 0.05):add(noise(tiles, tiles, 1, 0.12):select({ 1, 1, 1 }))
  local clouds = noise(4, 4, 3, 0.09):resize(width, height, "bicubic")
  local grain = noise(width / 2, height / 2, 1, 0.03):resize(width, height, "bicubic"):select({ 1, 1, 1 })
  local tint = { draw(0.4, 0.65), draw(0.4, 0.65), draw(0.4, 0.65) }
  return tiling:warp(centred, width, height, { filter = "nearest" }):add(clouds):add(grain):linear(1, tint):uint8()
end

---@param options table checked against SET_RULES
---@param width integer
---@param height integer
---@param draw stoker.internal.Draw
---@return any
local function background_for(options, width, height, draw)
  local photos = options.backgrounds or {}
  return #photos > 0 and image.load(photos[math.floor(draw(0, #photos)) + 1]):resize(width, height)
    or texture(width, height, draw)
end

---Calls `write` for each sample of each split with its rendered scene.
---@param options table checked against SET_RULES
---@param width integer
---@param height integer
---@param write fun(split: string, number: integer, shape: string, scene: table)
local function each_scene(options, width, height, write)
  for split_number, split in ipairs(SPLITS) do
    for number = 1, options[split] do
      local draw = stream(options.seed, split_number, number)
      local background = background_for(options, width, height, draw)
      local shape = SHAPES[(number - 1) % #SHAPES + 1]
      local scene = glass.render(background, {
        shape = shape,
        x = width * draw(0.42, 0.58),
        y = height * draw(0.42, 0.58),
        radius = math.min(width, height) * draw(0.25, 0.38),
        angle = draw(0, math.pi),
      })

      write(split, number, shape, scene)
      release(scene)
    end
  end
end

---A uint8 RGB image that depends only on the arguments.
---@param width integer
---@param height integer
---@param seed integer?
---@return any
function synthetic.texture(width, height, seed)
  return texture(
    check.integer(width, "synthetic.texture: the width", 1, LARGEST_SIDE),
    check.integer(height, "synthetic.texture: the height", 1, LARGEST_SIDE),
    stream(check.integer(seed or 0, "synthetic.texture: the seed"), 0, 0)
  )
end

---Writes a set for the `imagefolder` dataset: ROOT/SPLIT/SHAPE/NUMBER.jpg, 4:3 with the longer side `size`.
---@param root string
---@param options table?
---@return string root
function synthetic.imagefolder(root, options)
  check.path(root, "synthetic.imagefolder: the root")
  options = schema.apply(options, SET_RULES, "synthetic.imagefolder")
  each_scene(options, options.size, math.floor(options.size * 3 / 4), function(split, number, shape, scene)
    local folder = files.join(root, split, shape)
    files.make_folder(folder)
    scene.target:save(files.join(folder, ("%05d.jpg"):format(number)), { quality = options.quality })
  end)
  return root
end

---Writes a set for the `matting` dataset, with square pictures.
---@param root string
---@param options table?
---@return string root
function synthetic.matting(root, options)
  check.path(root, "synthetic.matting: the root")
  options = schema.apply(options, SET_RULES, "synthetic.matting")
  local size, jpeg = options.size, { quality = options.quality }
  local flow_header = tensor.from({ FLO_MAGIC }, "float32"):bytes() .. tensor.from({ size, size }, "int32"):bytes()
  local lists = { train = {}, val = {} }
  for _, split in ipairs(SPLITS) do
    files.make_folder(files.join(root, split, "Images"))
  end
  each_scene(options, size, size, function(split, number, shape, scene)
    -- The dataset treats names with "_cplx" as complex objects, so the set has both kinds.
    local name = ("%05d_%s%s"):format(number, shape, shape == "ring" and "_cplx" or "")
    local stem = files.join(root, split, "Images", name)
    scene.target:save(stem .. ".jpg", jpeg)
    scene.background:save(stem .. "_ref.jpg", jpeg)
    scene.mask:save(stem .. "_mask.png")
    scene.rho:save(stem .. "_rho.png")
    files.write(stem .. "_flow.flo", flow_header .. scene.flow:bytes())
    lists[split][number] = name .. ".jpg\n"
  end)
  for _, split in ipairs(SPLITS) do
    files.write(files.join(root, split .. ".txt"), table.concat(lists[split]))
  end
  return root
end

---Writes a set in COCO's layout, with polygons and crowds, 4:3 with the longer side `size`.
---@param root string
---@param options table?
---@param ... nil
---@return string root
function synthetic.coco(root, options, ...)
  check.no_more("synthetic.coco", 2, ...)
  check.path(root, "synthetic.coco: the root")
  options = schema.apply(options, SET_RULES, "synthetic.coco")
  local width, height = options.size, math.floor(options.size * 3 / 4)
  files.make_folder(files.join(root, "annotations"))
  for split_number, split in ipairs(SPLITS) do
    local folder = files.join(root, split .. "2017")
    local file = { images = {}, annotations = {}, categories = instances.CATEGORIES }
    files.make_folder(folder)
    for number = 1, options[split] do
      local draw, name = stream(options.seed, split_number, number), ("%012d.jpg"):format(number)
      local picture = instances.paint(background_for(options, width, height, draw), draw, number, file.annotations)
      picture:save(files.join(folder, name), { quality = options.quality })
      release(picture)
      file.images[number] = { id = number, file_name = name, width = width, height = height }
    end
    files.write(files.join(root, "annotations", ("instances_%s2017.json"):format(split)), json.encode(file))
  end
  return root
end

return synthetic
