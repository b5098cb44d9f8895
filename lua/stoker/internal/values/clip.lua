-- Frames of one size that move together, and are written into a batch as one tensor.

local C = require("stoker.internal.base.runtime")
local Tensor = require("stoker.internal.values.tensor.class")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local image = require("stoker.internal.values.image")
local kinds = require("stoker.internal.values.kinds")
local methods = require("stoker.internal.base.methods")
local misfit = require("stoker.internal.values.misfit")
local pixels = require("stoker.internal.values.image.kind")
local schema = require("stoker.internal.base.schema")
local spatial_methods = require("stoker.internal.values.spatial_methods")

---@class stoker.clip
---@overload fun(frames: stoker.Image[]): stoker.Clip
local clip = {}

---@class stoker.Clip: stoker.Spatial
---@field _frames stoker.Image[]
---@field _length integer frames in a segment
---@field _layout "stacked"|"clip"
local Clip = {}
Clip.__index = Clip

local ARRANGEMENT = {
  length = { type = "integer", min = 1, default = 1 },
  layout = { one_of = { "stacked", "clip" }, default = "stacked" },
}

local Array = ffi.typeof("stk_array")

---@param frame stoker.Image
---@return string
local function show(frame)
  return ("%dx%d with %d %s channels"):format(frame:width(), frame:height(), frame:channels(), frame:dtype())
end

---@param a stoker.Image
---@param b stoker.Image
---@return boolean
local function alike(a, b)
  return a:width() == b:width() and a:height() == b:height() and a:channels() == b:channels() and a:dtype() == b:dtype()
end

---@param frames any[] taken over
---@param length integer
---@param layout "stacked"|"clip"
---@return stoker.Clip
local function new(frames, length, layout)
  return setmetatable({ _frames = frames, _length = length, _layout = layout }, Clip)
end

---@param frames any[]
---@param count integer
---@param what string
---@return stoker.Image[]
local function checked(frames, count, what)
  for i = 1, count do
    if not image.is(frames[i]) then
      check.fail(frames[i], ("%s: frame %d"):format(what, i), "an image")
    elseif not alike(frames[1], frames[i]) then
      local message = ("%s: frame 1 is %s, but frame %d is %s"):format(what, show(frames[1]), i, show(frames[i]))
      misfit.unlike(frames[1], frames[i], message)
    end
  end
  return frames
end

---@param given stoker.Image[]|stoker.Tensor images, or frames x channels x height x width
---@return stoker.Clip
function clip.from(given)
  local is_tensor, frames = Tensor.is(given) and given:dim() == 4 and #given > 0, {}
  for i = 1, is_tensor and #given or #check.list(given, "clip: the frames", "images") do
    frames[i] = is_tensor and image.from(given[i]) or given[i]
  end
  return new(checked(frames, #frames, "clip"), 1, "stacked")
end

clip.is = kinds.test(Clip)

---The frames of several clips, one clip after another. An arrangement that all share is kept.
---@param list stoker.Clip[]
---@return stoker.Clip
function clip.concat(list)
  check.list(list, "clip.concat: the argument", "clips")
  local frames, first = {}, list[1]
  for i, part in ipairs(list) do
    if not clip.is(part) then
      check.fail(part, "clip.concat: item " .. i, "a clip")
    elseif part._length ~= first._length or part._layout ~= first._layout then
      errors.raise("clip.concat: clips 1 and %d are arranged differently", i)
    end
    table.move(part._frames, 1, #part._frames, #frames + 1, frames)
  end
  return new(checked(frames, #frames, "clip.concat"), first._length, first._layout)
end

---@return stoker.Image[]
function Clip:frames()
  return table.move(self._frames, 1, #self._frames, 1, {})
end

---@return integer
function Clip:count()
  return #self._frames
end

---A clip of `change(frame, ...)` for each frame.
---@param change fun(frame: stoker.Image, ...): stoker.Image
---@param ... any
---@return stoker.Clip
function Clip:map(change, ...)
  check.type(change, "map: the argument", "function")
  local frames = {}
  for i, frame in ipairs(self._frames) do
    frames[i] = change(frame, ...)
  end
  return new(checked(frames, #self._frames, "map"), self._length, self._layout)
end

---Chooses the tensor's shape. With S segments of `length` L frames, "stacked" is S x CL x H x W,
---and "clip" is S x C x L x H x W. For L = 1 both are S x C x H x W.
---@param options { length: integer?, layout: "stacked"|"clip"? }
---@return stoker.Clip
function Clip:arrange(options)
  local chosen = schema.apply(options, ARRANGEMENT, "arrange")
  if #self._frames % chosen.length ~= 0 then
    errors.raise("arrange: %d frames do not divide into segments of %d", #self._frames, chosen.length)
  end
  return new(self._frames, chosen.length, chosen.length > 1 and chosen.layout or "stacked")
end

---@return string
function Clip:__tostring()
  return ("a clip of %d frames"):format(#self._frames)
end

---@param self stoker.Clip
---@param array any an stk_array
---@return any normalization
local function describe(self, array)
  local normalization = pixels.describe(self._frames[1], array)
  local shape = array.shape
  local channels, height, width = shape[0], shape[1], shape[2]
  shape[0] = #self._frames / self._length
  if self._layout == "stacked" then
    array.dims, shape[1], shape[2], shape[3] = 4, channels * self._length, height, width
  else
    array.dims, shape[1], shape[2], shape[3], shape[4] = 5, channels, self._length, height, width
  end
  return normalization
end

---@param self stoker.Clip
---@param array any an stk_array
local function write(self, array)
  local strides, last, length = array.strides, array.dims - 1, self._length
  local channels = self._frames[1]:channels()
  local size = tonumber(C.stk_dtype_size(array.dtype))
  local time_stride = self._layout == "stacked" and strides[1] * channels or strides[2]
  local part = Array() --[[@as any]]
  part.dtype, part.dims = array.dtype, 3
  part.shape[0], part.shape[1], part.shape[2] = channels, array.shape[last - 1], array.shape[last]
  part.strides[0], part.strides[1], part.strides[2] = strides[1], strides[last - 1], strides[last]
  for i, frame in ipairs(self._frames) do
    part.data = array.data + (math.floor((i - 1) / length) * strides[0] + (i - 1) % length * time_stride) * size
    pixels.write(frame, part)
  end
end

---@param self stoker.Clip
---@param change function after which the frames are still alike
---@return stoker.Clip
local function each_frame(self, change, a, b, c)
  local frames = {}
  for i, frame in ipairs(self._frames) do
    frames[i] = change(frame, a, b, c)
  end
  return new(frames, self._length, self._layout)
end

methods.guard(Clip, "a clip")

spatial_methods.define(Clip, Clip, {
  name = "clip",
  channel_dim = 1,
  has_pixels = true,
  size = function(self)
    return pixels.size(self._frames[1])
  end,
  pixels = function(self)
    return (pixels.pixels(self._frames[1]))
  end,
  move = function(self, step)
    return each_frame(self, pixels.move, step)
  end,
  recolor = each_frame,
  describe = describe,
  want = function(self)
    for _, frame in ipairs(self._frames) do
      pixels.want(frame)
    end
  end,
  write = write,
})

return methods.callable(clip) --[[@as stoker.clip]]
