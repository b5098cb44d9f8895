-- The contenders on an ImageNet recipe, for the several recipes that vary it.

local contenders = require("bench.frame.contenders")
local data = require("bench.frame.data")
local settings = require("bench.frame.settings")

local VARIANTS = { held = ", holding decoded images", reduced = ", decoding at reduced size" }

---@param root string an image folder
---@param split "train"|"val"
---@param batch_size integer
return function(root, split, batch_size)
  data.warm(root)
  return {
    ---@param variant "held"?
    ---@return bench.Contender
    dali = function(variant)
      local name = "DALI on the CPU" .. (VARIANTS[variant] or "")
      return contenders.python(name, "imagenet_dali.py", { root, split, batch_size, variant }, settings.dali_python)
    end,

    ---@param variant "held"|"reduced"?
    ---@return bench.Contender
    pytorch = function(variant)
      local name = "PyTorch with OpenCV" .. (VARIANTS[variant] or "")
      return contenders.python(name, "imagenet_opencv.py", { root, split, batch_size, variant })
    end,

    ---@param loader table? further settings
    ---@param how table? as for contenders.stoker
    ---@return bench.Contender
    stoker = function(loader, how)
      loader = loader or {}
      -- The peers scan the folder at every start too.
      loader.dataset, loader.options = "imagefolder", { root = root, index_cache = false }
      loader.split, loader.batch_size = split, batch_size
      return contenders.stoker(loader, how)
    end,
  }
end
