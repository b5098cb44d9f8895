-- The contenders on an ImageNet recipe, for the several recipes that vary it.

local contenders = require("bench.frame.contenders")
local settings = require("bench.frame.settings")

---@param root string an image folder
---@param split "train"|"val"
---@param batch_size integer
return function(root, split, batch_size)
  local arguments = { root, split, batch_size }
  return {
    dali = contenders.python("DALI, CPU", "imagenet_dali.py", arguments, settings.dali_python),
    pytorch = contenders.python("PyTorch, OpenCV", "imagenet_opencv.py", arguments),

    ---@param loader table? further settings
    ---@param how table? as for contenders.stoker
    ---@return bench.Contender
    stoker = function(loader, how)
      loader = loader or {}
      loader.dataset, loader.options = "imagefolder", { root = root }
      loader.split, loader.batch_size = split, batch_size
      return contenders.stoker(loader, how)
    end,
  }
end
