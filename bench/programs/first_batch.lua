-- Prints how long it takes from making a loader to its first batch.

local stoker = require("stoker")
local timing = require("bench.frame.timing")

local start = timing.now()
local loader = stoker.loader(timing.task().loader)
assert(loader:run()())
timing.figure("seconds", timing.now() - start)
loader:close()
