-- Dividing a batch among devices.

local Tensor = require("stoker.internal.values.tensor.class")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local schema = require("stoker.internal.base.schema")

local RULES = {
  even_split = { type = "boolean", default = true },
  multiplier = { type = "integer", default = 1, min = 1 },
}

---Views of consecutive rows of `data`, one for each device. The last takes what is left over.
---@param data stoker.Tensor
---@param devices integer|any[] how many, or a list of them
---@param options { even_split: boolean?, multiplier: integer? }? `multiplier` is the rows to a sample
---@return stoker.Tensor[]
return function(data, devices, options)
  local what = "split_and_load"
  if Tensor.unwrap(data, what).array.dims == 0 then
    errors.raise("%s: the tensor has no dimensions", what)
  end
  devices = check.integer(type(devices) == "table" and #devices or devices, what .. ": the number of devices", 1)
  local settings = schema.apply(options, RULES, what)
  local rows, multiplier = data:size(1), settings.multiplier
  if rows % multiplier ~= 0 then
    errors.raise("%s: %d rows are not a multiple of the multiplier %d", what, rows, multiplier)
  end
  -- Samples are counted rather than rows, so that data and labels are split, or refused, alike.
  local samples = rows / multiplier
  if settings.even_split and samples % devices ~= 0 then
    errors.raise(
      "%s: %d samples cannot be split evenly among %d devices; set even_split = false",
      what,
      samples,
      devices
    )
  end
  local count, slices = math.min(devices, samples), {}
  local step = math.floor(samples / count) * multiplier
  for i = 1, count do
    local first = (i - 1) * step
    slices[i] = data:narrow(1, first + 1, i < count and step or rows - first)
  end
  return slices
end
