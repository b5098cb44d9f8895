-- Alpha mattes: how opaque a foreground is at each pixel.

local Alpha = require("stoker.internal.values.alpha.class")
local C = require("stoker.internal.base.runtime")
local Tensor = require("stoker.internal.values.tensor.class")
local base = require("stoker.internal.values.image.base")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local image = require("stoker.internal.values.image")
local levels = require("stoker.internal.values.alpha.levels")
local loading = require("stoker.internal.values.image.loading")
local schema = require("stoker.internal.base.schema")

---@class stoker.alpha
local alpha = { is = Alpha._is }

---@class stoker.AlphaOptions
---@field alpha_channel boolean? true takes the file's alpha channel, and false its luma, without looking at the pixels
---@field exif boolean? true by default
---@field name string? for `decode`, as in image.decode

local ALPHA, EXIF = { type = "boolean" }, { type = "boolean", default = true }
local check_load_options = schema.checker({ alpha_channel = ALPHA, exif = EXIF }, "alpha.load")
local check_decode_options =
  schema.checker({ alpha_channel = ALPHA, exif = EXIF, name = { type = "path" } }, "alpha.decode")

-- Arithmetic leaves floats this far outside 0 to 1.
local ROUNDING = 1e-4

---@param values stoker.Tensor
---@return string? text if it holds floats that are no opacities
local function complaint_about(values)
  local found = values:dtype():find("float") and values:summary()
  if found and (found.nans > 0 or found.count > 0 and (found.min < -ROUNDING or found.max > 1 + ROUNDING)) then
    local stray = found.nans > 0 and 0 / 0 or found.min < -ROUNDING and found.min or found.max
    return ("floats must be from 0 to 1, but one is %.7g"):format(stray)
  end
end

---@param picture stoker.Image of 3 or 4 channels
---@param file string? to blame
---@return stoker.Image
local function matte_in(picture, file)
  local opacity = levels.transparency(picture)
  if opacity and levels.is_ambiguous(picture, opacity) then
    local cause = "its matte may be its grey levels or its alpha channel; say which by the option alpha_channel"
    errors.bad_data(file, cause)
  end
  local found = opacity or levels.grey(picture) or picture:channels() == 4 and picture:select(4)
  if not found then
    local cause = "it is a colour picture without alpha, so no matte; the option alpha_channel = false takes its luma"
    errors.bad_data(file, cause)
  end
  return found --[[@as stoker.Image]]
end

---@param open fun(source: any, reading: integer, options: table, what: string): stoker.Image
---@param source any
---@param options stoker.AlphaOptions checked
---@param file string? to blame
---@param what string
---@return stoker.Alpha
local function read(open, source, options, file, what)
  local request =
    { channels = options.alpha_channel == false and 1 or 0, depth = 16, exif = options.exif, name = options.name }
  local picture = open(source, options.alpha_channel and C.STK_READ_ALPHA or C.STK_READ_COLOR, request, what)
  local matte = picture:channels() == 1 and picture or matte_in(picture, file)
  local complaint = matte:dtype() == "float32" and complaint_about(matte:compute():tensor())
  if complaint then
    errors.bad_data(file, complaint .. "; scale it with image.load and linear, and give that to alpha.from")
  end
  return (Alpha._new(matte))
end

---The file's alpha channel, or its grey levels if it has no transparency.
---@param path string
---@param options stoker.AlphaOptions?
---@return stoker.Alpha
function alpha.load(path, options, ...)
  check.no_more("alpha.load", 2, ...)
  return (read(loading.from_file, path, check_load_options(options), path, "alpha.load"))
end

---@param bytes string|stoker.Tensor a file's contents
---@param options stoker.AlphaOptions?
---@return stoker.Alpha
function alpha.decode(bytes, options, ...)
  check.no_more("alpha.decode", 2, ...)
  options = check_decode_options(options)
  return (read(loading.from_bytes, bytes, options, options.name, "alpha.decode"))
end

---@param tensor stoker.Tensor
---@return stoker.Image
local function image_of(tensor)
  local complaint = complaint_about(tensor)
  if complaint then
    errors.raise("alpha.from: %s", complaint)
  end
  return (image.from(tensor))
end

---@param values stoker.Image|stoker.Tensor|stoker.Alpha one channel, or four of which the last is taken
---@return stoker.Alpha
function alpha.from(values, ...)
  check.no_more("alpha.from", 1, ...)
  if alpha.is(values) then
    return values --[[@as stoker.Alpha]]
  elseif not (image.is(values) or Tensor.is(values)) then
    check.fail(values, "alpha.from: the argument", "an image or a tensor, white where opaque")
  end
  local picture = Tensor.is(values) and image_of(values --[[@as stoker.Tensor]]) or values --[[@as stoker.Image]]
  local channels = base.unnormalized(picture, "alpha.from").channels
  if channels ~= 1 and channels ~= 4 then
    errors.raise("alpha.from: expected 1 channel, or 4 with alpha last, got %d", channels)
  end
  return (Alpha._new(channels == 1 and picture or picture:select(4)))
end

return alpha
