-- Images, masks or alphas of one size that move together, and are written into a batch as one tensor.

local Alpha = require("stoker.internal.values.alpha.class")
local C = require("stoker.internal.base.runtime")
local Mask = require("stoker.internal.values.mask.class")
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
local tables = require("stoker.internal.base.tables")

---@alias stoker.Frame stoker.Image|stoker.Mask|stoker.Alpha

---@class stoker.clip
---@overload fun(frames: stoker.Frame[]): stoker.Clip
local clip = {}

---@class stoker.Clip: stoker.Spatial
---@field _frames any[] all of one kind
---@field _length integer frames in a segment
---@field _layout "stacked"|"clip"
local Clip = {}

---The metatable of the clips of each kind of frame. They share their methods, but are collated differently.
---@type table<string, table>
local classes = {}

local ARRANGEMENT = {
  length = { type = "integer", min = 1, default = 1 },
  layout = { one_of = { "stacked", "clip" }, default = "stacked" },
}

local Array = ffi.typeof("stk_array")

---@param frame any
---@return stoker.Image
local function image_of(frame)
  return type(frame) == "table" and frame._image or frame
end

---@param frame any
---@return string
local function show(frame)
  local picture = image_of(frame)
  local shape = ("%dx%d with %d %s channels"):format(frame:width(), frame:height(), picture:channels(), picture:dtype())
  return image.is(frame) and shape or ("%s of %s"):format(Mask._is(frame) and "a mask" or "an alpha", shape)
end

---Alphas of all types are collated as floats.
---@param first any
---@param frame any
---@return boolean
local function alike(first, frame)
  local a, b = image_of(first), image_of(frame)
  return kinds.of(first) == kinds.of(frame)
    and a:width() == b:width()
    and a:height() == b:height()
    and a:channels() == b:channels()
    and (a:dtype() == b:dtype() or Alpha._is(frame))
end

---@param frames any[] taken over
---@param length integer
---@param layout "stacked"|"clip"
---@return stoker.Clip
local function new(frames, length, layout)
  return setmetatable({ _frames = frames, _length = length, _layout = layout }, classes[kinds.of(frames[1]).name])
end

---@param frames any[]
---@param count integer
---@param what string
---@return stoker.Frame[]
local function checked(frames, count, what)
  for i = 1, count do
    if not (image.is(frames[i]) or Mask._is(frames[i]) or Alpha._is(frames[i])) then
      check.fail(frames[i], ("%s: frame %d"):format(what, i), "an image, a mask or an alpha")
    elseif not alike(frames[1], frames[i]) then
      local message = ("%s: frame 1 is %s, but frame %d is %s"):format(what, show(frames[1]), i, show(frames[i]))
      misfit.unlike(frames[1], frames[i], message)
    end
  end
  return frames
end

---@param given stoker.Frame[]|stoker.Tensor a tensor is frames x channels x height x width
---@return stoker.Clip
function clip.from(given)
  local is_tensor, frames = Tensor.is(given) and given:dim() == 4 and #given > 0, {}
  for i = 1, is_tensor and #given or #check.list(given, "clip: the frames", "images") do
    frames[i] = is_tensor and image.from(given[i]) or given[i]
  end
  return new(checked(frames, #frames, "clip"), 1, "stacked")
end

---@param value any
---@return boolean
function clip.is(value)
  local class = type(value) == "table" and getmetatable(value)
  return class == classes.image or class == classes.alpha or class == classes.mask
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

---@return any[]
function Clip:frames()
  return table.move(self._frames, 1, #self._frames, 1, {})
end

---@return integer
function Clip:count()
  return #self._frames
end

---@param change fun(frame: any, number: integer): stoker.Frame
---@return stoker.Clip
function Clip:_map(change)
  local frames = {}
  for i, frame in ipairs(self._frames) do
    frames[i] = change(frame, i)
  end
  return new(checked(frames, #self._frames, "map"), self._length, self._layout)
end

---A clip of `change(frame, number)` for each frame, or of `change(frame, ...)` if there are further arguments.
---@param change fun(frame: any, ...): stoker.Frame
---@param ... any
---@return stoker.Clip
function Clip:map(change, ...)
  check.type(change, "map: the argument", "function")
  local count, given = select("#", ...), { ... }
  -- A method, such as an image's `clamp`, would take the number for an option.
  if count == 0 and not errors.is_library(debug.getinfo(change, "S").source) then
    return (self:_map(change))
  end
  return (self:_map(function(frame)
    return change(frame, unpack(given, 1, count))
  end))
end

---Blends each frame as `image:blend` does. Either argument may be a clip, which gives each frame its own.
---@param other stoker.Clip|stoker.Image|number|number[]
---@param weight stoker.Clip|stoker.Alpha|stoker.Mask|stoker.Image|number
---@return stoker.Clip
function Clip:blend(other, weight, ...)
  check.no_more("blend", 2, ...)
  if not image.is(self._frames[1]) then
    errors.raise("blend: only a clip of images blends, but frame 1 is %s", show(self._frames[1]))
  end
  local function frames_of(operand, name)
    if clip.is(operand) and operand:count() ~= #self._frames then
      errors.raise("blend: the clip has %d frames, but %s has %d", #self._frames, name, operand:count())
    end
    return clip.is(operand) and operand._frames or {}
  end
  local others, weights = frames_of(other, "the other"), frames_of(weight, "the weight")
  return (
    self:_map(function(frame, number)
      return frame:blend(others[number] or other, weights[number] or weight)
    end)
  )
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
  local normalization = pixels.describe(image_of(self._frames[1]), array)
  local shape, is_masks = array.shape, Mask._is(self._frames[1])
  local channels, height, width = shape[0], shape[1], shape[2]
  shape[0] = #self._frames / self._length
  if is_masks and self._length == 1 then
    shape[1], shape[2] = height, width
  elseif is_masks or self._layout == "stacked" then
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
  local channels = image_of(self._frames[1]):channels()
  local size = tonumber(C.stk_dtype_size(array.dtype))
  local time_stride = array.dims < 5 and strides[1] * channels or strides[2]
  local part = Array() --[[@as any]]
  part.dtype, part.dims = array.dtype, 3
  part.shape[0], part.shape[1], part.shape[2] = channels, array.shape[last - 1], array.shape[last]
  part.strides[0], part.strides[1], part.strides[2] = strides[1], strides[last - 1], strides[last]
  for i, frame in ipairs(self._frames) do
    part.data = array.data + (math.floor((i - 1) / length) * strides[0] + (i - 1) % length * time_stride) * size
    local repeats = rawequal(frame, self._frames[i + 1])
    pixels.write(repeats and image_of(frame):compute() or image_of(frame), part)
  end
end

---A frame that is repeated, such as a still picture, takes each step once.
---@param self stoker.Clip
---@param change function after which the frames are still alike
---@return stoker.Clip
local function each_frame(self, change, a, b, c)
  local frames = {}
  for i, frame in ipairs(self._frames) do
    frames[i] = rawequal(frame, self._frames[i - 1]) and frames[i - 1] or change(frame, a, b, c)
  end
  return new(frames, self._length, self._layout)
end

---@param self stoker.Clip
local function want(self)
  for _, frame in ipairs(self._frames) do
    pixels.want(image_of(frame))
  end
end

---@param frame_kind string
---@param kind stoker.internal.Kind what is particular to clips of that kind
local function define(frame_kind, kind)
  local class, of_frames = tables.merged(Clip), assert(kinds.find(frame_kind))
  class.__index, classes[frame_kind] = class, class
  local shared = {
    size = function(frames)
      return of_frames.size(frames._frames[1])
    end,
    pixels = function(frames)
      return (of_frames.pixels(frames._frames[1]))
    end,
    move = function(frames, step)
      return each_frame(frames, of_frames.move --[[@as function]], step)
    end,
  }
  methods.guard(class, "a clip")
  spatial_methods.define(class, class, tables.merged(shared, kind))
end

define("image", {
  name = "clip",
  channel_dim = 1,
  has_pixels = true,
  recolor = each_frame,
  describe = describe,
  want = want,
  write = write,
})

define("mask", {
  name = "mask_clip",
  has_pixels = true,
  describe = describe,
  want = want,
  write = write,
  classes = kinds.find("mask").classes,
})

define("alpha", {
  name = "alpha_clip",
  field = kinds.find("alpha").field,
  collate = function(self)
    return each_frame(self, kinds.find("alpha").collate --[[@as function]])
  end,
})

return methods.callable(clip) --[[@as stoker.clip]]
