-- Masks from COCO's polygons and RLEs. They stay an outline until their pixels are needed.

local C = require("stoker.internal.base.runtime")
local Mask = require("stoker.internal.values.mask.class")
local Tensor = require("stoker.internal.values.tensor.class")
local base = require("stoker.internal.values.image.base")
local check = require("stoker.internal.base.check")
local count_keys = require("stoker.internal.base.traversal").count
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local owned = require("stoker.internal.base.owned")

local segmentation = {}

local Numbers = ffi.typeof("double[?]")

---Passes on a C function's result, or raises its failure as a sentence about the segmentation.
---@generic T
---@param result T
---@param what string
---@param file string? to blame
---@return T
local function checked(result, what, file)
  if result == nil or rawequal(result, false) then
    local last = C.stk_last_error()
    if last.kind == C.STK_BAD_DATA then
      errors.bad_data(file, ("%s: the segmentation %s"):format(what, ffi.string(last.cause)))
    end
    errors.raise_last(what)
  end
  return result
end

---@param packed string
---@param width integer
---@param height integer
---@param what string
---@param file string? to blame
---@return stoker.Mask
function segmentation.unpack(packed, width, height, what, file)
  local object = checked(C.stk_image_from_segmentation(packed, #packed, width, height), what, file)
  return (Mask._new(base.made(object, what), 0, what))
end

local sides = ffi.new("int[2]")

---The size that an RLE states, or nothing for polygons.
---@param packed string
---@return integer? width
---@return integer? height
function segmentation.size(packed)
  checked(C.stk_segmentation_size(packed, #packed, sides), "a mask's size")
  if sides[0] > 0 then
    return sides[0], sides[1]
  end
end

---@param value any
---@param what string
---@param items string
---@return any[]
local function list_of(value, what, items)
  value = Tensor.is(value) and value:totable() or value
  if type(value) ~= "table" or count_keys(value) ~= #value then
    check.fail(value, what, "a list of " .. items)
  end
  return value
end

---@param list any[] of numbers, or of pairs of them
---@param what string
---@return ffi.cdata* numbers
---@return integer count
local function flat(list, what)
  local are_pairs = type(list[1]) == "table"
  local count = are_pairs and 2 * #list or #list
  local numbers = Numbers(count)
  for i = 1, #list do
    local item = list[i]
    if not are_pairs and type(item) == "number" then
      numbers[i - 1] = item
    elseif are_pairs and type(item) == "table" and #item == 2 then
      numbers[2 * i - 2] = check.type(item[1], what .. ": each x", "number")
      numbers[2 * i - 1] = check.type(item[2], what .. ": each y", "number")
    else
      check.fail(item, ("%s: item %d"):format(what, i), are_pairs and "{ x, y }" or "a number")
    end
  end
  return numbers, count
end

---@param what string
---@param add_parts fun(strings: any)
---@return string
local function pack(what, add_parts)
  return owned.consume(C.stk_strings_new(), what, function(strings)
    errors.checked(C.stk_strings_append(strings, "", 0), what)
    add_parts(strings)
    return ffi.string(C.stk_strings_text(strings, 0), C.stk_strings_length(strings, 0))
  end)
end

---1 inside any of the polygons, and 0 elsewhere, as pycocotools draws them.
---@param parts (number[]|number[][]|stoker.Tensor)[] each is x, y, x, y and so on, or a list of { x, y }
---@param width integer
---@param height integer
---@param ... nil
---@return stoker.Mask
function segmentation.from_polygons(parts, width, height, ...)
  local what = "mask.from_polygons"
  check.no_more(what, 3, ...)
  parts = list_of(parts, what .. ": the parts", "polygons")
  width, height = check.side(width, what .. ": the width"), check.side(height, what .. ": the height")
  local packed = pack(what, function(strings)
    local points = 0
    for i, part in ipairs(type(parts[1]) == "number" and { parts } or parts) do
      local name = ("%s: part %d"):format(what, i)
      local numbers, count = flat(list_of(part, name, "coordinates"), name)
      checked(C.stk_segmentation_add_polygon(strings, numbers, count), name)
      points = points + (count == 2 and 1 or 0)
    end
    if points > 2 and points == #parts then
      errors.raise("%s: the parts are single points; one polygon is written { { x, y, x, y, ... } }", what)
    end
  end)
  return (segmentation.unpack(packed, width, height, what))
end

---@param rle { size: integer[], counts: integer[]|stoker.Tensor|string } the size is { height, width }
---@param ... nil
---@return stoker.Mask
function segmentation.from_rle(rle, ...)
  local what = "mask.from_rle"
  check.no_more(what, 1, ...)
  local size =
    list_of(check.type(rle, what .. ": the argument", "table").size, what .. ": size", "a height and a width")
  if #size ~= 2 then
    errors.raise("%s: size must be { height, width }, but has %d items", what, #size)
  end
  local height, width = check.type(size[1], what .. ": the height", "number"), size[2]
  check.type(width, what .. ": the width", "number")
  local packed = pack(what, function(strings)
    if type(rle.counts) == "string" then
      checked(C.stk_segmentation_add_text(strings, rle.counts, #rle.counts, width, height), what)
    else
      local list = list_of(rle.counts, what .. ": counts", "numbers, or a string")
      check.type(list[1] or 0, what .. ": counts: item 1", "number")
      local runs, count = flat(list, what .. ": counts")
      checked(C.stk_segmentation_add_runs(strings, runs, count, width, height), what)
    end
  end)
  return (segmentation.unpack(packed, width, height, what))
end

---@param packed string an item of a JSON column of the type "segmentation"
---@param width integer
---@param height integer
---@param ... nil
---@return stoker.Mask
function segmentation.from_packed(packed, width, height, ...)
  local what = "mask.from_packed"
  check.no_more(what, 3, ...)
  check.type(packed, what .. ": the segmentation", "string")
  width, height = check.side(width, what .. ": the width"), check.side(height, what .. ": the height")
  return (segmentation.unpack(packed, width, height, what))
end

return segmentation
