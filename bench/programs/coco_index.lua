-- Times reading a COCO file and grouping its boxes by image.

local annotations = require("stoker.annotations")
local timing = require("bench.frame.timing")

local start = timing.now()
annotations.coco(timing.task().path)
timing.figure("seconds", timing.now() - start)
timing.figure("memory", timing.peak_memory())
