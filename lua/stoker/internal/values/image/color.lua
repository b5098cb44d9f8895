-- Image methods that change each pixel by itself. Whole types round and clamp; float32 does neither.

local C = require("stoker.internal.base.runtime")
local base = require("stoker.internal.values.image.base")
local check = require("stoker.internal.base.check")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")

---@class stoker.Image
local Image = base.methods

local WHITE, cast, made, per_channel, unwrap = dtypes.WHITE, base.cast, base.made, base.per_channel, base.class.unwrap

local LUMA = { 0.299, 0.587, 0.114 }

---The same picture in a type with another white.
---@param image stoker.Image
---@param dtype string
---@return stoker.Image
local function converted(image, dtype)
  if unwrap(image, dtype).dtype == dtypes.codes[dtype] then
    return image
  elseif image._object.normalization.applied then
    errors.raise("a normalised image cannot be %s; leave out Normalize", dtype)
  end
  local divisor, white = WHITE[image:dtype()], WHITE[dtype]
  if white % divisor == 0 then -- Widening is then one exact multiplication.
    divisor, white = 1, white / divisor
  end
  local scale = dtype ~= "float32" and per_channel(1, white, image:channels(), dtype) or nil
  return (made(C.stk_image_linear(image._object, dtypes.codes[dtype], divisor, scale, nil), dtype, image))
end

---As float32, where white is 1.
---@return stoker.Image
function Image:float()
  return (converted(self, "float32"))
end

---@return stoker.Image
function Image:uint8()
  return (converted(self, "uint8"))
end

---@return stoker.Image
function Image:uint16()
  return (converted(self, "uint16"))
end

---(value - mean) / std as float32, on the scale where white is 1.
---@param mean number|number[]
---@param std number|number[]
---@return stoker.Image
function Image:normalize(mean, std)
  local object = unwrap(self, "normalize")
  local means = per_channel(1, mean, object.channels, "normalize: the mean")
  local deviations = per_channel(2, std, object.channels, "normalize: std")
  return (made(C.stk_image_normalize(object, WHITE[self:dtype()], means, deviations), "normalize", self))
end

---value * scale + shift, in the image's own units.
---@param scale number|number[]
---@param shift number|number[]?
---@return stoker.Image
function Image:linear(scale, shift)
  local object = unwrap(self, "linear")
  local scales = per_channel(1, scale, object.channels, "linear: the scale")
  local shifts = per_channel(2, shift or 0, object.channels, "linear: the shift")
  return (made(C.stk_image_linear(object, object.dtype, 1, scales, shifts), "linear", self))
end

---Makes each new channel a weighted sum of the old ones.
---@param matrix number[][] a row of weights for each new channel
---@return stoker.Image
function Image:mix(matrix)
  local inputs = unwrap(self, "mix").channels
  local outputs = check.integer(#check.type(matrix, "mix: the matrix", "table"), "mix: the rows", 1, C.STK_MAX_CHANNELS)
  local weights = ffi.new("float[?]", outputs * inputs)
  for row = 1, outputs do
    if type(matrix[row]) ~= "table" or #matrix[row] ~= inputs then
      errors.raise("mix: each row must have a weight for each of the image's %d channels", inputs)
    end
    ffi.copy(weights + (row - 1) * inputs, per_channel(1, matrix[row], inputs, "mix: a row"), inputs * 4)
  end
  local source = cast(self, "float32", "mix")
  return (cast(made(C.stk_image_mix(source._object, outputs, weights), "mix", source), self:dtype(), "mix"))
end

---@param image stoker.Image
---@param what string
---@return boolean
local function is_grey(image, what)
  local channels = unwrap(image, what).channels
  if channels ~= 1 and channels ~= 3 then
    errors.raise("%s: expected 1 or 3 channels, got %d", what, channels)
  end
  return channels == 1
end

---@param channels integer? how many copies of the luma; 1 by default
---@return stoker.Image
function Image:grayscale(channels)
  local luma = is_grey(self, "grayscale") and self or self:mix({ LUMA })
  channels = check.integer(channels or 1, "grayscale: the channels", 1, C.STK_MAX_CHANNELS)
  return (made(C.stk_image_channels(luma._object, 0, channels, 0), "grayscale", luma))
end

---Moves toward black (factor 0) or away from it.
---@param factor number
---@return stoker.Image
function Image:brightness(factor)
  unwrap(self, "brightness")
  return (self:linear(check.number(factor, "brightness: the factor")))
end

---Moves toward the image's mean luma (factor 0) or away from it.
---@param factor number
---@return stoker.Image
function Image:contrast(factor)
  check.number(factor, "contrast: the factor")
  local means = made(C.stk_image_mean(unwrap(self, "contrast")), "contrast", self)
  local luma = is_grey(self, "contrast") and means or means:mix({ LUMA })
  local grey = made(C.stk_image_spread(luma._object, self:width(), self:height()), "contrast", luma)
  return (cast(cast(self, "float32", "contrast"):blend(grey, 1 - factor), self:dtype(), "contrast"))
end

---Moves toward each pixel's luma (factor 0) or away from it.
---@param factor number
---@return stoker.Image
function Image:saturation(factor)
  local rest = 1 - check.number(factor, "saturation: the factor")
  if is_grey(self, "saturation") then
    return self
  end
  local r, g, b = rest * LUMA[1], rest * LUMA[2], rest * LUMA[3]
  return (self:mix({ { factor + r, g, b }, { r, factor + g, b }, { r, g, factor + b } }))
end

---@param turns number around the colour wheel, from -0.5 to 0.5
---@return stoker.Image
function Image:hue(turns)
  check.number(turns, "hue: the shift", -0.5, 0.5)
  if is_grey(self, "hue") then
    return self
  end
  local source = cast(self, "float32", "hue")
  return (cast(made(C.stk_image_shift_hue(source._object, turns), "hue", source), self:dtype(), "hue"))
end

---@param low number? 0 by default
---@param high number? white by default
---@return stoker.Image
function Image:clamp(low, high)
  unwrap(self, "clamp")
  low = check.number(low or 0, "clamp: low", -math.huge)
  high = check.number(high or WHITE[self:dtype()], "clamp: high", low, math.huge)
  local source = cast(self, "float32", "clamp")
  return (cast(made(C.stk_image_clamp(source._object, low, high), "clamp", source), self:dtype(), "clamp"))
end

local NOISES = { uniform = C.STK_NOISE_UNIFORM, gaussian = C.STK_NOISE_GAUSSIAN, poisson = C.STK_NOISE_POISSON }

---Adds noise in the image's own units. One seed gives one field, so two images can share it.
---@param kind "uniform"|"gaussian"|"poisson"
---@param amount number the limit either side of 0, the standard deviation, or the value of one photon
---@param seed integer
---@return stoker.Image
function Image:noise(kind, amount, seed)
  local code = check.choice(kind, "noise: the kind", NOISES)
  check.number(amount, "noise: the amount", 0)
  check.integer(seed, "noise: the seed")
  local source = cast(self, "float32", "noise")
  return (cast(made(C.stk_image_add_noise(source._object, code, amount, seed), "noise", source), self:dtype(), "noise"))
end

---`Image.normalize` with numbers that never change, which are converted only when the number of channels does.
---@param mean number|number[]
---@param std number|number[]
---@return fun(image: stoker.Image): stoker.Image
local function normalizer(mean, std)
  local channels, means, deviations
  return function(image)
    local object = unwrap(image, "normalize")
    if object.channels ~= channels then
      local count = object.channels
      local new_means, new_deviations = ffi.new("float[?]", count), ffi.new("float[?]", count)
      ffi.copy(new_means, per_channel(1, mean, count, "normalize: the mean"), count * 4)
      ffi.copy(new_deviations, per_channel(1, std, count, "normalize: std"), count * 4)
      channels, means, deviations = count, new_means, new_deviations
    end
    return (made(C.stk_image_normalize(object, WHITE[image:dtype()], means, deviations), "normalize", image))
  end
end

---Limits floats to black and white, as whole types limit themselves, unless Normalize has moved those.
---@param image stoker.Image
---@return stoker.Image
local function clamped(image)
  return image:dtype() == "float32" and not image._object.normalization.applied and image:clamp() or image
end

return { clamped = clamped, converted = converted, normalizer = normalizer }
