-- The whole life of a worker's Lua state. The runtime calls it on the worker's thread.

local Runner = require("stoker.internal.loader.runner")
local ffi = require("ffi")
local scope = require("stoker.internal.loader.scope")

local GARBAGE_KILOBYTES = 4096

---A sample is one long stretch of code that makes much short-lived garbage, which LuaJIT's defaults do not suit.
local function tune_state()
  jit.opt.start("maxrecord=20000", "maxsnap=2000", "maxirconst=2000", "maxtrace=4000", "maxmcode=8192")
  collectgarbage("setpause", math.max(200, 100 + math.floor(100 * GARBAGE_KILOBYTES / collectgarbage("count"))))
end

---@param runner stoker.internal.Runner
local function serve_until_stopped(runner)
  repeat
  until not runner:serve()
end

---@param workers lightuserdata
---@param seat lightuserdata
return function(workers, seat)
  local runner = Runner.new(ffi.cast("stk_workers *", workers), ffi.cast("stk_seat *", seat), false)
  tune_state()
  scope.enter(runner.images, serve_until_stopped, runner)
end
