-- The names of resampling filters and of borders.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local tables = require("stoker.internal.base.tables")

local filters = {}

-- The longest side of a kernel that need not be separable.
filters.WIDEST_KERNEL = 1023

---@alias stoker.Filter
---| "bilinear" # Pillow's, antialiased: the default
---| "bicubic"
---| "nearest"
---| "nearest-exact" # PyTorch's name for the same
---| "lanczos"
---| "hamming"
---| "box"
---| "opencv_bilinear"
---| "opencv_bicubic"
---| "opencv_nearest"
---| "opencv_lanczos"
---| "opencv_area"
---| "torch7"
---| "torch7_bicubic"
---| "torch7_nearest"

---@alias stoker.Border "constant"|"edge"|"reflect"|"symmetric"

---@class stoker.internal.Filter
---@field code integer
---@field blends boolean
---@field for_masks stoker.Filter
---@field for_flow stoker.Filter one without negative weights
---@field warp_margin integer how much fill a warp blends into the image's edge

---@param code integer
---@param for_masks stoker.Filter
---@param for_flow stoker.Filter
---@param warp_margin integer?
---@return stoker.internal.Filter
local function filter(code, for_masks, for_flow, warp_margin)
  local blends = for_masks ~= for_flow
  return { code = code, blends = blends, for_masks = for_masks, for_flow = for_flow, warp_margin = warp_margin or 0 }
end

-- OpenCV's blending filters are centred and its nearest is not, so masks take the centred one.
---@type table<stoker.Filter, stoker.internal.Filter>
filters.BY_NAME = {
  bilinear = filter(C.STK_FILTER_BILINEAR, "nearest", "bilinear"),
  bicubic = filter(C.STK_FILTER_BICUBIC, "nearest", "bilinear"),
  nearest = filter(C.STK_FILTER_NEAREST, "nearest", "nearest"),
  ["nearest-exact"] = filter(C.STK_FILTER_NEAREST, "nearest", "nearest"),
  lanczos = filter(C.STK_FILTER_LANCZOS, "nearest", "bilinear"),
  hamming = filter(C.STK_FILTER_HAMMING, "nearest", "hamming"),
  box = filter(C.STK_FILTER_BOX, "nearest", "box"),
  opencv_bilinear = filter(C.STK_FILTER_OPENCV_BILINEAR, "nearest", "opencv_bilinear", 1),
  opencv_bicubic = filter(C.STK_FILTER_OPENCV_BICUBIC, "nearest", "opencv_bilinear", 2),
  opencv_nearest = filter(C.STK_FILTER_OPENCV_NEAREST, "opencv_nearest", "opencv_nearest"),
  opencv_lanczos = filter(C.STK_FILTER_OPENCV_LANCZOS, "nearest", "opencv_bilinear", 4),
  opencv_area = filter(C.STK_FILTER_OPENCV_AREA, "nearest", "opencv_area", 1),
  torch7 = filter(C.STK_FILTER_TORCH7, "torch7_nearest", "torch7"),
  torch7_bicubic = filter(C.STK_FILTER_TORCH7_BICUBIC, "torch7_nearest", "torch7"),
  torch7_nearest = filter(C.STK_FILTER_TORCH7_NEAREST, "torch7_nearest", "torch7_nearest"),
}

-- These two only antialias, which a warp does not.
---@type table<stoker.Filter, stoker.internal.Filter>
filters.FOR_WARPS = tables.merged(filters.BY_NAME)
filters.FOR_WARPS.hamming, filters.FOR_WARPS.box = nil, nil

---@param name any nil for the default
---@param what string
---@return stoker.internal.Filter
function filters.named(name, what)
  return (check.choice(name == nil and "bilinear" or name, what, filters.BY_NAME))
end

filters.BORDERS = {
  constant = C.STK_BORDER_ZERO,
  edge = C.STK_BORDER_EDGE,
  reflect = C.STK_BORDER_REFLECT,
  symmetric = C.STK_BORDER_SYMMETRIC,
}

return filters
