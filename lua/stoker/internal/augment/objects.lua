-- Transforms of boxes and keypoints, and of the objects that they stand for.

local arguments = require("stoker.internal.augment.arguments")
local box_formats = require("stoker.internal.values.coordinates.box_formats")
local check = require("stoker.internal.base.check")
local coordinates = require("stoker.internal.values.coordinates.rows")
local define = require("stoker.internal.augment.catalogue").define
local draw = require("stoker.internal.augment.draw")
local dropping = require("stoker.internal.augment.dropping")
local errors = require("stoker.internal.base.errors")
local keypoints = require("stoker.internal.values.coordinates.keypoints")
local transform = require("stoker.internal.augment.transform")

local objects = {}

local floor, max, min = math.floor, math.max, math.min

---A transform that replaces each set of boxes, in whatever format, by a change of its corners.
---@param name string
---@param change fun(corners: stoker.Boxes): stoker.Boxes
---@param new_format string?
---@return stoker.Transform
local function of_boxes(name, change, new_format)
  local function changed(value)
    local corners, format = box_formats.corners(value)
    return corners and box_formats.shown_as(change(corners), new_format or format) or value
  end
  return transform.of_values(name, function(sample)
    sample:map(changed)
  end)
end

---The place of a sample's only value of some sort.
---@param sample stoker.internal.Sample
---@param is_wanted fun(value: any): any
---@param noun string
---@return integer
local function only(sample, is_wanted, noun)
  local layout, found = assert(sample.layout), nil
  for _, at in ipairs(layout.spatial) do
    if is_wanted(sample[at]) then
      if found then
        local message = '%s: "%s" and "%s" are both %s, but it takes one set (T.On restricts a transform)'
        errors.raise(message, sample.what, layout[found].name, layout[at].name, noun)
      end
      found = at
    end
  end
  return found or errors.raise("%s: the sample has no stoker.%s", sample.what, noun) --[[@as integer]]
end

local FORMATS = { XYXY = "xyxy", XYWH = "xywh", CXCYWH = "cxcywh" }

---@type fun(format: string|table): stoker.Transform
objects.ConvertBoundingBoxFormat = define(
  "ConvertBoundingBoxFormat",
  { { "format", type = "string", required = true } },
  function(given, name)
    return of_boxes(name, function(corners)
      return corners
    end, check.choice(given.format:upper(), name .. ": format", FORMATS))
  end
)

---@type fun(clamping_mode: string|false|table?): stoker.Transform
objects.ClampBoundingBoxes = define(
  "ClampBoundingBoxes",
  { { "clamping_mode", one_of = { "auto", "soft", "hard", false }, default = "auto" } },
  function(given, name)
    local mode = given.clamping_mode
    return of_boxes(name, function(corners)
      return (not mode or mode == "auto" and corners._clamping == "never") and corners or corners:clip()
    end)
  end
)

---@type fun(clamping_mode: string|false|table): stoker.Transform
objects.SetClampingMode = define(
  "SetClampingMode",
  { { "clamping_mode", one_of = { "soft", "hard", false }, required = true } },
  function(given, name)
    return of_boxes(name, function(corners)
      local marked = coordinates.like(corners, corners._numbers)
      marked._clamping = given.clamping_mode and "always" or "never"
      return marked
    end)
  end
)

---@param value any
---@return any
local function clamp_keypoints(value)
  if not keypoints.is(value) then
    return value
  end
  local numbers = table.move(value._numbers, 1, #value._numbers, 1, {})
  for at = 0, #numbers - 1, value._shape[#value._shape] do
    numbers[at + 1] = min(max(numbers[at + 1], 0), value._width - 1)
    numbers[at + 2] = min(max(numbers[at + 2], 0), value._height - 1)
  end
  return coordinates.like(value, numbers)
end

---@type fun(): stoker.Transform
objects.ClampKeyPoints = define("ClampKeyPoints", {}, function(_, name)
  return transform.of_values(name, function(sample)
    sample:map(clamp_keypoints)
  end)
end)

---@type fun(min_size: number|table?, ...: any): stoker.Transform
objects.SanitizeBoundingBoxes = define("SanitizeBoundingBoxes", {
  { "min_size", type = "number", min = 1, default = 1 },
  { "min_area", type = "number", min = 1, default = 1 },
  { "labels_getter", default = "default" },
}, function(given, name)
  local find_labels = dropping.label_finder(given.labels_getter, name)
  local find_for_bare_boxes = given.labels_getter == "default" and dropping.certain_labels or find_labels
  return transform.of_values(name, function(sample)
    local at = only(sample, box_formats.corners, "boxes")
    local corners, format = box_formats.corners(sample[at]) ---@cast corners -nil
    if corners._clamping == "owed" then
      corners = corners:clip()
      sample[at] = box_formats.shown_as(corners, format)
    end
    local is_kept = {}
    for i, row in ipairs(corners:totable()) do
      local width, height = row[3] - row[1], row[4] - row[2]
      local is_inside = row[1] >= 0 and row[2] >= 0 and row[3] <= corners._width and row[4] <= corners._height
      is_kept[i] = is_inside and min(width, height) >= given.min_size and width * height >= given.min_area
    end
    dropping.keep(sample, at, is_kept, corners._shape[2] == 4 and find_for_bare_boxes or find_labels, true)
  end)
end)

---@param joints number[][]
---@param width integer
---@param height integer
---@return boolean
local function are_inside(joints, width, height)
  for _, joint in ipairs(joints) do
    if not (joint[1] >= 0 and joint[1] < width and joint[2] >= 0 and joint[2] < height) then
      return false
    end
  end
  return true
end

---@type fun(labels_getter: stoker.LabelsGetter|table?): stoker.Transform
objects.SanitizeKeyPoints = define("SanitizeKeyPoints", { { "labels_getter" } }, function(given, name)
  local getter = given.labels_getter
  local find_labels = dropping.label_finder(getter or false, name)
  local find_beside_others = getter == nil and dropping.label_finder("default", name) or find_labels
  return transform.of_values(name, function(sample)
    local layout, at = assert(sample.layout), only(sample, keypoints.is, "keypoints")
    local points, is_kept, has_others = sample[at], {}, false
    local are_people = #points._shape == 3
    for i, item in ipairs(points:totable()) do
      is_kept[i] = are_inside(are_people and item or { item }, points._width, points._height)
    end
    for _, other in ipairs(layout.spatial) do
      has_others = has_others or are_people and other ~= at and dropping.has_objects(layout[other], sample[other])
    end
    dropping.keep(sample, at, is_kept, has_others and find_beside_others or find_labels, are_people)
  end)
end)

---@alias stoker.internal.CropEdges { left: integer, top: integer, right: integer, bottom: integer }

---@param row number[]
---@param window stoker.internal.CropEdges
---@return boolean
local function is_centred_in(row, window)
  local x, y = (row[1] + row[3]) / 2, (row[2] + row[4]) / 2
  return window.left < x and x < window.right and window.top < y and y < window.bottom
end

---Whether any box that is centred in the window has this much intersection over union with it.
---@param rows number[][]
---@param window stoker.internal.CropEdges
---@param least number
---@return boolean
local function overlaps_enough(rows, window, least)
  local area = (window.right - window.left) * (window.bottom - window.top)
  for _, row in ipairs(rows) do
    local shared = max(min(row[3], window.right) - max(row[1], window.left), 0)
      * max(min(row[4], window.bottom) - max(row[2], window.top), 0)
    if is_centred_in(row, window) and shared >= least * (area + (row[3] - row[1]) * (row[4] - row[2]) - shared) then
      return true
    end
  end
  return false
end

-- torchvision goes on for ever where no crop will do and no option is 1.
local MOST_ROUNDS = 200

---@param given table<string, any>
---@param options number[]
---@param rows number[][]
---@param width integer
---@param height integer
---@return stoker.internal.CropEdges?
local function draw_window(given, options, rows, width, height)
  for _ = 1, rows[1] and MOST_ROUNDS or 0 do
    local least = options[1 + draw.up_to(#options - 1)]
    if least >= 1 then
      return nil
    end
    for _ = 1, given.trials do
      local w = floor(width * draw.uniform(given.min_scale, given.max_scale))
      local h = floor(height * draw.uniform(given.min_scale, given.max_scale))
      if w > 0 and h > 0 and w / h >= given.min_aspect_ratio and w / h <= given.max_aspect_ratio then
        local left, top = floor(draw.uniform(0, width - w)), floor(draw.uniform(0, height - h))
        local window = { left = left, top = top, right = left + w, bottom = top + h }
        if overlaps_enough(rows, window, least) then
          return window
        end
      end
    end
  end
end

---The crop of SSD. A box whose centre it misses becomes 0, 0, 0, 0, for SanitizeBoundingBoxes to drop.
---@type fun(min_scale: number|table?, ...: any): stoker.Transform
objects.RandomIoUCrop = define("RandomIoUCrop", {
  { "min_scale", type = "number", min = 0, max = 1, default = 0.3 },
  { "max_scale", type = "number", min = 0, max = 1, default = 1 },
  { "min_aspect_ratio", type = "number", min = 0, default = 0.5 },
  { "max_aspect_ratio", type = "number", min = 0, default = 2 },
  { "sampler_options" },
  { "trials", type = "integer", min = 1, max = 10000, default = 40 },
}, function(given, name)
  arguments.range({ given.min_scale, given.max_scale }, name .. ": { min_scale, max_scale }")
  arguments.range(
    { given.min_aspect_ratio, given.max_aspect_ratio },
    name .. ": { min_aspect_ratio, max_aspect_ratio }"
  )
  local options = given.sampler_options == nil and { 0, 0.1, 0.3, 0.5, 0.7, 0.9, 1 }
    or arguments.numbers(given.sampler_options, name .. ": sampler_options", 0)
  return transform.geometric(name, function(sample, width, height)
    local at = only(sample, box_formats.corners, "boxes")
    local rows = assert(box_formats.corners(sample[at])):totable()
    local window = draw_window(given, options, rows, width, height)
    if not window then
      return
    end
    sample:move("crop", window.left, window.top, window.right - window.left, window.bottom - window.top)
    sample:open({}, name)
    at = only(sample, box_formats.corners, "boxes")
    local corners, format = box_formats.corners(sample[at]) ---@cast corners -nil
    local numbers = table.move(corners._numbers, 1, #corners._numbers, 1, {})
    for i, row in ipairs(rows) do
      if not is_centred_in(row, window) then
        table.move({ 0, 0, 0, 0 }, 1, 4, (i - 1) * #row + 1, numbers)
      end
    end
    corners = coordinates.like(corners, numbers)
    sample[at] = box_formats.shown_as(corners._clamping == "never" and corners or corners:clip(), format)
  end)
end)

return objects
