-- Sorts samples into groups by the shape of their images.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local handles = require("stoker.internal.base.handles")
local tensor = require("stoker.internal.values.tensor")
local traversal = require("stoker.internal.base.traversal")

local aspect = {}

local MOST_EDGES = 255

---@class stoker.internal.AspectGroups
---@field description string
---@field count integer how many groups there can be
---@field occupied integer how many have a sample
---@field of ffi.cdata* each sample's group, from 0, at its index
---@field checksum string of those
---@field candidates table the groups again, as workers need them to draw substitutes

---@param given true|number[]
---@return number[]
local function read_edges(given)
  if given == true then
    return { 1 }
  elseif #given == 0 or #given > MOST_EDGES then
    errors.raise("loader: group_by_aspect must be true or a list of 1 to %d ratios of height to width", MOST_EDGES)
  end
  local edges = {}
  for i = 1, #given do
    edges[i] = check.number(given[i], ("loader: group_by_aspect[%d]"):format(i), 0)
  end
  table.sort(edges)
  return edges
end

---A sample that could not be measured counts as a square.
---@param given true|number[] the setting
---@param source stoker.internal.OrderSource
---@param size integer
---@return stoker.internal.AspectGroups
function aspect.new(given, source, size)
  local edges = read_edges(given)
  if type(source.dataset.image_size) ~= "function" then
    errors.raise("loader: group_by_aspect needs a dataset with an image_size(i) method")
  end
  local groups, counts, unmeasured = tensor.zeros("uint8", size + 1), { 0 }, {}
  local is_occupied = {}
  for i = 1, #edges do
    counts[i + 1] = 0
  end
  local sizes = source.image_sizes(size)
  local sides, group_of = sizes:data(), groups:data()
  for index = 1, size do
    local width, height = sides[2 * index - 2], sides[2 * index - 1]
    local ratio, group = width > 0 and height / width or 1, 0
    while group < #edges and edges[group + 1] <= ratio do
      group = group + 1
    end
    group_of[index], is_occupied[group] = group, true
    if width > 0 then
      counts[group + 1] = counts[group + 1] + 1
    else
      unmeasured[index] = true
    end
  end
  handles.release_all(sizes)
  return {
    description = table.concat(edges, " "),
    count = #counts,
    occupied = traversal.count(is_occupied),
    of = group_of,
    checksum = ("%08x"):format(C.stk_checksum_bytes(group_of + 1, size)),
    candidates = { groups = groups, counts = counts, unmeasured = unmeasured },
  }
end

return aspect
