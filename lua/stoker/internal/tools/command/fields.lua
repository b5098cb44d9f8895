-- A batch as a flat list of named fields, each of which can be taken apart into its samples again.

local check = require("stoker.internal.base.check")
local tables = require("stoker.internal.base.tables")
local tensor = require("stoker.internal.values.tensor")

local fields = {}

---@class stoker.internal.Field
---@field name string dotted, if nested
---@field value any the whole batch's
---@field kind string
---@field mean number[]?
---@field std number[]?
---@field preview (string|table)?
---@field stacked boolean whether all samples must have one shape
---@field sample fun(row: integer): any without padding; nil if the field cannot be taken apart

---A script's `finish` may have changed the tensor since the sizes were noted, so each way checks that they fit.
---@param value stoker.Tensor
---@param sizes integer[][]
---@param row integer
---@return stoker.Tensor?
local function unpadded(value, sizes, row)
  if value:dim() ~= #sizes[row] + 1 or value:size(1) ~= #sizes then
    return nil
  end
  local part = value:select(1, row)
  for dim, extent in ipairs(sizes[row]) do
    part = extent < part:size(dim) and part:narrow(dim, 1, extent) or part
  end
  return part
end

---@param value stoker.Tensor
---@param sizes integer[][]
---@param row integer
---@return stoker.Tensor?
local function unjoined(value, sizes, row)
  local first, total = 1, 0
  for i, size in ipairs(sizes) do
    first, total = i == row and total + 1 or first, total + (size[1] or 1)
  end
  return value:dim() == #sizes[row] and value:size(1) == total and value:narrow(1, first, sizes[row][1]) or nil
end

---@param value any
---@param sizes integer[][]?
---@param count integer of samples
---@param row integer
---@return any
local function sample_of(value, sizes, count, row)
  if type(value) == "table" then
    return value[row]
  elseif not tensor.is(value) or value:dim() == 0 then
    return value
  end
  local part = sizes and (unjoined(value, sizes, row) or unpadded(value, sizes, row))
  return part or value:size(1) == count and value[row] or count == 1 and value or nil
end

---In the order of their keys.
---@param batch table
---@param info stoker.BatchInfo
---@param rules table<string, stoker.FieldRule>?
---@return stoker.internal.Field[]
function fields.of(batch, info, rules)
  local list = {}
  local function visit(branch, prefix, inherited)
    for _, key in ipairs(tables.sorted_keys(branch)) do
      local name, value = prefix .. tostring(key), branch[key]
      local kind, preview = info.kinds[name], rules and rules[name] and rules[name].preview or inherited
      if type(value) == "table" and not kind then
        visit(value, name .. ".", preview)
      else
        kind = kind or { kind = "tensor" }
        list[#list + 1] = {
          name = name,
          value = value,
          kind = kind.kind,
          mean = kind.mean,
          std = kind.std,
          preview = preview,
          stacked = kind.kind ~= "list" and not info.sizes[name],
          sample = function(row)
            return sample_of(value, info.sizes[name], #info.indices, row)
          end,
        }
      end
    end
  end
  visit(check.type(batch, "what the script's finish returns", "table"), "")
  return list
end

return fields
