-- What the loader that is running a sample in this Lua state asks of the image code.

---@class stoker.internal.Context
---@field fast_decode boolean
---@field strict_decode boolean
---@field cache ffi.cdata*? an stk_cache
---@field marks ffi.cdata*? an stk_marks
local PLAIN = { fast_decode = false, strict_decode = false }

-- `images` is the context in force, which scope.lua sets. Outside any loader it is PLAIN.
return { PLAIN = PLAIN, images = PLAIN }
