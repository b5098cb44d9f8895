-- MPII's people, in the JSON form that pose estimators train from.

local builder = require("stoker.internal.read.annotations.builder")
local errors = require("stoker.internal.base.errors")
local faults = require("stoker.internal.read.annotations.faults")
local handles = require("stoker.internal.base.handles")
local json = require("stoker.internal.read.json")
local listed_paths = require("stoker.internal.read.text.listed_paths")
local places = require("stoker.internal.read.annotations.places")
local records = require("stoker.internal.read.annotations.records")
local schema = require("stoker.internal.base.schema")
local skeletons = require("stoker.internal.read.annotations.skeletons")
local strings = require("stoker.internal.values.strings")

local JOINTS = #skeletons.mpii.names
local PIXELS_PER_SCALE, CENTRE_DROP = 200, 15

local RULES = {
  folder = { type = "path", default = "" },
  require_joints = { type = "boolean", default = false },
  bad_labels = faults.rule,
  allow_urls = listed_paths.rule,
}

---An id is an image's name up to its first dot, or up to its last if two images would otherwise share one.
---@param names string[]
---@param ending string? the pattern of what an id lacks
---@return stoker.Strings
local function image_ids(names, ending)
  local ids, name_of = strings(), {}
  for _, listed in ipairs(names) do
    local name = errors.redacted(listed_paths.usable(listed)):gsub("^%./+", "")
    local id = name:gsub(ending or "%.[^/]*$", "")
    if not ending and (name_of[id] or name) ~= name then
      return image_ids(names, "%.[^./]*$")
    end
    name_of[id] = name
    ids:append(id)
  end
  return ids
end

---@param joints any one record's
---@param flags any
---@return string?
local function joints_fault(joints, flags)
  for joint = 0, JOINTS - 1 do
    if flags[joint] > 1 then
      return ("joints_vis has %d, not 0 or 1"):format(flags[joint])
    elseif not records.fill_joint(joints + 2 * joint, 2, flags[joint] == 1) then
      return "joints has null, NaN or Infinity in a visible joint"
    elseif builder.is_too_far(joints[2 * joint], joints[2 * joint + 1]) then
      return "joints has an impossibly large coordinate"
    end
  end
end

---@param path string
---@param options { folder: string?, require_joints: boolean?, bad_labels: "raise"|"skip"?, allow_urls: boolean? }?
---@return stoker.Annotations
return function(path, options)
  options = schema.apply(options, RULES, "annotations.mpii")
  local if_absent = not options.require_joints and 0 or nil
  local people, unreadable = json.records(path, {
    image = "string",
    center = { type = "float64", shape = { 2 } },
    scale = "float64",
    joints = { type = "float64", shape = { JOINTS, 2 }, default = if_absent },
    joints_vis = { type = "uint8", shape = { JOINTS }, default = if_absent },
  }, { lenient = true })
  local causes = records.unreadable(assert(unreadable), { "image", "center", "scale", "joints", "joints_vis" })
  local set, rows, regions, names = builder.new(path, "people", options.bad_labels), {}, {}, {}
  local centres, find = people.center:data(), places.finder(path, { options.folder }, options.allow_urls)
  for record = 1, #people.image do
    local x, y, scale = centres[2 * record - 2], centres[2 * record - 1], people.scale[record]
    local side, before = PIXELS_PER_SCALE * scale, (record - 1) * JOINTS
    local joints, flags = people.joints:data() + 2 * before, people.joints_vis:data() + before
    local cause = causes[record] or joints_fault(joints, flags)
    if side < 1e-3 or builder.is_too_far(x, y) or builder.is_too_far(side, side) then
      cause = cause or ("the center (%g, %g) and the scale %g are not possible"):format(x, y, scale)
    end
    if cause then
      set.faults:add(path, records.place(nil, record, cause))
    else
      -- The centre moves down so that the feet are not cut off. The file counts pixels from 1.
      builder.append(regions, x - 1, y + (x == -1 and 0 or CENTRE_DROP * scale) - 1, side, side)
      names[#names + 1] = people.image[record]
      set:add_sample(find(names[#names]), 0, 0, #names, 1)
      for joint = 0, JOINTS - 1 do
        builder.append(rows, joints[2 * joint] - 1, joints[2 * joint + 1] - 1, 2 * flags[joint])
      end
    end
  end
  handles.hold(people)
  return set:finish({
    skeleton = skeletons.mpii,
    rows = builder.tensor(rows, "float64"):view(-1, JOINTS, 3),
    regions = builder.tensor(regions, "float64"):view(-1, 4),
    ids = image_ids(names),
  })
end
