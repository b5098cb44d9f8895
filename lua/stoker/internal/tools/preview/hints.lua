-- How to show a field: as its `preview` hints say, or else as its kind and shape suggest.

local arguments = require("stoker.internal.augment.arguments")
local check = require("stoker.internal.base.check")
local pairs = require("stoker.internal.base.traversal").pairs
local schema = require("stoker.internal.base.schema")

local hints = {}

---@class stoker.internal.Hint
---@field as string
---@field title string?
---@field key string?
---@field select table?
---@field on string?
---@field order string?
---@field mean number[]?
---@field std number[]?
---@field format string?
---@field relative boolean?
---@field column integer
---@field label integer?
---@field edges integer[][]?
---@field step integer

local NAME = { type = "string" }
local COLUMN = { type = "integer", min = 1 }
local COLOUR = { order = { one_of = { "rgb", "bgr" } }, mean = { type = "table" }, std = { type = "table" } }

local RULES = {
  image = COLOUR,
  clip = COLOUR,
  mask = {},
  masks = { on = NAME },
  map = {},
  flow = { order = { one_of = { "xy", "yx" } } },
  heatmaps = { on = NAME },
  limbs = { on = NAME, step = { type = "integer", min = 2, default = 2 } },
  keypoints = { on = NAME, relative = { type = "boolean" }, edges = { type = "table" } },
  boxes = {
    on = NAME,
    relative = { type = "boolean" },
    format = { one_of = { "xyxy", "xywh", "cxcywh" } },
    column = { type = "integer", min = 1, default = 1 },
    label = COLUMN,
  },
  text = {},
  hidden = {},
}

local SMALLEST_PICTURE = 16
local SHOWN_AS = { alpha = "map", alpha_clip = "clip", mask_clip = "mask", one_hot = "map" }
local BOX_FORMATS = { boxes = "xyxy", boxes_xywh = "xywh", boxes_cxcywh = "cxcywh" }

---@param field stoker.internal.Field
---@param value any one sample's
---@return string
local function infer(field, value)
  if type(value) ~= "cdata" or value:count() == 0 and not (BOX_FORMATS[field.kind] or field.kind == "keypoints") then
    return "text"
  elseif BOX_FORMATS[field.kind] then
    return "boxes"
  elseif field.kind == "mask" and not value:equal(value:clone():floor()) then -- Such as an alpha matte.
    return "map"
  elseif RULES[field.kind] or SHOWN_AS[field.kind] then
    return SHOWN_AS[field.kind] or field.kind
  end
  local dims = value:dim()
  if dims < 2 or math.min(value:size(dims), value:size(dims - 1)) < SMALLEST_PICTURE then
    return "text"
  elseif dims == 3 and (value:size(1) == 3 or value:size(1) == 6) then
    return "image"
  end
  return (dims == 2 or dims == 3 and value:size(1) == 1) and "map" or "text"
end

---@param given any
---@param default string
---@param what string
---@return stoker.internal.Hint
local function checked(given, default, what)
  given = type(given) == "string" and { as = given } or check.type(given, what, "table")
  local rules = { as = { default = default }, title = NAME, key = NAME, select = { type = "table" } }
  for name, rule in pairs(check.choice(given.as or default, what .. ": as", RULES)) do
    rules[name] = rule
  end
  local hint = schema.apply(given, rules, what)
  hint.mean = hint.mean and arguments.numbers(hint.mean, what .. ": mean")
  hint.std = hint.std and arguments.numbers(hint.std, what .. ": std")
  for _, edge in ipairs(hint.edges or {}) do
    arguments.pair(edge, what .. ": each edge", 1)
  end
  return hint
end

---One hint for each way in which a field is to be shown.
---@param field stoker.internal.Field
---@param value any one sample's
---@return stoker.internal.Hint[]
function hints.of(field, value)
  local given, list = field.preview or {}, {}
  for i, hint in ipairs(type(given) == "table" and given[1] and given or { given }) do
    list[i] = checked(hint, infer(field, value), ("fields.%s.preview"):format(field.name))
    list[i].format = list[i].format or BOX_FORMATS[field.kind]
  end
  return list
end

return hints
