-- stoker: a multithreaded data loader for vision training.
-- Modules under stoker.internal are private, as is any name that begins with an underscore.

if not rawget(_G, "jit") then
  error("stoker needs LuaJIT 2.1, but this is " .. _VERSION .. "; run the program with luajit", 0)
elseif jit.version_num < 20100 then
  error("stoker needs LuaJIT 2.1, but this is " .. jit.version, 0)
end

local errors = require("stoker.internal.base.errors")

local OWN_PATH = debug.getinfo(1, "S").source:sub(2)

---@class stoker
---@field alpha stoker.alpha alpha mattes, which interpolate and keep their values under colour transforms
---@field annotations stoker.annotations readers of COCO, VOC, YOLO, MPII and MIX files
---@field boxes stoker.boxes bounding boxes that move with their image
---@field cifar stoker.cifar finds, fetches and reads CIFAR
---@field clip stoker.clip frames that are transformed together
---@field dataloader stoker.DataLoader the Torch7 interface
---@field download fun(request: stoker.DownloadRequest) fetches a file and checks it
---@field files stoker.files files and folders
---@field flow stoker.flow optical flow
---@field folders stoker.folders finds a dataset's files
---@field geometry stoker.geometry the steps of detection and pose recipes
---@field idx stoker.idx MNIST's file format
---@field image stoker.image lazy images
---@field imagenet stoker.imagenet the ImageNet recipe
---@field json stoker.json JSON, whole or as columns
---@field kernels stoker.kernels kernels for image:convolve
---@field keypoints stoker.keypoints joints that move with their image
---@field limits stoker.limits bounds on what a file may claim
---@field lists stoker.lists lists and label tables
---@field loader fun(settings: stoker.LoaderSettings): stoker.Loader runs a dataset script
---@field mask stoker.mask label and depth maps, which are never blended
---@field masks stoker.masks a mask for each object, which move together
---@field mnist stoker.mnist finds, fetches and reads MNIST
---@field npy stoker.npy NumPy files
---@field pickle stoker.pickle plain data from Python's pickles
---@field samplers stoker.samplers weighted and class-balanced sampling
---@field skeletons stoker.skeletons the joints and limbs of pose datasets
---@field spatial stoker.spatial new kinds of value, and the walk of a sample
---@field split_and_load fun(data: stoker.Tensor, devices: integer|any[], options: table?): stoker.Tensor[]
---@field strings fun(items: string[]?): stoker.Strings a list that workers share
---@field synthetic stoker.synthetic small datasets drawn from a seed
---@field tar stoker.tar WebDataset shards
---@field targets stoker.targets heatmaps, limb fields and YOLO grids
---@field tensor stoker.tensor strided arrays of numbers
---@field transforms stoker.transforms torchvision's transforms
---@field trimap stoker.trimap trimaps for matting
---@field video stoker.video video files, frame folders and segments
---@field zip stoker.zip samples in zip archives
local stoker = {}

stoker.version = require("stoker.internal.base.version")

stoker.bad_data = errors.bad_data
stoker.is_training = require("stoker.internal.base.splits").is_training
stoker.random = require("stoker.internal.base.random")
stoker.release = require("stoker.internal.base.handles").release_all

---The public modules are the files beside this one.
---@param name any
---@return boolean
local function is_public_module(name)
  if type(name) ~= "string" or not name:find("^%l[%l%d_]*$") or name == "init" then
    return false
  elseif package.searchpath("stoker." .. name, package.path) then
    return true
  end
  -- The search takes any file that it cannot open for absent, as when descriptors have run out.
  local own_file, problem = io.open(OWN_PATH)
  if own_file then
    own_file:close()
  else
    errors.raise("stoker.%s cannot be loaded: %s", name, problem)
  end
  return false
end

-- Each worker loads only the modules that its script uses.
setmetatable(stoker, {
  __index = function(_, name)
    if is_public_module(name) then
      stoker[name] = require("stoker." .. name)
    end
    return rawget(stoker, name)
  end,
})

return stoker
