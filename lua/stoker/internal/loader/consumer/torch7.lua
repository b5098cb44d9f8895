-- Hands a batch to Torch7.

local Tensor = require("stoker.internal.values.tensor.class")
local layouts = require("stoker.internal.values.layout")

---@type stoker.internal.IsWhole
local function is_object(_, value)
  return getmetatable(value) ~= nil
end

---The same batch in new tables, with torch tensors. The stoker tensors are left to the collector, not released: their
---weight is what prompts the collections that free Torch7's.
---@param batch any
---@param dtype stoker.Dtype? for every tensor, in place of its own
---@return any
return function(batch, dtype)
  local values = { batch }
  local layout = layouts.read(values, is_object)
  for at = 1, #layout do
    local value = values[at]
    if Tensor.is(value) then
      values[at] = (dtype and value:to(dtype) or value):to_torch7()
    end
  end
  return layouts.build(layout, values)
end
