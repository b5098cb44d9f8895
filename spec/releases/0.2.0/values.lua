-- Makes one of each new kind of value that has methods.

local stoker = require("stoker")

local folder = ...

local function alpha()
  return stoker.alpha.from(stoker.image.new(8, 8, 0))
end

local function mask()
  return alpha():gt(0)
end

---A value of a user's kind, which moves to the step itself.
local function own()
  local Own = {}
  stoker.spatial.define(Own, {
    size = function()
      return 8, 8
    end,
    move = function(_, step)
      return step
    end,
  })
  return setmetatable({}, Own)
end

return {
  alpha = alpha,
  ["user's kind"] = own,
  ["clip of alphas"] = function()
    return stoker.clip({ alpha() })
  end,
  ["clip of masks"] = function()
    return stoker.clip({ mask() })
  end,
  ["list of shards' keys"] = function()
    return stoker.tar.open(folder .. "/stored/shards").keys
  end,
  ["one-hot mask"] = function()
    return mask():one_hot(2)
  end,
  ["set of boxes in another format"] = function()
    return stoker.transforms.ConvertBoundingBoxFormat("XYWH")(stoker.boxes({ { 0, 0, 1, 1 } }, 8, 8))
  end,
  ["set of masks"] = function()
    return stoker.masks({ mask() })
  end,
  step = function()
    return own():hflip()
  end,
}
