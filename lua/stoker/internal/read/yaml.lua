-- A YAML file as Lua values. Every scalar stays a string, so a class called "no" or "007" keeps its name.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local owned = require("stoker.internal.base.owned")
local paths = require("stoker.internal.base.paths")

local yaml = {}

local NULLS = { [""] = true, ["~"] = true, null = true, Null = true, NULL = true }

---@param path string
---@return boolean
function yaml.is_named(path)
  local extension = paths.extension(path)
  return extension == "yaml" or extension == "yml"
end

---@param value any
---@return any value or nil, if it is one of the ways to write no value
function yaml.unless_null(value)
  return not NULLS[value] and value or nil
end

---A list has the keys 1 to N, and a map has strings. An empty file gives nil.
---@param path string
---@return any
function yaml.read(path)
  local events = owned.list(C.stk_yaml_read(check.path(path, "yaml: the path")), "yaml")
  local position, anchors = 0, {}
  local function next_value()
    position = position + 1
    local kind, text = events[position]:byte(), events[position]:sub(2)
    if kind == C.STK_YAML_SCALAR then
      return text
    elseif kind == C.STK_YAML_ALIAS then
      return anchors[text] or errors.bad_data(path, ("not valid YAML: there is no anchor %s"):format(check.show(text)))
    elseif kind == C.STK_YAML_ANCHOR then
      anchors[text] = next_value()
      return anchors[text]
    end
    local collection = {}
    while events[position + 1]:byte() ~= C.STK_YAML_END do
      local key = kind == C.STK_YAML_MAP and next_value() or #collection + 1
      collection[key] = next_value()
    end
    position = position + 1
    return collection
  end
  return events[1] and next_value()
end

return yaml
