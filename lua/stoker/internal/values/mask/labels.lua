-- Mask methods that change, count or find labels. class.lua adds the rest to the same table.

local C = require("stoker.internal.base.runtime")
local base = require("stoker.internal.values.image.base")
local check = require("stoker.internal.base.check")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local hold = require("stoker.internal.base.handles").hold
local mapping = require("stoker.internal.values.image.mapping")
local pairs = require("stoker.internal.base.traversal").pairs
local schema = require("stoker.internal.base.schema")
local stream = require("stoker.internal.base.stream")

---@class stoker.Mask
local Mask = {}

local made, unwrap = base.made, base.class.unwrap

local LARGEST_LABEL = dtypes.LARGEST_LABEL

local Changes, Floats = ffi.typeof("stk_relabelling[?]"), ffi.typeof("float[?]")

---The type, or the next wider one that can hold the label.
---@param dtype string
---@param label number
---@return string
local function widened(dtype, label)
  if dtype == "float32" or label % 1 ~= 0 or label < 0 or label > 65535 then
    return "float32"
  end
  return label > 255 and "uint16" or dtype
end

local new_bytes = Floats(256)

---@param labels stoker.Image of uint8
---@param changes table<number, number>
---@param default number?
---@param dtype string
---@return any object
local function look_up(labels, changes, default, dtype)
  for label = 0, 255 do
    new_bytes[label] = rawget(changes, label) or default or label
  end
  return C.stk_image_look_up(unwrap(labels, "remap"), dtypes.codes[dtype], new_bytes, 256, false)
end

---@param labels stoker.Image of a wider type
---@param changes table<number, number>
---@param default number?
---@return any object
local function search(labels, changes, default)
  local listed = {}
  for label in pairs(changes) do
    listed[#listed + 1] = label
  end
  table.sort(listed)
  local sorted = Changes(#listed) --[[@as any]]
  for i, label in ipairs(listed) do
    sorted[i - 1].from, sorted[i - 1].to = label, changes[label]
  end
  return C.stk_image_relabel(unwrap(labels, "remap"), sorted, #listed, default and Floats(1, default))
end

---Changes labels, and the fill likewise. The type widens if a new label needs it.
---@param changes table<number, number> from old labels to new ones
---@param default number? for the labels that are not listed, which otherwise stay as they are
---@return stoker.Mask
function Mask:remap(changes, default, ...)
  check.no_more("remap", 2, ...)
  if type(changes) ~= "table" or getmetatable(changes) then
    check.fail(changes, "remap: the first argument", "a plain table from old labels to new ones")
  end
  local labels, dtype = self._image, self:dtype()
  if default ~= nil then
    dtype = widened(dtype, check.number(default, "remap: the default", -LARGEST_LABEL, LARGEST_LABEL))
  end
  for old, new in pairs(changes) do
    check.type(old, "remap: each key", "number")
    if not (type(new) == "number" and math.abs(new) <= LARGEST_LABEL) then
      check.number(new, ("remap: the new label for %.14g"):format(old), -LARGEST_LABEL, LARGEST_LABEL)
    end
    dtype = widened(dtype, new)
  end
  local object = (self:dtype() == "uint8" and look_up or search)(labels, changes, default, dtype)
  local fill = changes[self._fill] or default or self._fill
  return (self._new(base.cast(made(object, "remap", labels), dtype, "remap"), fill, "remap"))
end

local check_map_options = schema.checker({ dtype = mapping.DTYPE, fill = { type = "number" } }, "map")

---As `image:map`, with one result. It must fit the type, since a label is never rounded.
---@param change fun(label: number, ...: number): number|boolean
---@param ... stoker.Image|stoker.Mask|{ dtype: string?, fill: number? }
---@return stoker.Mask
function Mask:map(change, ...)
  local others, options = mapping.split(...)
  options = check_map_options(options)
  local fill = options.fill or self._fill
  return (self._new(mapping.run(self._image, change, others, options.dtype, true), fill, "map"))
end

---The same labels, to be collated with a channel for each of the first `count`.
---@param count integer
---@return stoker.OneHot
function Mask:one_hot(count, ...)
  check.no_more("one_hot", 1, ...)
  check.integer(count, "one_hot: the count", 1, C.STK_MAX_CHANNELS)
  return (require("stoker.internal.values.mask.one_hot")(self, count)) -- That module needs this class finished.
end

---Labels come in runs, and each run takes one look at the table.
---@param values stoker.Tensor contiguous
---@return table<number, integer>
local function count_runs(values)
  local counts, data, total, start = {}, values:data(), values:count(), 0
  for at = 1, total do
    local label = data[start]
    if at == total or data[at] ~= label then
      if label == label then
        counts[label] = (counts[label] or 0) + at - start
      end
      start = at
    end
  end
  hold(values)
  return counts
end

---How many pixels have each label that is present. NaN is no label. This computes the mask.
---@return table<number, integer> counts by label
---@return number[] labels in ascending order
function Mask:histogram(...)
  check.no_more("histogram", 0, ...)
  local counts, labels = {}, {}
  if self:dtype() == "uint8" then
    local histogram = self._image:histogram()
    local bins = histogram:data()
    for label = 0, 255 do
      if bins[label] > 0 then
        counts[label], labels[#labels + 1] = tonumber(bins[label]), label
      end
    end
    hold(histogram)
  else
    counts = count_runs(self:tensor())
    for label in pairs(counts) do
      labels[#labels + 1] = label
    end
    table.sort(labels)
  end
  return counts, labels
end

---One of the pixels with this label, each as likely as any other, or nil. This computes the mask.
---@param label number? by default, any but 0
---@return integer? x
---@return integer? y
function Mask:random_pixel(label, ...)
  check.no_more("random_pixel", 1, ...)
  local chosen = label == nil and self:ne(0) or self:eq(check.number(label, "random_pixel: the label"))
  local pixel = ffi.new("stk_rect") --[[@as any]]
  errors.checked(C.stk_image_choose_pixel(chosen._image._object, C.stk_random_unit(stream), pixel), "random_pixel")
  hold(chosen._image)
  if pixel.width == 0 then
    return nil
  end
  return pixel.x, pixel.y
end

return Mask
