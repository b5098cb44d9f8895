-- The whole life of a worker's Lua state. The runtime calls it on the worker's thread.

local Runner = require("stoker.internal.loader.runner")
local ffi = require("ffi")
local scope = require("stoker.internal.loader.scope")

---@param runner stoker.internal.Runner
local function serve_until_stopped(runner)
  repeat
  until not runner:serve()
end

---@param workers lightuserdata
---@param seat lightuserdata
return function(workers, seat)
  local runner = Runner.new(ffi.cast("stk_workers *", workers), ffi.cast("stk_seat *", seat), false)
  scope.enter(runner.images, serve_until_stopped, runner)
end
