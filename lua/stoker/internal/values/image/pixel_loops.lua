-- The loops that call a user's function for each pixel, shaped so that LuaJIT compiles them well.
--
-- A trace is specialised to the function that it calls, and a loop that fails to compile is blacklisted for good.
-- So every function has a loop of its own, made from text. C moves runs of pixels in and out as doubles, which
-- leaves nothing in the loop but loads, the user's arithmetic and stores.

local allow_compiling = require("stoker.internal.values.image.allow_compiling")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local funcinfo = require("jit.util").funcinfo

local pixel_loops = {}

-- The pixels in a run. Planes this far apart share no cache set, and six of them fit the nearest cache.
local RUN = 480
pixel_loops.RUN = RUN

-- LuaJIT has 250 slots for a trace's frames.
local MOST_COMPILED_CHANNELS = 96
-- A trace that begins on a loop's last turn fails, and enough failures blacklist the loop.
local FEWEST_COMPILED_PIXELS = 64
-- Once a definition has made this many closures, a new trace serves all of them.
local CLOSURES_FOR_SHARED_TRACE = 3

---@class stoker.internal.PixelJob
---@field change function
---@field sources any[]
---@field width integer
---@field total integer pixels
---@field inputs integer channels
---@field outputs integer channels
---@field from ffi.cdata* a run of each input channel
---@field to ffi.cdata* a run of each output channel
---@field read fun(job: stoker.internal.PixelJob, source: integer, first: integer, count: integer) into `from`
---@field write fun(job: stoker.internal.PixelJob, first: integer, count: integer) takes `to`

---@param job stoker.internal.PixelJob
---@param pixel integer
---@return string
local function place(job, pixel)
  return ("pixel (%d, %d)"):format(pixel % job.width, math.floor(pixel / job.width))
end
pixel_loops.place = place

---A result that is not a number. Comparisons count as 1 and 0.
---@param job stoker.internal.PixelJob
---@param pixel integer
---@param position integer
---@param result any
---@return number
local function as_number(job, pixel, position, result)
  if type(result) ~= "boolean" then
    check.fail(result, ("map: result %d for %s"):format(position, place(job, pixel)), "a number")
  end
  return result and 1 or 0
end

---@param job stoker.internal.PixelJob
---@param pixel integer
local function refuse_surplus(job, pixel)
  errors.raise("map: the function gave more results for %s than its %d for the first", place(job, pixel), job.outputs)
end

---Reads the run that begins at this pixel.
---@param job stoker.internal.PixelJob
---@param first integer
function pixel_loops.read(job, first)
  for source = 1, #job.sources do
    job:read(source, first, math.min(RUN, job.total - first))
  end
end

---@param ... any
---@return { count: integer, [integer]: any }
local function packed(...)
  return { count = select("#", ...), ... }
end

---Calls the function for the pixel at `at` in the run.
---@param job stoker.internal.PixelJob
---@param at integer
---@return { count: integer, [integer]: any } results
function pixel_loops.call(job, at)
  local values = {}
  for channel = 1, job.inputs do
    values[channel] = job.from[(channel - 1) * RUN + at]
  end
  return (packed(job.change(unpack(values))))
end

---@param job stoker.internal.PixelJob
---@param first integer
---@param at integer
---@param results any[]
function pixel_loops.store(job, first, at, results)
  for channel = 1, job.outputs do
    local result = results[channel]
    job.to[(channel - 1) * RUN + at] = type(result) == "number" and result
      or as_number(job, first + at, channel, result)
  end
  if type(results[job.outputs + 1]) ~= "nil" then
    refuse_surplus(job, first + at)
  end
end

---The definition of every loop. The first run has been read, and its first pixel done.
---@param job stoker.internal.PixelJob
local function plain_loop(job)
  local start = 1
  for first = 0, job.total - 1, RUN do
    local count = math.min(RUN, job.total - first)
    if first > 0 then
      pixel_loops.read(job, first)
    end
    for at = start, count - 1 do
      pixel_loops.store(job, first, at, pixel_loops.call(job, at))
    end
    job:write(first, count)
    start = 0
  end
end

local TEMPLATE = [[
  local as_number, refuse_surplus, type, min = ...
  return function(job)
    local change, from, to, total, start = job.change, job.from, job.to, job.total, 1
    for first = 0, total - 1, $RUN do
      local count = min($RUN, total - first)
      if first > 0 then $READS end
      for at = start, count - 1 do
        local $RESULTS, surplus = change($VALUES)
        $CHECKS
        if type(surplus) ~= "nil" then refuse_surplus(job, first + at) end
        $STORES
      end
      job:write(first, count)
      start = 0
    end
  end
]]

---A piece of text for each channel, in which # is its number and @ its place in a run.
---@param channels integer
---@param pattern string
---@param separator string
---@return string
local function for_each(channels, pattern, separator)
  local pieces = {}
  for channel = 1, channels do
    pieces[channel] = pattern:gsub("[#@]", { ["#"] = channel, ["@"] = "at + " .. (channel - 1) * RUN })
  end
  return table.concat(pieces, separator)
end

---`plain_loop` with its inner loops written out for jobs like this one, in a copy that nothing has yet run.
---@param job stoker.internal.PixelJob
---@return fun(job: stoker.internal.PixelJob)
local function new_loop(job)
  local inputs, outputs = job.inputs, job.outputs
  local text = TEMPLATE:gsub("%$(%u+)", {
    RUN = RUN,
    READS = for_each(#job.sources, "job:read(#, first, count)", " "),
    VALUES = for_each(inputs, "from[@]", ", "),
    RESULTS = for_each(outputs, "r#", ", "),
    CHECKS = for_each(outputs, 'if type(r#) ~= "number" then r# = as_number(job, first + at, #, r#) end', " "),
    STORES = for_each(outputs, "to[@] = r#", " "),
  })
  -- Under this file's name, errors pass over it to the user's line.
  return assert(loadstring(text, debug.getinfo(1, "S").source))(as_number, refuse_surplus, type, math.min)
end

local WEAK_KEYS = { __mode = "k" }

---@type table<any, { closures: integer, own: table<function, table>, shared: table? }>
local definitions = setmetatable({}, WEAK_KEYS)

---The loops for a function, by their numbers of sources and channels. A trace for one of a definition's first closures
---takes that closure for a constant, so those keep their loops to themselves.
---@param change function
---@return table<integer, function>
local function loops_of(change)
  local key = funcinfo(change).proto or change
  local definition = definitions[key] or { closures = 0, own = setmetatable({}, WEAK_KEYS) }
  definitions[key] = definition
  local loops = definition.own[change] or definition.shared
  if not loops then
    loops, definition.closures = {}, definition.closures + 1
    definition.own[change] = loops
    definition.shared = definition.closures >= CLOSURES_FOR_SHARED_TRACE and loops or nil
    allow_compiling(change)
  end
  return loops
end

---Does all of a job but its first pixel.
---@param job stoker.internal.PixelJob
function pixel_loops.finish(job)
  if job.total < FEWEST_COMPILED_PIXELS or job.inputs + job.outputs > MOST_COMPILED_CHANNELS then
    plain_loop(job)
  else
    local loops = loops_of(job.change)
    local shape = (#job.sources * MOST_COMPILED_CHANNELS + job.inputs) * MOST_COMPILED_CHANNELS + job.outputs
    loops[shape] = loops[shape] or new_loop(job)
    loops[shape](job)
  end
end

return pixel_loops
