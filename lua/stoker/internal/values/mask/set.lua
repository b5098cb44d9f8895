-- The masks of a picture's objects, one for each, which move together and are filled with 0.

local C = require("stoker.internal.base.runtime")
local Mask = require("stoker.internal.values.mask.class")
local Tensor = require("stoker.internal.values.tensor.class")
local base = require("stoker.internal.values.image.base")
local boxes = require("stoker.internal.values.coordinates.boxes")
local check = require("stoker.internal.base.check")
local count_keys = require("stoker.internal.base.traversal").count
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local kinds = require("stoker.internal.values.kinds")
local mask_from = require("stoker.internal.values.mask").from
local methods = require("stoker.internal.base.methods")
local patches = require("stoker.internal.values.mask.patch")
local pixels = require("stoker.internal.values.image.kind")
local spatial_methods = require("stoker.internal.values.spatial_methods")

---@alias stoker.MaskList (stoker.Mask|stoker.Image|stoker.Tensor)[]|stoker.Tensor

---@class stoker.masks
---@overload fun(list: stoker.MaskList, width: integer?, height: integer?): stoker.Masks
local masks = {}

---@class stoker.Masks: stoker.Spatial
---@field _patches stoker.internal.Patch[]
---@field _width integer
---@field _height integer
---@field _dtype "uint8"|"uint16"|"float32"
local Masks = {}
Masks.__index = Masks

local Array = ffi.typeof("stk_array")
local ARRAY_BYTES = assert(ffi.sizeof(Array))

---@param list stoker.internal.Patch[]
---@param width integer
---@param height integer
---@param dtype string
---@return stoker.Masks
local function new(list, width, height, dtype)
  return setmetatable({ _patches = list, _width = width, _height = height, _dtype = dtype }, Masks)
end

---@param item any
---@param i integer
---@return stoker.Image
local function image_of(item, i)
  if Mask._is(item) then
    return item:image()
  elseif not (base.class.is(item) and item:channels() == 1 or Tensor.is(item) and item:dim() == 2) then
    check.fail(item, "masks: item " .. i, "a mask, an image of one channel or a tensor of 2 dimensions")
  end
  return mask_from(item):image()
end

---@param list stoker.MaskList a tensor is N x height x width
---@param width integer? needed only if the list may be empty
---@param height integer?
---@param ... nil
---@return stoker.Masks
function masks.from(list, width, height, ...)
  check.no_more("masks", 3, ...)
  if width ~= nil or height ~= nil then
    width, height = check.side(width, "masks: the width"), check.side(height, "masks: the height")
  end
  if Tensor.is(list) and list:dim() == 3 then
    width, height = width or list:size(3), height or list:size(2)
  elseif type(check.no_gaps(list, "masks")) ~= "table" or getmetatable(list) or count_keys(list) ~= #list then
    check.fail(list, "masks: the first argument", "a list of masks or a tensor of 3 dimensions")
  end
  local made, dtype = {}, "uint8"
  for i = 1, #list do
    local image = image_of(list[i], i)
    width, height, dtype = width or image:width(), height or image:height(), dtypes.wider(dtype, image:dtype())
    if image:width() ~= width or image:height() ~= height then
      errors.raise("masks: item %d is %dx%d, not %dx%d", i, image:width(), image:height(), width, height)
    end
    made[i] = patches.of(image)
  end
  if not width then
    errors.raise("masks: an empty list has no size; write stoker.masks(list, width, height)")
  end
  return new(made, check.side(width, "masks: the width"), check.side(height, "masks: the height"), dtype)
end

masks.is = kinds.test(Masks)

---The masks of several sets that lie on pictures of one size.
---@param list stoker.Masks[]
---@param ... nil
---@return stoker.Masks
function masks.concat(list, ...)
  check.no_more("masks.concat", 1, ...)
  local first, joined, dtype = check.list(list, "masks.concat: the argument", "sets of masks")[1], {}, "uint8"
  for i, set in ipairs(list) do
    if not masks.is(set) then
      check.fail(set, "masks.concat: item " .. i, "a set of masks")
    elseif set._width ~= first._width or set._height ~= first._height then
      errors.raise("masks.concat: %s and %s do not match", tostring(first), tostring(set))
    end
    table.move(set._patches, 1, #set._patches, #joined + 1, joined)
    dtype = dtypes.wider(dtype, set._dtype)
  end
  return new(joined, first._width, first._height, dtype)
end

---@return string
function Masks:__tostring()
  return ("masks %dx%dx%d"):format(#self._patches, self._height, self._width)
end

---@param ... nil
---@return integer
function Masks:count(...)
  check.no_more("count", 0, ...)
  return #self._patches
end

---@param i integer
---@param ... nil
---@return stoker.Mask
function Masks:get(i, ...)
  check.no_more("get", 1, ...)
  return self._patches[check.integer(i, "get: the index", 1, #self._patches)].mask
end

---The masks for which `wanted(mask, i)` is true.
---@param wanted fun(mask: stoker.Mask, i: integer): any
---@param ... nil
---@return stoker.Masks
function Masks:filter(wanted, ...)
  check.no_more("filter", 1, ...)
  check.type(wanted, "filter: the argument", "function")
  local kept = {}
  for i, patch in ipairs(self._patches) do
    kept[#kept + 1] = wanted(patch.mask, i) and patch or nil
  end
  return new(kept, self._width, self._height, self._dtype)
end

---The smallest box around each mask, or 0, 0, 0, 0 for a blank one. This computes them.
---@param earlier stoker.Boxes? with a row for each mask, whose further columns are kept
---@param ... nil
---@return stoker.Boxes
function Masks:boxes(earlier, ...)
  check.no_more("boxes", 1, ...)
  if earlier ~= nil and not (boxes.is(earlier) and earlier:count() == #self._patches) then
    check.fail(earlier, "boxes: the argument", ("a stoker.boxes of %d rows, one for each mask"):format(#self._patches))
  end
  local rows = earlier and earlier:totable() or {}
  for i, patch in ipairs(self._patches) do
    patches.tighten(patch)
    rows[i] = table.move({ patch.left, patch.top, patch.right, patch.bottom }, 1, 4, 1, rows[i] or {})
  end
  return boxes(rows, self._width, self._height, { columns = earlier and earlier._shape[2] })
end

---How many pixels of each mask are not 0. This computes them.
---@param ... nil
---@return integer[]
function Masks:areas(...)
  check.no_more("areas", 0, ...)
  local areas = {}
  for i, patch in ipairs(self._patches) do
    local part = patches.part(patch)
    areas[i] = part and part:ne(0):tensor():sum() or 0
  end
  return areas
end

---A mask that is 1 where any of these is not 0, and 0 elsewhere.
---@param ... nil
---@return stoker.Mask
function Masks:union(...)
  check.no_more("union", 0, ...)
  local blank = base.filled(self._width, self._height, 1, "uint8", 0, "union")
  local ones, union = base.filled(self._width, self._height, 1, "uint8", 1, "union"), blank
  for _, patch in ipairs(self._patches) do
    local part = patches.part(patch)
    if part then
      union = union:blend(ones, Mask._new(blank:paste(Mask._flags(part), patch.left, patch.top), 0, "union"))
    end
  end
  return (Mask._new(union, 0, "union"))
end

---Each mask where `cover` is 0, and 0 elsewhere: what is left to see of the objects behind it.
---@param cover stoker.Mask
---@param ... nil
---@return stoker.Masks
function Masks:difference(cover, ...)
  check.no_more("difference", 1, ...)
  if Mask._expect(cover, "difference: the argument"):width() ~= self._width or cover:height() ~= self._height then
    errors.raise("difference: sizes differ: %dx%d and %dx%d", self._width, self._height, cover:width(), cover:height())
  end
  local left = {}
  for i, patch in ipairs(self._patches) do
    left[i] = patches.with(patch, patch.mask:difference(cover))
  end
  return new(left, self._width, self._height, self._dtype)
end

---@param self stoker.Masks
---@param step stoker.Step
---@return stoker.Masks
local function move(self, step)
  local moved = {}
  for i, patch in ipairs(self._patches) do
    moved[i] = patches.move(patch, step)
  end
  return new(moved, step.width, step.height, self._dtype)
end

---@param self stoker.Masks
---@param array any
local function write(self, array)
  local parts, room = {}, Array() --[[@as any]]
  for i, patch in ipairs(self._patches) do
    parts[i] = patches.part(patch) or false
    if parts[i] then -- All are announced first, since they may share steps.
      pixels.want(parts[i]:image())
    end
  end
  for i, patch in ipairs(self._patches) do
    ffi.copy(room, array, ARRAY_BYTES)
    C.stk_array_select(room, 0, i - 1)
    if parts[i] ~= patch.mask then
      C.stk_array_fill(room, 0)
    end
    if parts[i] then
      C.stk_array_narrow(room, 0, patch.top, patch.bottom - patch.top)
      C.stk_array_narrow(room, 1, patch.left, patch.right - patch.left)
      pixels.write(parts[i]:image(), room)
    end
  end
end

methods.guard(Masks, "a set of masks")

spatial_methods.define(Masks, Masks, {
  name = "masks",
  has_pixels = true,
  field = { collate = "pad" },
  size = function(self)
    return self._width, self._height
  end,
  move = move,
  describe = function(self, array)
    array.dtype, array.dims = dtypes.codes[self._dtype], 3
    array.shape[0], array.shape[1], array.shape[2] = #self._patches, self._height, self._width
  end,
  want = function(self)
    for _, patch in ipairs(self._patches) do
      if patches.is_whole(patch) then
        pixels.want(patch.mask:image())
      end
    end
  end,
  write = write,
})

return methods.callable(masks) --[[@as stoker.masks]]
