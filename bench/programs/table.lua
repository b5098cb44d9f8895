-- Times reading a table of labels, or one with a column for each class.

local lists = require("stoker.lists")
local timing = require("bench.frame.timing")

local task, start = timing.task(), timing.now()
lists[task.reader](task.path, { columns = task.columns })
timing.figure("seconds", timing.now() - start)
timing.figure("memory", timing.peak_memory())
