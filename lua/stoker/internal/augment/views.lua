-- Transforms that take several fixed crops of a picture, for evaluation.

local Spatial = require("stoker.internal.values.spatial_methods").shared
local arguments = require("stoker.internal.augment.arguments")
local clip = require("stoker.internal.values.clip")
local define = require("stoker.internal.augment.catalogue").define
local errors = require("stoker.internal.base.errors")
local round = require("stoker.internal.augment.draw").round
local transform = require("stoker.internal.augment.transform")

local views = {}

local floor = math.floor

---A crop's left and top, and the flip that comes before or after it.
---@alias stoker.internal.FixedView { [1]: integer, [2]: integer, before: string?, after: string? }

---A transform that replaces each spatial value by the list of its views, or by what `join` makes of that.
---@param name string
---@param size any
---@param list_views fun(across: integer, down: integer): stoker.internal.FixedView[] from the slack
---@param join (fun(parts: any[], name: string): any)?
---@return stoker.Transform
local function fixed_crops(name, size, list_views, join)
  local sides = arguments.crop_size(size, name)
  return transform.geometric(name, function(sample, width, height, ctx)
    local w, h = sides(ctx)
    sample:check_fits(w, h, width, height)
    sample:map(function(value)
      local parts = {}
      for i, view in ipairs(list_views(width - w, height - h)) do
        local part = view.before and Spatial[view.before](value) or value
        part = Spatial.crop(part, view[1], view[2], w, h)
        parts[i] = view.after and Spatial[view.after](part) or part
      end
      return join and join(parts, name) or parts
    end)
  end)
end

---The views, and then each again with a flip.
---@param list stoker.internal.FixedView[]
---@param when "before"|"after"
---@param flip string
---@return stoker.internal.FixedView[]
local function with_mirrors(list, when, flip)
  for i = 1, #list do
    list[#list + 1] = { list[i][1], list[i][2], [when] = flip }
  end
  return list
end

---@type fun(across: integer, down: integer): stoker.internal.FixedView[]
local function corners_and_centre(across, down)
  return { { 0, 0 }, { across, 0 }, { 0, down }, { across, down }, { round(across / 2), round(down / 2) } }
end

---Each spatial value becomes a list: top left, top right, bottom left, bottom right, centre.
---@type fun(size: stoker.Size|table?): stoker.Transform
views.FiveCrop = define("FiveCrop", { arguments.SIZE }, function(given, name)
  return fixed_crops(name, given.size, corners_and_centre)
end)

---Each spatial value becomes a list: its five crops, then the five of its mirror image.
---@type fun(size: stoker.Size|table?, vertical_flip: boolean|table?): stoker.Transform
views.TenCrop = define("TenCrop", { arguments.SIZE, arguments.flag("vertical_flip") }, function(given, name)
  return fixed_crops(name, given.size, function(across, down)
    return with_mirrors(corners_and_centre(across, down), "before", given.vertical_flip and "vflip" or "hflip")
  end)
end)

---@type fun(parts: any[], name: string): stoker.Clip
local function join_clips(parts, name)
  if not clip.is(parts[1]) then
    errors.raise("video.%s takes only clips (T.On restricts a transform)", name)
  end
  return clip.concat(parts)
end

---The maker of a transform that joins the views of each clip into one clip.
---@param name string
---@param list_views fun(across: integer, down: integer): stoker.internal.FixedView[]
---@return fun(size: stoker.Size|table?): stoker.Transform
local function of_clips(name, list_views)
  return function(...)
    return fixed_crops(name, arguments.read(name, { arguments.SIZE }, ...).size, list_views, join_clips)
  end
end

---Unlike T.CenterCrop, this refuses frames that are too small.
views.ClipCenterCrop = of_clips("CenterCrop", function(across, down)
  return { { round(across / 2), round(down / 2) } }
end)

---The start, end and middle of the axis along which the crop is shorter than the frames.
views.ClipThreeCrop = of_clips("ThreeCrop", function(across, down)
  if down > 0 and across > 0 then
    errors.raise("ThreeCrop: the crop must be as high or as wide as the frames")
  end
  local left, top = floor(across / 2), floor(down / 2)
  return { { 0, 0 }, { 2 * left, 2 * top }, { left, top } }
end)

---Centre, top left, bottom left, top right and bottom right; then each of those mirrored.
views.ClipTenCrop = of_clips("TenCrop", function(across, down)
  local list = { { floor(across / 2), floor(down / 2) }, { 0, 0 }, { 0, down }, { across, 0 }, { across, down } }
  return with_mirrors(list, "after", "hflip")
end)

return views
