-- Keeps Torch7 sound in a Lua state that runs scripts. Nothing here loads it, or acts without it.

local C = require("stoker.internal.base.runtime")
local stream = require("stoker.internal.base.stream") --[[@as any]]

local torch7 = {}

local loaded = package.loaded

---Torch7, if this state has loaded it.
---@return any
local function find()
  local torch = loaded.torch
  return type(torch) == "table" and rawget(torch, "isTensor") and torch or nil
end
torch7.find = find

-- Torch7 raises errors and starts collections through one coroutine, and crashes if that has ended.
---@type thread?
local followed

local function follow_this_coroutine()
  local torch = find()
  if torch then
    torch.updatethreadlocals()
    followed = coroutine.running()
  end
end

---Runs `body` in a new coroutine, which Torch7 follows until it stops.
---@param body function
---@param ... any
---@return thread
---@return boolean succeeded
---@return any result
function torch7.run_in_coroutine(body, ...)
  local caller, is_main = coroutine.running()
  local is_loaded = find() ~= nil
  -- From a coroutine of the program's own, we could not give Torch7 back to whichever it follows now.
  local may_lead = not is_loaded or is_main or caller == nil or caller == followed
  local thread = coroutine.create(is_loaded and may_lead and function(...)
    follow_this_coroutine()
    return body(...)
  end or body)
  local succeeded, result = coroutine.resume(thread, ...)
  if may_lead then
    follow_this_coroutine()
  end
  return thread, succeeded, result
end

---Seeds Torch7's generator by the next number of the current stream, which is left for the script to draw.
function torch7.seed()
  local torch = find()
  if torch then
    local state = stream.state
    torch.manualSeed(math.floor(2 ^ 32 * C.stk_random_unit(stream)))
    stream.state = state
  end
end

---@return function? restore puts Torch7's generator back as it is now
function torch7.save_generator()
  local torch = find()
  local state = torch and torch.getRNGState()
  return torch and function()
    torch.setRNGState(state)
  end
end

return torch7
