-- Frames of one size that move together, and are written into a batch as one tensor.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local image = require("stoker.internal.values.image")
local schema = require("stoker.internal.base.schema")

---@class stoker.clip
---@overload fun(frames: stoker.Image[]): stoker.Clip
local clip = {}

---@class stoker.Clip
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
      errors.raise("%s: frame 1 is %s, but frame %d is %s", what, show(frames[1]), i, show(frames[i]))
    end
  end
  return frames
end

---@param frames stoker.Image[]
---@return stoker.Clip
local function from_frames(_, frames)
  check.list(frames, "clip: the frames", "images")
  return new(checked(table.move(frames, 1, #frames, 1, {}), #frames, "clip"), 1, "stacked")
end

---@param value any
---@return boolean
function clip.is(value)
  return type(value) == "table" and getmetatable(value) == Clip
end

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

---@return integer
function Clip:width()
  return self._frames[1]:width()
end

---@return integer
function Clip:height()
  return self._frames[1]:height()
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

---@param self stoker.Clip
---@param method string a geometric step, after which the frames are still alike
---@return stoker.Clip
local function each_frame(self, method, a, b, c, d, e)
  local frames = {}
  for i, frame in ipairs(self._frames) do
    frames[i] = frame[method](frame, a, b, c, d, e)
  end
  return new(frames, self._length, self._layout)
end

---@param x integer
---@param y integer
---@param width integer
---@param height integer
---@return stoker.Clip
function Clip:crop(x, y, width, height)
  return each_frame(self, "crop", x, y, width, height)
end

---@param width integer
---@param height integer
---@param filter string?
---@return stoker.Clip
function Clip:resize(width, height, filter)
  return each_frame(self, "resize", width, height, filter)
end

---@return stoker.Clip
function Clip:hflip()
  return each_frame(self, "hflip")
end

---@return stoker.Clip
function Clip:vflip()
  return each_frame(self, "vflip")
end

---@param left integer
---@param top integer
---@param right integer
---@param bottom integer
---@param options { fill: number|number[]?, mode: string? }?
---@return stoker.Clip
function Clip:pad(left, top, right, bottom, options)
  return each_frame(self, "pad", left, top, right, bottom, options)
end

---@param matrix number[]
---@param width integer
---@param height integer
---@param options { filter: string?, fill: number|number[]? }?
---@return stoker.Clip
function Clip:warp(matrix, width, height, options)
  return each_frame(self, "warp", matrix, width, height, options)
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

---@return stoker.Clip
function Clip:keep()
  for _, frame in ipairs(self._frames) do
    frame:keep()
  end
  return self
end

---@return stoker.Tensor
function Clip:tensor()
  local array = Array() --[[@as any]]
  self:_describe(array)
  local object = C.stk_tensor_new(array.dtype, array.dims, array.shape)
  local tensor = require("stoker.internal.values.tensor.class").wrap(object, "tensor")
  self:_want()
  self:_write(object.array)
  return tensor
end

---@param array any an stk_array
---@return string kind
---@return any normalization
function Clip:_describe(array)
  local _, normalization = self._frames[1]:_describe(array)
  local shape = array.shape
  local channels, height, width = shape[0], shape[1], shape[2]
  shape[0] = #self._frames / self._length
  if self._layout == "stacked" then
    array.dims, shape[1], shape[2], shape[3] = 4, channels * self._length, height, width
  else
    array.dims, shape[1], shape[2], shape[3], shape[4] = 5, channels, self._length, height, width
  end
  return "clip", normalization
end

function Clip:_want()
  for _, frame in ipairs(self._frames) do
    frame:_want()
  end
end

---@param array any an stk_array
function Clip:_write(array)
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
    frame:_write(part)
  end
end

---@return string
function Clip:__tostring()
  return ("a clip of %d frames"):format(#self._frames)
end

check.receivers(Clip, "a clip")

return setmetatable(clip --[[@as table]], { __call = from_frames }) --[[@as stoker.clip]]
