-- Transforms that draw nothing, and change what a value is made of: its type, channels, basis or frames.

local Tensor = require("stoker.internal.values.tensor.class")
local arguments = require("stoker.internal.augment.arguments")
local cast = require("stoker.internal.values.image.base").cast
local check = require("stoker.internal.base.check")
local clip = require("stoker.internal.values.clip")
local converted = require("stoker.internal.values.image.color").converted
local define = require("stoker.internal.augment.catalogue").define
local draw = require("stoker.internal.augment.draw")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local image = require("stoker.internal.values.image")
local kinds = require("stoker.internal.values.kinds")
local tensor = require("stoker.internal.values.tensor")
local transform = require("stoker.internal.augment.transform")

local conversions = {}

local PLAIN_TYPES = { boolean = true, number = true, string = true }

---@param name string
---@param change fun(picture: stoker.Image, ...): stoker.Image
---@return stoker.Transform
local function of_images(name, change, a, b)
  return transform.of_values(name, function(sample)
    sample:recolor(change, a, b)
  end)
end

---@type fun(): stoker.Transform
conversions.Identity = define("Identity", {}, function()
  return transform.new(function() end)
end)

---@param picture stoker.Image
---@return stoker.Image
local function three_channels(picture)
  return picture:channels() < 3 and picture:grayscale(3) or picture
end

---Gives grey images three channels.
---@type fun(): stoker.Transform
conversions.RGB = define("RGB", {}, function()
  return of_images("RGB", three_channels)
end)

---@param dtype any
---@param name string
---@return string
local function pixel_type(dtype, name)
  if not dtypes.WHITE[dtype] then
    local advice = "the loader's dtype setting gives batches of other types, and fields converts masks"
    check.fail(dtype, name .. ": dtype", ('"uint8", "uint16" or "float32" (%s)'):format(advice))
  end
  return dtype
end

---With `scale`, white stays white. Without it, the numbers stay.
---@type fun(dtype: string|table, scale: boolean|table?): stoker.Transform
conversions.ToDtype = define("ToDtype", { { "dtype", required = true }, arguments.flag("scale") }, function(given, name)
  return of_images(name, given.scale and converted or cast, pixel_type(given.dtype, name), name)
end)

---@type fun(dtype: string|table?): stoker.Transform
conversions.ConvertImageDtype = define("ConvertImageDtype", { { "dtype", default = "float32" } }, function(given, name)
  return of_images(name, converted, pixel_type(given.dtype, name))
end)

---@param value any
---@param what string
---@return stoker.Tensor
local function floats(value, what)
  local is_readable, read = Tensor.is(value), value
  if type(value) == "table" then
    is_readable, read = pcall(tensor.from, value)
  end
  if not is_readable then
    check.fail(value, what, "a tensor, or lists of numbers that make one")
  end
  return (read:to("float32"):contiguous())
end

---Flattens each image, subtracts `mean_vector` and multiplies by the matrix, as whitening does.
---@type fun(transformation_matrix: stoker.Tensor|table, mean_vector: stoker.Tensor|table?): stoker.Transform
conversions.LinearTransformation = define("LinearTransformation", {
  { "transformation_matrix", required = true },
  { "mean_vector", required = true },
}, function(given, name)
  local matrix = floats(given.transformation_matrix, name .. ": transformation_matrix")
  local mean = floats(given.mean_vector, name .. ": mean_vector")
  if matrix:dim() ~= 2 or #matrix ~= matrix:size(2) then
    errors.raise("%s: transformation_matrix must be square, got %s", name, matrix:size())
  elseif mean:dim() ~= 1 or #mean ~= #matrix then
    errors.raise("%s: mean_vector must have the matrix's %d numbers, got %s", name, #matrix, mean:size())
  end
  return of_images(name, function(picture)
    local pixels = picture:tensor():to("float32")
    if pixels:count() ~= #mean then
      errors.raise("%s: transformation_matrix is for %d numbers, but the image is %s", name, #mean, pixels:size())
    end
    return (image.from(pixels:view(1, -1):sub(mean):mm(matrix):view(pixels:size())))
  end)
end)

---Keeps evenly spaced frames of each clip, or of each of its segments if it is arranged in such.
---@type fun(num_samples: integer|table): stoker.Transform
conversions.UniformTemporalSubsample = define("UniformTemporalSubsample", {
  { "num_samples", type = "integer", min = 1, max = 2 ^ 16, required = true },
}, function(given, name)
  local count = given.num_samples
  local function subsample(value)
    if not clip.is(value) then
      return value
    end
    local frames, kept, is_segmented = value:frames(), {}, value._length > 1
    local length = is_segmented and value._length or #frames
    for first = 1, #frames, length do
      for i = 0, count - 1 do
        kept[#kept + 1] = frames[first + math.floor(draw.spaced(0, length - 1, count, i))]
      end
    end
    return clip.from(kept):arrange({ length = is_segmented and count or 1, layout = value._layout })
  end
  return transform.of_values(name, function(sample)
    sample:map(subsample)
  end)
end)

---Applies a function to every value of a sample, or to those of the named kinds and Lua types.
---@param lambd fun(value: any): any
---@param ... string such as "image", "mask", "tensor" or "number"
---@return stoker.Transform
function conversions.Lambda(lambd, ...)
  check.type(lambd, "Lambda: lambd", "function")
  local is_chosen, takes_all, recent = {}, select("#", ...) == 0, {}
  for i = 1, select("#", ...) do
    local name = select(i, ...)
    if not (PLAIN_TYPES[name] or kinds.find(name)) then
      check.fail(name, "Lambda: each type", 'the name of a kind, such as "image", or "number", "string" or "boolean"')
    end
    is_chosen[name] = true
  end
  return transform.new(function(sample)
    sample:open(recent, "Lambda")
    for at, place in ipairs(sample.layout) do
      if not place.size and (takes_all or is_chosen[place.kind and place.kind.name or type(sample[at])]) then
        sample[at] = lambd(sample[at])
        if type(sample[at]) == "nil" then
          errors.raise("Lambda: nothing was returned for %s", place.name and check.show(place.name) or "the value")
        end
      end
    end
    sample:get() -- The values may now be of other kinds.
  end)
end

return conversions
