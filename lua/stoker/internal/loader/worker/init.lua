-- The whole life of a worker's Lua state. The runtime calls it on the worker's thread.

local Runner = require("stoker.internal.loader.worker.runner")
local ffi = require("ffi")
local scope = require("stoker.internal.loader.script.scope")

local GARBAGE_KILOBYTES = 4096

---Samples make much short-lived garbage, so a small heap is left to grow by more than the usual double.
local function pace_collector()
  collectgarbage("setpause", 100 + math.max(100, math.floor(100 * GARBAGE_KILOBYTES / collectgarbage("count"))))
end

---@param runner stoker.internal.Runner
local function serve_until_stopped(runner)
  repeat
    pace_collector()
  until not runner:serve()
end

---@param workers lightuserdata
---@param seat lightuserdata
return function(workers, seat)
  -- A whole sample is one long trace, beyond the compiler's default limits.
  jit.opt.start("maxrecord=20000", "maxirconst=2000", "maxtrace=4000", "maxmcode=8192")
  local runner = Runner.new(ffi.cast("stk_workers *", workers), ffi.cast("stk_seat *", seat), false)
  scope.enter(runner.images, serve_until_stopped, runner)
end
