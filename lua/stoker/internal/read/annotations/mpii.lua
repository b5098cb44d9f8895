-- MPII's people, in the JSON form that pose estimators train from.

local builder = require("stoker.internal.read.annotations.builder")
local handles = require("stoker.internal.base.handles")
local json = require("stoker.internal.read.json")
local lists = require("stoker.internal.read.text.lists")
local schema = require("stoker.internal.base.schema")
local skeletons = require("stoker.internal.read.annotations.skeletons")
local strings = require("stoker.internal.values.strings")

local JOINTS = #skeletons.mpii.names
local PIXELS_PER_SCALE, CENTRE_DROP = 200, 15

local RULES = { folder = { type = "path", default = "" }, require_joints = { type = "boolean", default = false } }

---@param path string
---@param options { folder: string?, require_joints: boolean? }?
---@return stoker.Annotations
return function(path, options)
  options = schema.apply(options, RULES, "annotations.mpii")
  local if_absent = not options.require_joints and 0 or nil
  local records = json.records(path, {
    image = "string",
    center = { type = "float64", shape = { 2 } },
    scale = "float64",
    joints = { type = "float64", shape = { JOINTS, 2 }, default = if_absent },
    joints_vis = { type = "uint8", shape = { JOINTS }, default = if_absent },
  })
  local set, rows, regions, ids = builder.new(path, "people"), {}, {}, strings()
  local centres, joints, flags = records.center:data(), records.joints:data(), records.joints_vis:data()
  for record = 1, #records.image do
    local x, y, scale = centres[2 * record - 2], centres[2 * record - 1], records.scale[record]
    local side = PIXELS_PER_SCALE * scale
    if side < 1e-3 or builder.is_too_far(x, y) or builder.is_too_far(side, side) then
      builder.bad_record(path, nil, record, "the center (%g, %g) and the scale %g are not possible", x, y, scale)
    end
    -- The centre moves down so that the feet are not cut off. The file counts pixels from 1.
    builder.append(regions, x - 1, y + (x == -1 and 0 or CENTRE_DROP * scale) - 1, side, side)
    set:add_sample(lists.path(records.image[record], options.folder), 0, 0, record, 1)
    ids:append(records.image[record]:match("^[^.]*"))
    for at = (record - 1) * JOINTS, record * JOINTS - 1 do
      if flags[at] > 1 then
        builder.bad_record(path, nil, record, "joints_vis has %d, not 0 or 1", flags[at])
      elseif builder.is_too_far(joints[2 * at], joints[2 * at + 1]) then
        builder.bad_record(path, nil, record, "joints has an impossibly large coordinate")
      end
      builder.append(rows, joints[2 * at] - 1, joints[2 * at + 1] - 1, 2 * flags[at])
    end
  end
  handles.hold(records)
  return set:finish({
    skeleton = skeletons.mpii,
    rows = builder.tensor(rows, "float64"):view(-1, JOINTS, 3),
    regions = builder.tensor(regions, "float64"):view(-1, 4),
    ids = ids,
  })
end
