-- The user's own Lua, run on every pixel of some images and masks.

local Alpha = require("stoker.internal.values.alpha.class")
local C = require("stoker.internal.base.runtime")
local base = require("stoker.internal.values.image.base")
local check = require("stoker.internal.base.check")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local kinds = require("stoker.internal.values.kinds")
local misfit = require("stoker.internal.values.misfit")
local pixel_loops = require("stoker.internal.values.image.pixel_loops")
local schema = require("stoker.internal.base.schema")

---@class stoker.Image
local Image = base.methods

local mapping = {}

local RUN, class, unwrap = pixel_loops.RUN, base.class, base.class.unwrap

local Doubles = ffi.typeof("double[?]")

-- A finished job leaves its runs for the next, by their numbers of channels.
local spare_from, spare_to = setmetatable({}, { __mode = "v" }), setmetatable({}, { __mode = "v" })

---@param spares table<integer, ffi.cdata*>
---@param channels integer
---@return ffi.cdata*
local function take_runs(spares, channels)
  local runs = spares[channels] or Doubles(channels * RUN)
  spares[channels] = nil
  return runs
end

mapping.DTYPE = { one_of = { "uint8", "uint16", "float32" } }
local check_options = schema.checker({ dtype = mapping.DTYPE }, "map")

---The function may release anything that it can reach, or yield until its sample has ended. So a job has handles of
---its own, which it unwraps for every run, and its other memory is the collector's.
---@class stoker.internal.Mapping: stoker.internal.PixelJob
---@field offsets integer[] how many channels come before each source
---@field result stoker.Image
---@field dtype string

---@type fun(job: stoker.internal.Mapping, source: integer, first: integer, count: integer)
local function read(job, source, first, count)
  local object, from = unwrap(job.sources[source], "map"), job.from + job.offsets[source] * RUN
  errors.checked(C.stk_image_read_run(object, first, count, from, RUN), "map")
end

---@type fun(job: stoker.internal.Mapping, first: integer, count: integer)
local function write(job, first, count)
  C.stk_image_write_run(unwrap(job.result, "map"), first, count, job.to, RUN)
end

---Rounding or clamping would turn one label into another.
---@type fun(job: stoker.internal.Mapping, first: integer, count: integer)
local function write_labels(job, first, count)
  local to, most = job.to, dtypes.WHITE[job.dtype]
  for at = 0, count - 1 do
    local label = to[at]
    if not (label >= 0 and label <= most and math.floor(label) == label) then
      local message = "map: the label %.14g for %s does not fit %s; the option dtype chooses another type"
      errors.raise(message, label, pixel_loops.place(job, first + at), job.dtype)
    end
  end
  write(job, first, count)
end

---The arguments after the function: more images and masks, and then perhaps options.
---@param ... any
---@return any[] others
---@return table? options
function mapping.split(...)
  local others = { ... }
  local count = table.maxn(others)
  if type(others[count]) == "table" and not getmetatable(others[count]) then
    local options = others[count]
    others[count] = nil
    return others, options
  end
  return others
end

---@param first stoker.Image
---@param others any[]
---@return stoker.Image[] sources
---@return integer[] offsets
---@return integer channels
local function sources_of(first, others)
  local sources, offsets, channels = { class.share(unwrap(first, "map"), 0) }, { 0 }, first:channels()
  for i = 1, table.maxn(others) do
    local other = Alpha._is(others[i]) and others[i]:image():float() or others[i]
    local kind = kinds.of(other)
    if not (kind and kind.pixels) or kind.name ~= "image" and kind.name ~= "mask" then
      check.fail(other, ("map: argument %d"):format(i + 1), "an image, a mask or an alpha")
    elseif other:width() ~= first:width() or other:height() ~= first:height() then
      local message = "map: argument %d is %dx%d, not %dx%d"
      misfit.unlike(first, other, message:format(i + 1, other:width(), other:height(), first:width(), first:height()))
    end
    sources[i + 1], offsets[i + 1] = class.share(assert(kind).pixels(other), 0), channels
    channels = channels + sources[i + 1]:channels()
  end
  return sources, offsets, check.integer(channels, "map: the number of channels", 1, C.STK_MAX_CHANNELS)
end

---@param image stoker.Image
---@param change any
---@param others any[] images and masks
---@param dtype string? of the result
---@param is_labels boolean? the result is one channel, which is never rounded
---@return stoker.Image
function mapping.run(image, change, others, dtype, is_labels)
  local sources, offsets, inputs = sources_of(image, others)
  local job = {
    change = check.type(change, "map: the first argument", "function"),
    sources = sources,
    offsets = offsets,
    dtype = dtype or image:dtype(),
    width = image:width(),
    total = image:width() * image:height(),
    inputs = inputs,
    from = take_runs(spare_from, inputs),
    read = read,
  }
  job.write = is_labels and job.dtype ~= "float32" and write_labels or write
  pixel_loops.read(job, 0)
  local results = pixel_loops.call(job, 0)
  job.outputs = math.max(results.count, 1)
  if job.outputs > (is_labels and 1 or C.STK_MAX_CHANNELS) then
    errors.raise("map: %d results are too many for %s", job.outputs, is_labels and "a mask" or "an image")
  end
  job.to = take_runs(spare_to, job.outputs)
  pixel_loops.store(job, 0, 0, results)
  job.result = class.wrap(C.stk_image_unwritten(unwrap(sources[1], "map"), job.outputs, dtypes.codes[job.dtype]), "map")
  pixel_loops.finish(job)
  spare_from[inputs], spare_to[job.outputs] = job.from, job.to
  return job.result
end

---Calls `change` for each pixel, row by row, with the channels of this image and then those of the others. Its
---results are the channels of the new image. Unlike other steps, this is computed at once.
---@param change fun(...: number): number|boolean, ...
---@param ... stoker.Image|stoker.Mask|stoker.Alpha|{ dtype: string? } others of its size, and last the result's type
---@return stoker.Image
function Image:map(change, ...)
  local others, options = mapping.split(...)
  return (mapping.run(self, change, others, check_options(options).dtype))
end

return mapping
