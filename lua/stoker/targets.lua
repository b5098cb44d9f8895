-- Dense training targets. Each is lazy: a loader draws it straight into the batch.

local drawing = require("stoker.internal.values.targets.drawing")
local pose = require("stoker.internal.values.targets.pose")

---@class stoker.targets
local targets = {
  heatmaps = pose.heatmaps,
  limb_fields = pose.limb_fields,
  yolo = require("stoker.internal.values.targets.yolo"),
  stack = drawing.stack,
  concat = drawing.concat,
}

return targets
