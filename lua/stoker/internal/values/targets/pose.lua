-- Heatmaps and limb fields.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local drawing = require("stoker.internal.values.targets.drawing")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local handles = require("stoker.internal.base.handles")
local joints = require("stoker.internal.values.coordinates.joints")
local schema = require("stoker.internal.base.schema")

local pose = {}

local Doubles, Joints = ffi.typeof("double[?]"), ffi.typeof("stk_joint[?]")
local Maps, Poses = ffi.typeof("stk_maps"), ffi.typeof("stk_poses")
local HeatmapStyle, LimbStyle = ffi.typeof("stk_heatmap_style"), ffi.typeof("stk_limb_style")

local STRIDE = { type = "integer", default = 4, min = 1 }
local MIN_VISIBILITY = { type = "number", default = 1 }
local HEATMAP_RULES = {
  size = { type = "integer", required = true, min = 1, max = C.STK_LONGEST_HEATMAP_KERNEL },
  sigma = { type = "number", min = 1e-3 },
  peak = { type = "number", default = 1 },
  stride = STRIDE,
  min_visibility = MIN_VISIBILITY,
}
local LIMB_RULES = {
  limbs = { type = "table", required = true },
  half_width = { type = "number", default = 1, min = 0 },
  magnitude = { type = "number", default = 1 },
  depth = { type = "boolean", default = false },
  stride = STRIDE,
  min_visibility = MIN_VISIBILITY,
}

-- What OpenCV uses in place of a sampled Gaussian when it is given no sigma.
local FIXED_KERNELS = {
  [3] = { 1, 2, 1 },
  [5] = { 1, 4, 6, 4, 1 },
  [7] = { 2, 7, 14, 18, 14, 7, 2 },
  [9] = { 4, 13, 30, 51, 60, 51, 30, 13, 4 },
}

---The weights need no normalising, since each map is scaled to its peak.
---@param size integer
---@param sigma number?
---@return ffi.cdata*
local function gaussian(size, sigma)
  if not sigma and FIXED_KERNELS[size] then
    return Doubles(size, FIXED_KERNELS[size])
  end
  local kernel, radius = Doubles(size), (size - 1) / 2
  sigma = sigma or 0.3 * (radius - 1) + 0.8
  for i = 0, size - 1 do
    kernel[i] = math.exp(-((i - radius) / sigma) ^ 2 / 2)
  end
  return kernel
end

---@param keypoints stoker.Keypoints
---@param least_columns integer
---@param what string
---@return any joints an array of stk_joint
---@return integer people
---@return integer joints_each
local function pack(keypoints, least_columns, what)
  local numbers, people, joints_each, columns = joints.layout(keypoints, what, least_columns)
  local packed = Joints(people * joints_each)
  for row = 0, people * joints_each - 1 do
    local joint, at = packed[row], row * columns
    joint.x, joint.y = joints.to_pixel(numbers[at + 1]), joints.to_pixel(numbers[at + 2])
    joint.visibility = columns > 2 and numbers[at + 3] or math.huge
    joint.depth = columns > 3 and numbers[at + 4] or 0
  end
  return packed, people, joints_each
end

---@param keypoints stoker.Keypoints
---@param stride integer
---@return integer width
---@return integer height
local function map_size(keypoints, stride)
  return math.ceil(keypoints:width() / stride), math.ceil(keypoints:height() / stride)
end

---A map for each kind of joint, with a blurred spot wherever someone has it.
---@param keypoints stoker.Keypoints
---@param options { size: integer, sigma: number?, peak: number?, stride: integer?, min_visibility: number? }
---@return stoker.Target
function pose.heatmaps(keypoints, options)
  local what = "targets.heatmaps"
  local packed, people, joints_each = pack(keypoints, 2, what)
  options = schema.apply(options, HEATMAP_RULES, what)
  if options.size % 2 == 0 then
    check.fail(options.size, what .. ": size", "odd")
  end
  local width, height = map_size(keypoints, options.stride)
  local function redraw(flip)
    return pose.heatmaps(keypoints[flip](keypoints), options)
  end
  return drawing.sparse({ joints_each, height, width }, function(data)
    local kernel = gaussian(options.size, options.sigma)
    local style = HeatmapStyle(options.min_visibility, options.peak, kernel, options.size)
    C.stk_draw_heatmaps(Maps(data, width, height, options.stride), Poses(packed, people, joints_each), style)
    handles.hold(kernel, packed)
  end, redraw, what)
end

---Two maps for each limb, or three with depth, that hold its direction in the cells along it.
---@param keypoints stoker.Keypoints
---@param options table
---@return stoker.Target
function pose.limb_fields(keypoints, options)
  local what = "targets.limb_fields"
  options = schema.apply(options, LIMB_RULES, what)
  local packed, people, joints_each = pack(keypoints, options.depth and 4 or 2, what)
  local starts, ends = {}, {}
  for i, limb in ipairs(options.limbs) do
    check.type(limb, what .. ": each limb", "table")
    starts[i] = check.integer(limb[1], what .. ": a limb's joint", 1, joints_each) - 1
    ends[i] = check.integer(limb[2], what .. ": a limb's joint", 1, joints_each) - 1
  end
  local planes, width, height = options.depth and 3 or 2, map_size(keypoints, options.stride)
  local function redraw(flip)
    return pose.limb_fields(keypoints[flip](keypoints), options)
  end
  return drawing.sparse({ #starts * planes, height, width }, function(data)
    local poses = Poses(packed, people, joints_each)
    local style = LimbStyle(options.min_visibility, options.half_width, options.magnitude, options.depth)
    for i = 1, #starts do
      local maps = Maps(data + (i - 1) * planes * height * width, width, height, options.stride)
      errors.checked(C.stk_draw_limb_field(maps, poses, starts[i], ends[i], style), what)
    end
    handles.hold(packed)
  end, redraw, what)
end

return pose
