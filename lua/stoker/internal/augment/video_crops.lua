-- The crops of temporal segment networks, as transforms.

local arguments = require("stoker.internal.augment.arguments")
local clip = require("stoker.internal.values.clip")
local errors = require("stoker.internal.base.errors")
local group = require("stoker.internal.augment.group")
local random = require("stoker.internal.base.random")
local round = require("stoker.internal.augment.round")

local crops = {}

local floor = math.floor

local SIZE = { "size" }

local MULTI_SCALE_PARAMETERS = {
  SIZE,
  { "scale_ratios", default = { 1, 0.875, 0.75, 0.66 } },
  { "max_distort", type = "integer", min = 0, default = 1 },
  { "fix_crop", type = "boolean", default = true },
  { "more_fix_crop", type = "boolean", default = true },
  { "interpolation", one_of = arguments.FILTERS, default = "opencv_bilinear" },
}

-- Top and left, in quarters of the slack.
-- stylua: ignore
local FIXED_OFFSETS = {
  { 0, 0 }, { 0, 4 }, { 4, 0 }, { 4, 4 }, { 2, 2 },
  { 0, 2 }, { 4, 2 }, { 2, 0 }, { 2, 4 },
  { 1, 1 }, { 1, 3 }, { 3, 1 }, { 3, 3 },
}
local CORNERS_AND_CENTRE = 5

---The pairs of ratios, for height and width, that lie at most `distance` apart in the list.
---@param ratios number[]
---@param distance integer
---@return number[][]
local function ratio_pairs(ratios, distance)
  local found = {}
  for i = 1, #ratios do
    for j = math.max(1, i - distance), math.min(#ratios, i + distance) do
      found[#found + 1] = { ratios[i], ratios[j] }
    end
  end
  return found
end

---Crops one of a few shapes at one of a few places, then resizes it.
---@param size stoker.Size|table?
---@param ... any scale_ratios, max_distort, fix_crop, more_fix_crop, interpolation
---@return stoker.Transform
function crops.MultiScaleCrop(size, ...)
  local name = "MultiScaleCrop"
  local given = arguments.read(name, MULTI_SCALE_PARAMETERS, size, ...)
  local sides = arguments.crop_size(given.size, name)
  local shapes =
    ratio_pairs(arguments.numbers(given.scale_ratios, name .. ": scale_ratios", 1e-3, 1), given.max_distort)
  local places = given.more_fix_crop and #FIXED_OFFSETS or CORNERS_AND_CENTRE

  local function place(down, across)
    if not given.fix_crop then
      return random.integer(0, down), random.integer(0, across)
    end
    local quarters = FIXED_OFFSETS[random.integer(1, places)]
    return quarters[1] * floor(down / 4), quarters[2] * floor(across / 4)
  end

  return group.transform(function(values, ctx)
    local width, height = group.size(values, name)
    local shape, short = random.choice(shapes), math.min(width, height)
    local h, w = math.max(1, floor(short * shape[1])), math.max(1, floor(short * shape[2]))
    local top, left = place(height - h, width - w)
    group.move(values, "crop", left, top, w, h)
    local new_width, new_height = sides(ctx)
    group.move(values, "resize", new_width, new_height, given.interpolation)
  end)
end

---@alias stoker.internal.FixedView { [1]: integer, [2]: integer, mirrored: boolean? } top and left

---@param value any
---@param name string
---@param views stoker.internal.FixedView[]
---@param w integer
---@param h integer
---@return stoker.Clip
local function join_views(value, name, views, w, h)
  if not clip.is(value) then
    errors.raise("video.%s takes only clips (T.On restricts a transform)", name)
  end
  local parts = {}
  for i, view in ipairs(views) do
    local part = value:crop(view[2], view[1], w, h)
    parts[i] = view.mirrored and part:hflip() or part
  end
  return clip.concat(parts)
end

---@param name string
---@param list_views fun(down: integer, across: integer): stoker.internal.FixedView[] from the slack
---@param ... any
---@return stoker.Transform
local function fixed_crops(name, list_views, ...)
  local sides = arguments.crop_size(arguments.read(name, { SIZE }, ...).size, name)
  return group.transform(function(values, ctx)
    local width, height = group.size(values, name)
    local w, h = sides(ctx)
    arguments.check_fits(name, w, h, width, height)
    group.map(values, join_views, name, list_views(height - h, width - w), w, h)
  end)
end

---Unlike T.CenterCrop, this refuses frames that are too small.
---@param size stoker.Size|table?
---@param ... nil
---@return stoker.Transform
function crops.CenterCrop(size, ...)
  return fixed_crops("CenterCrop", function(down, across)
    return { { round(down / 2), round(across / 2) } }
  end, size, ...)
end

---The start, end and middle of the axis along which the crop is shorter than the frames.
---@param size stoker.Size|table?
---@param ... nil
---@return stoker.Transform
function crops.ThreeCrop(size, ...)
  return fixed_crops("ThreeCrop", function(down, across)
    if down > 0 and across > 0 then
      errors.raise("ThreeCrop: the crop must be as high or as wide as the frames")
    end
    local top, left = floor(down / 2), floor(across / 2)
    return { { 0, 0 }, { 2 * top, 2 * left }, { top, left } }
  end, size, ...)
end

---Centre, top left, bottom left, top right and bottom right; then each of those mirrored.
---@param size stoker.Size|table?
---@param ... nil
---@return stoker.Transform
function crops.TenCrop(size, ...)
  return fixed_crops("TenCrop", function(down, across)
    local views = { { floor(down / 2), floor(across / 2) }, { 0, 0 }, { down, 0 }, { 0, across }, { down, across } }
    for i = 1, CORNERS_AND_CENTRE do
      views[CORNERS_AND_CENTRE + i] = { views[i][1], views[i][2], mirrored = true }
    end
    return views
  end, size, ...)
end

return crops
