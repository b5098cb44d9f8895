-- The random stream that stoker.random draws from in this Lua state. The loader restarts it for
-- each sample.

local C = require("stoker.internal.base.runtime")
local ffi = require("ffi")

local stream = ffi.new("stk_random") --[[@as any]]
C.stk_random_start(stream, 0, 0, 0, 0)

return stream
