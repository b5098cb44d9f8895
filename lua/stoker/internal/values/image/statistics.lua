-- Image methods that compute the image, and count or average its pixels.

local C = require("stoker.internal.base.runtime")
local Mask = require("stoker.internal.values.mask.class")
local Tensor = require("stoker.internal.values.tensor.class")
local base = require("stoker.internal.values.image.base")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local hold = require("stoker.internal.base.handles").hold

---@class stoker.Image
local Image = base.methods

local unwrap = base.class.unwrap

---Computes the pixels now and holds them, so that measuring a later image does not take these steps twice.
---@return stoker.Image self
function Image:compute(...)
  check.no_more("compute", 0, ...)
  errors.checked(C.stk_image_compute(unwrap(self, "compute")), "compute")
  return self
end

---A mask as the uint8 image that C takes.
---@param mask any
---@param what string
---@return stoker.Image?
local function flags_of(mask, what)
  if mask ~= nil then
    return (Mask._flags(Mask._expect(mask, what .. ": the mask")))
  end
end

---How often each level occurs: channels x 256, or x 65536 for uint16. float32 is counted as `uint8()`.
---@param mask stoker.Mask? only the pixels where it is not 0 count
---@return stoker.Tensor counts as int64; element l + 1 is for level l
function Image:histogram(mask, ...)
  unwrap(self, "histogram")
  check.no_more("histogram", 1, ...)
  local levels, flags = self:dtype() == "float32" and self:compute():uint8() or self, flags_of(mask, "histogram")
  local counts = C.stk_image_histogram(levels._object, flags and flags._object)
  hold(levels, flags)
  return (Tensor.wrap(counts, "histogram"))
end

local totals = ffi.new("double[?]", C.STK_MAX_CHANNELS + 1)

---The mean of each channel, in the image's own units.
---@param mask stoker.Mask? only the pixels where it is not 0 count
---@return number[]? means nil if the mask shows no pixel
function Image:mean(mask, ...)
  local channels = unwrap(self, "mean").channels
  check.no_more("mean", 1, ...)
  local flags = flags_of(mask, "mean")
  errors.checked(C.stk_image_totals(self._object, flags and flags._object, totals), "mean")
  hold(self, flags)
  local count, means = totals[channels], {}
  for channel = 1, channels do
    means[channel] = totals[channel - 1] / count
  end
  return count > 0 and means or nil
end
