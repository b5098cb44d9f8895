-- One mask of a set, with a rectangle outside which it is known to be 0. Only that part is ever computed.

local C = require("stoker.internal.base.runtime")
local Mask = require("stoker.internal.values.mask.class")
local ffi = require("ffi")
local hold = require("stoker.internal.base.handles").hold
local kinds = require("stoker.internal.values.kinds")
local pixels = require("stoker.internal.values.image.kind")

local patches = {}

---@class stoker.internal.Patch
---@field mask stoker.Mask whose fill is 0
---@field left integer
---@field top integer
---@field right integer not beyond the left, if the mask is blank
---@field bottom integer

local mask_kind = assert(kinds.of_class(Mask))
local ceil, floor, max, min = math.ceil, math.floor, math.max, math.min
local known = ffi.new("stk_rect") --[[@as any]]

---@type fun(mask: stoker.Mask, left: number, top: number, right: number, bottom: number): stoker.internal.Patch
local function new(mask, left, top, right, bottom)
  if left >= right or top >= bottom then
    left, top, right, bottom = 0, 0, 0, 0
  end
  return { mask = mask, left = left, top = top, right = right, bottom = bottom }
end

---@param image stoker.Image of one channel
---@return stoker.internal.Patch
function patches.of(image)
  C.stk_image_known_bounds(pixels.pixels(image), known)
  hold(image)
  return new(Mask._new(image, 0, "masks"), known.x, known.y, known.x + known.width, known.y + known.height)
end

---@param patch stoker.internal.Patch
---@param mask stoker.Mask which is 0 wherever the patch's own is
---@return stoker.internal.Patch
function patches.with(patch, mask)
  return new(mask, patch.left, patch.top, patch.right, patch.bottom)
end

---The least and greatest place, along one axis, at which a step's matrix puts the patch.
---@param patch stoker.internal.Patch
---@param across number
---@param down number
---@param shift number
---@param margin integer pixels by which resampling may stray, both before and after the step
---@return integer, integer
local function reach(patch, across, down, shift, margin)
  local x1, x2 = across * (patch.left - margin), across * (patch.right + margin)
  local y1, y2 = down * (patch.top - margin), down * (patch.bottom + margin)
  return floor(min(x1, x2) + min(y1, y2) + shift) - margin, ceil(max(x1, x2) + max(y1, y2) + shift) + margin
end

---@param patch stoker.internal.Patch
---@param step stoker.Step
---@return stoker.internal.Patch
function patches.move(patch, step)
  local zero_filled = step.fill and step:_drawn(step.filter, nil, step.mode) or step
  local mask, matrix = mask_kind.move(patch.mask, zero_filled), step.matrix
  local repeats_edges = step.box or (step.mode or "constant") ~= "constant"
  if patch.right == 0 then
    return new(mask, 0, 0, 0, 0)
  elseif repeats_edges or not matrix then
    return new(mask, 0, 0, step.width, step.height)
  end
  local margin = step._x and 0 or 1
  local left, right = reach(patch, matrix[1], matrix[2], matrix[3], margin)
  local top, bottom = reach(patch, matrix[4], matrix[5], matrix[6], margin)
  return new(mask, max(left, 0), max(top, 0), min(right, step.width), min(bottom, step.height))
end

---@param patch stoker.internal.Patch
---@return boolean
function patches.is_whole(patch)
  local width, height = mask_kind.size(patch.mask)
  return patch.right - patch.left == width and patch.bottom - patch.top == height
end

---The mask within the rectangle, unless that is empty.
---@param patch stoker.internal.Patch
---@return stoker.Mask?
function patches.part(patch)
  if patches.is_whole(patch) then
    return patch.mask
  end
  local width, height = patch.right - patch.left, patch.bottom - patch.top
  return width > 0 and patch.mask:crop(patch.left, patch.top, width, height) or nil
end

---Shrinks the rectangle to the pixels that are not 0, which computes them. No user can see the change.
---@param patch stoker.internal.Patch
function patches.tighten(patch)
  local part = patches.part(patch)
  if part then
    local x, y, width, height = part:bounding_box()
    patch.left, patch.top = x and patch.left + x or 0, x and patch.top + y or 0
    patch.right, patch.bottom = patch.left + (width or 0), patch.top + (height or 0)
  end
end

return patches
