-- Reads a user's long list of numbers into a C array.

local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local handles = require("stoker.internal.base.handles")
local next = require("stoker.internal.base.traversal").next
local tensor = require("stoker.internal.values.tensor")

local numbers = {}

---@param values any a list or a tensor of one dimension
---@param what string
---@return ffi.cdata* array of doubles, from 0
---@return integer count
function numbers.read(values, what)
  if type(values) == "table" and (#values > 0 or next(values) == nil) then
    local array = ffi.new("double[?]", #values)
    for i = 1, #values do
      if type(values[i]) ~= "number" then
        errors.raise("%s must be numbers, but item %d is %s", what, i, check.show(values[i]))
      end
      array[i - 1] = values[i]
    end
    return array, #values
  end

  if not tensor.is(values) or values:dim() ~= 1 then
    check.fail(values, what, "a list or a tensor of one dimension")
  end
  local count = values:size(1)
  local array = ffi.new("double[?]", count)
  handles.release_all(tensor.wrap(array, "float64", { count }):copy(values))
  return array, count
end

return numbers
