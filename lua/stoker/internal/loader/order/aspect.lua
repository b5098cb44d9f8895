-- Sorts samples into groups by the shape of their images.

local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local handles = require("stoker.internal.base.handles")

local aspect = {}

local MOST_EDGES = 255

---@class stoker.internal.AspectGroups
---@field description string
---@field count integer how many groups there can be
---@field of ffi.cdata* each sample's group, from 0, at its index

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

---@param given true|number[] the setting
---@param source stoker.internal.OrderSource
---@param size integer
---@return stoker.internal.AspectGroups
function aspect.new(given, source, size)
  local edges = read_edges(given)
  if type(source.dataset.image_size) ~= "function" then
    errors.raise("loader: group_by_aspect needs a dataset with an image_size(i) method")
  end
  local groups = ffi.new("uint8_t[?]", size + 1)
  local sizes = source.image_sizes(size)
  local sides = ffi.cast("const int32_t *", sizes:data())
  for _, edge in ipairs(edges) do
    for index = 1, size do
      if edge <= sides[2 * index - 1] / sides[2 * index - 2] then
        groups[index] = groups[index] + 1
      end
    end
  end
  handles.release_all(sizes)
  return { description = table.concat(edges, " "), count = #edges + 1, of = groups }
end

return aspect
