-- A batch as a flat list of named fields, each of which can be taken apart into its samples again.

local check = require("stoker.internal.base.check")
local kinds = require("stoker.internal.values.kinds")
local layouts = require("stoker.internal.values.layout")
local tensor = require("stoker.internal.values.tensor")

local fields = {}

---@class stoker.internal.Field
---@field name string dotted, if nested
---@field own_name string before any renaming
---@field value any the whole batch's
---@field kind string
---@field definition stoker.internal.Kind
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

---@param sizes integer[][]
---@return integer[] starts where each sample begins if they are concatenated, and where one more would
local function starts_of(sizes)
  local starts = { 1 }
  for i, size in ipairs(sizes) do
    starts[i + 1] = starts[i] + (size[1] or 1)
  end
  return starts
end

---@param value stoker.Tensor
---@param sizes integer[][]
---@param starts integer[]
---@param row integer
---@return stoker.Tensor?
local function unjoined(value, sizes, starts, row)
  local fits = value:dim() == #sizes[row] and value:size(1) == starts[#starts] - 1
  return fits and value:narrow(1, starts[row], sizes[row][1]) or nil
end

---@param value any
---@param sizes integer[][]?
---@param starts integer[]
---@param count integer of samples
---@param row integer
---@return any
local function sample_of(value, sizes, starts, count, row)
  if type(value) == "table" then
    return value[row]
  elseif not tensor.is(value) or value:dim() == 0 then
    return value
  end
  local part = sizes and (unjoined(value, sizes, starts, row) or unpadded(value, sizes, row))
  return part or value:size(1) == count and value[row] or count == 1 and value or nil
end

---In the order of their keys.
---@param batch table
---@param info stoker.BatchInfo
---@param rules table<string, stoker.FieldRule>?
---@return stoker.internal.Field[]
function fields.of(batch, info, rules)
  local values, list, previews = { check.type(batch, "what the script's finish returns", "table") }, {}, {}
  local layout = layouts.read(values, function(name)
    return info.kinds[name]
  end)
  for at = 2, #layout do
    local name, value =
      layout[at].name, --[[@as string]]
      values[at]
    local own_name, noted = info.renamed and info.renamed[name] or name, info.kinds[name] or { kind = "tensor" }
    local definition = kinds.find(noted.kind) or {}
    previews[at] = rules and rules[own_name] and rules[own_name].preview or previews[layout[at].parent]
    if not layout[at].size then
      local starts = starts_of(info.sizes[name] or {})
      list[#list + 1] = {
        name = name,
        own_name = own_name,
        value = value,
        kind = noted.kind,
        definition = definition,
        mean = noted.mean,
        std = noted.std,
        preview = previews[at] or definition.field and definition.field.preview,
        stacked = noted.kind ~= "list" and not info.sizes[name],
        sample = function(row)
          return sample_of(value, info.sizes[name], starts, #info.indices, row)
        end,
      }
    end
  end
  return list
end

return fields
