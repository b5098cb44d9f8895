-- The surroundings in which a script's code runs, which are the same on a worker and on the caller.

local C = require("stoker.internal.base.runtime")
local blame = require("stoker.internal.loader.script.blame")
local context = require("stoker.internal.base.context")
local globals = require("stoker.internal.loader.script.globals")
local handles = require("stoker.internal.base.handles")
local stream = require("stoker.internal.base.stream") --[[@as any]]
local torch7 = require("stoker.internal.base.torch7")

local scope = {}

-- The last key of each random stream. These are part of what a seed means, and must never change.
-- The nth substitute for a sample runs with the key -n.
scope.purposes = {
  SAMPLE = 1,
  SUBSTITUTE = 2,
  TOP_LEVEL = 3,
  INIT = 4,
  PREPROCESS = 5,
  FINISH = 6,
  IMAGE_SIZE = 7,
  READ_AHEAD = 8,
  SAMPLER = 9,
  MULTISCALE = 10,
  POSTPROCESS = 11,
  WINDOW = 20,
  TURNS = 21,
  REDRAW = 1000, -- Plus n, for an nth substitute that fell in the wrong aspect group.
  NEARBY = 2000, -- Plus n, for an nth substitute from the window.
}

---Calls library code that runs a script. The caller's own random numbers and sample are left as they were.
---@param images stoker.internal.Context? given when samples are to run
---@param body fun(argument: any): any
---@param argument any
---@return any result
function scope.enter(images, body, argument)
  local state, outer = stream.state, context.images
  local restore_globals, sample = globals.enter(), handles.suspend_sample()
  local restore_generator = images and torch7.save_generator()
  context.images = images or context.PLAIN
  local is_watching = C.stk_interrupt_watch_begin()
  local succeeded, result = pcall(body, argument)
  if is_watching then
    C.stk_interrupt_watch_end()
  end
  stream.state, context.images = state, outer
  restore_globals()
  if restore_generator then
    restore_generator()
  end
  handles.resume_sample(sample)
  if not succeeded then
    error(result, 0)
  end
  return result
end

---Calls one function of a script with a random stream of its own, and raises if it fails.
---@param keys integer[] the stream's seed, epoch, position and purpose
---@param body function
---@param ... any
---@return any result
function scope.call(keys, body, ...)
  local arguments = { n = select("#", ...), ... }
  return scope.enter(nil, function()
    C.stk_random_start(stream, unpack(keys))
    local failure, result = blame.attempt(function()
      return body(unpack(arguments, 1, arguments.n))
    end)
    if failure then
      error(blame.explain(failure, blame.definition_of(body)), 0)
    end
    return result
  end)
end

return scope
