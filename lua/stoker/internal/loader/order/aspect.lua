-- Sorts samples into groups by the shape of their images.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local handles = require("stoker.internal.base.handles")
local tensor = require("stoker.internal.values.tensor")

local aspect = {}

local MOST_EDGES = 255
local MEASURED_AT_ONCE = 16384

---A rule that puts pictures in groups.
---@class stoker.internal.Grouping
---@field name string the setting's
---@field description string
---@field count integer how many groups there can be
---@field group_of fun(width: integer, height: integer): integer from 0

---@class stoker.internal.AspectGroups
---@field description string
---@field count integer how many groups there can be
---@field occupied integer how many have a sample
---@field of ffi.cdata* each sample's group, from 0, at its index
---@field checksum string of those
---@field candidates table the groups again, as workers need them to draw substitutes

---@param given true|number[] the setting `group_by_aspect`
---@return stoker.internal.Grouping
function aspect.by_edges(given)
  given = given == true and { 1 } or given --[[@as number[] ]]
  if #given == 0 or #given > MOST_EDGES then
    errors.raise("loader: group_by_aspect must be true or a list of 1 to %d ratios of height to width", MOST_EDGES)
  end
  local edges = {}
  for i = 1, #given do
    edges[i] = check.number(given[i], ("loader: group_by_aspect[%d]"):format(i), 0)
  end
  table.sort(edges)
  local function group_of(width, height)
    local group = 0
    while group < #edges and edges[group + 1] <= height / width do
      group = group + 1
    end
    return group
  end
  return { name = "group_by_aspect", description = table.concat(edges, " "), count = #edges + 1, group_of = group_of }
end

---A sample that could not be measured counts as a square.
---@param grouping stoker.internal.Grouping
---@param source stoker.internal.OrderSource
---@param size integer
---@return stoker.internal.AspectGroups
function aspect.new(grouping, source, size)
  if type(source.dataset.image_size) ~= "function" then
    errors.raise("loader: %s needs a dataset with an image_size(i) method", grouping.name)
  end
  local groups, is_occupied, measured, unmeasured = tensor.zeros("uint8", size + 1), {}, {}, {}
  local group_of, occupied = groups:data(), 0
  for i = 1, grouping.count do
    is_occupied[i], measured[i] = false, 0
  end
  for first = 1, size, MEASURED_AT_ONCE do
    local last = math.min(size, first + MEASURED_AT_ONCE - 1)
    local sizes = source.image_sizes(first, last)
    local sides = sizes:data()
    for index = first, last do
      local width, height = sides[2 * (index - first)], sides[2 * (index - first) + 1]
      local group = grouping.group_of(math.max(width, 1), math.max(height, 1))
      occupied = occupied + (is_occupied[group + 1] and 0 or 1)
      group_of[index], is_occupied[group + 1] = group, true
      if width > 0 then
        measured[group + 1] = measured[group + 1] + 1
      else
        unmeasured[index] = true
      end
    end
    handles.release_all(sizes)
  end
  return {
    description = grouping.description,
    count = grouping.count,
    occupied = occupied,
    of = group_of,
    checksum = ("%08x"):format(C.stk_checksum_bytes(group_of + 1, size)),
    candidates = { groups = groups, counts = measured, unmeasured = unmeasured },
  }
end

return aspect
