-- The geometric steps of detection and pose recipes. Random ones draw from stoker.random.

local objects = require("stoker.internal.augment.geometry.objects")
local people = require("stoker.internal.augment.geometry.people")
local placing = require("stoker.internal.augment.geometry.placing")

---@class stoker.geometry
local geometry = {
  affine = placing.affine,
  perspective = placing.perspective,
  place = placing.place,

  grow = people.grow,
  half_body = people.half_body,
  hide_outside = people.hide_outside,

  crop_around = objects.crop_around,
  shift_around = objects.shift_around,
  letterbox = objects.letterbox,
  mixup = objects.mixup,
  weigh = objects.weigh,
  mosaic = objects.mosaic,
}

return geometry
