-- Tensors as text: the type and size, then the elements, with the middle of long dimensions left out.

local base = require("stoker.internal.values.tensor.base")
local dtypes = require("stoker.internal.base.dtypes")

---@class stoker.Tensor
local Tensor = base.methods

local MOST_SHOWN_IN_FULL = 200

---@param value number|stoker.Tensor
---@param style { number: string, edge: number } `edge` slices are shown at each end of a dimension
---@param indent string
---@return string
local function show(value, style, indent)
  if type(value) == "number" then
    return style.number:format(value)
  end
  local parts, size, i = {}, #value, 1
  while i <= size do
    local skipped = i > style.edge and i <= size - style.edge
    parts[#parts + 1] = skipped and "..." or show(value[i], style, indent .. " ")
    i = skipped and size - style.edge + 1 or i + 1
  end
  return "{" .. table.concat(parts, value:dim() == 1 and ", " or ",\n" .. indent) .. "}"
end

---@return string
function Tensor:_format()
  if self._object == nil then
    return "tensor (freed)"
  end
  local heading = ("tensor %s %s"):format(self:dtype(), self:size())
  if self:count() == 0 then
    return heading
  end
  local style = {
    number = dtypes.is_float(self:dtype()) and "%.6g" or "%.0f",
    edge = self:count() <= MOST_SHOWN_IN_FULL and math.huge or math.max(1, 5 - math.max(2, self:dim())),
  }
  return heading .. (self:dim() > 1 and "\n" or " ") .. show(self:dim() == 0 and self:item() or self, style, " ")
end
