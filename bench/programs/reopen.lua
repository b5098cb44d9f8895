-- Prints how long a loader takes to open once its index is cached.

local stoker = require("stoker")
local timing = require("bench.frame.timing")

local settings = timing.task().loader
stoker.loader(settings):close()

local start = timing.now()
local loader = stoker.loader(settings)
timing.figure("seconds", timing.now() - start)
loader:close()
