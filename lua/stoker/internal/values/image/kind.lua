-- Images as a kind of value.

local C = require("stoker.internal.base.runtime")
local base = require("stoker.internal.values.image.base")
local errors = require("stoker.internal.base.errors")
local hold = require("stoker.internal.base.handles").hold
local moves = require("stoker.internal.values.image.geometry")
local spatial_methods = require("stoker.internal.values.spatial_methods")

local LONGEST_SIDE, unwrap = C.STK_MAX_SIDE, base.class.unwrap

---@type stoker.internal.Kind
local kind = {
  name = "image",
  channel_dim = 0,
  has_pixels = true,
  size = function(image)
    local object = unwrap(image, "image")
    return object.width, object.height
  end,
  pixels = function(image)
    return (unwrap(image, "image"))
  end,
  move = function(image, step)
    if step.width > LONGEST_SIDE or step.height > LONGEST_SIDE then
      errors.checked(C.stk_image_check_sides(unwrap(image, step.name), step.width, step.height), step.name)
      hold(image)
    end
    return (moves[step.name](image, step))
  end,
  recolor = function(image, change, a, b, c)
    return (change(image, a, b, c))
  end,
  describe = function(image, array)
    local object = unwrap(image, "collating")
    array.dtype, array.dims = object.dtype, 3
    array.shape[0], array.shape[1], array.shape[2] = object.channels, object.height, object.width
    return object.normalization
  end,
  want = function(image)
    errors.checked(C.stk_image_want(unwrap(image, "collating")))
  end,
  write = function(image, array)
    errors.checked(C.stk_image_write(unwrap(image, "collating"), array))
    hold(image)
  end,
}

spatial_methods.define(base.class, base.methods, kind)

return kind
