-- Dense training targets. Each is lazy: a loader draws it straight into the batch.

local drawing = require("stoker.internal.targets.drawing")
local pose = require("stoker.internal.targets.pose")

---@class stoker.targets
local targets = {
  heatmaps = pose.heatmaps,
  limb_fields = pose.limb_fields,
  yolo = require("stoker.internal.targets.yolo"),
  stack = drawing.stack,
  concat = drawing.concat,
}

return targets
