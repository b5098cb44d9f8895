-- Small datasets drawn from a seed, for trying things out.

local check = require("stoker.internal.base.check")
local files = require("stoker.internal.read.files")
local glass = require("stoker.internal.tools.synthetic.glass")
local instances = require("stoker.internal.tools.synthetic.instances")
local json = require("stoker.internal.base.json")
local mattes = require("stoker.internal.tools.synthetic.mattes")
local release = require("stoker.internal.base.handles").release_all
local scenery = require("stoker.internal.tools.synthetic.scenery")
local schema = require("stoker.internal.base.schema")
local tables = require("stoker.internal.base.tables")
local tensor = require("stoker.internal.values.tensor")

---@class stoker.synthetic
local synthetic = { composition = mattes.composition, video_matting = mattes.video_matting }

local SHAPES = tables.sorted_keys(glass.shapes)
local FLO_MAGIC = 202021.25
local LARGEST_SIDE, SET_RULES, SPLITS = scenery.LARGEST_SIDE, scenery.SET_RULES, scenery.SPLITS
local background_for, stream, texture = scenery.background_for, scenery.stream, scenery.texture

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
