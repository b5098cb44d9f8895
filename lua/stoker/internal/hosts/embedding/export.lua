-- Turns Lua values into JSON for a host program, and lists the tensors and strings among them.

local Keys = require("stoker.internal.read.archives.keys")
local Strings = require("stoker.internal.values.strings.class")
local Tensor = require("stoker.internal.values.tensor.class")
local json = require("stoker.internal.base.json")
local kinds = require("stoker.internal.values.kinds")
local tensor_of = require("stoker.internal.values.spatial_methods").tensor

local export = {}

---@class stoker.internal.ExportedField
---@field name string
---@field text string?
---@field tensor ffi.cdata*? an stk_tensor *
---@field handle any what keeps that alive

local IS_DATA = { number = true, boolean = true, string = true, table = true }

---@param value any
---@param fields stoker.internal.ExportedField[]? if given, tensors are added to it, and not written out
---@return string
function export.json(value, fields)
  local function replace(part, name)
    if not kinds.of(part) then
      if fields and type(part) == "string" then
        fields[#fields + 1] = { name = name, text = part }
      end
      return not (IS_DATA[type(part)] or Strings.is(part) or Keys.is(part)) and json.null or part
    end
    local tensor = Tensor.is(part) and part or tensor_of(part)
    if not fields then
      return tensor
    end
    fields[#fields + 1] = { name = name, tensor = Tensor.unwrap(tensor, name), handle = tensor }
    return { ["$field"] = #fields - 1 }
  end
  return json.encode(value, { exact = true, replace = replace })
end

return export
