-- Draws annotations on a picture that has already been scaled to its size on the sheet.

local canvas = require("stoker.internal.tools.preview.canvas")
local colours = require("stoker.internal.tools.preview.colours")
local font = require("stoker.internal.tools.preview.font")
local painters = require("stoker.internal.tools.preview.painters")
local tensor = require("stoker.internal.values.tensor")

local overlays = {}

local BACKDROP_BRIGHTNESS, MASK_OPACITY = 0.55, 0.7
local BOX_LINE, JOINT_RADIUS, LIMB_RADIUS = 2, 2.6, 1
local FARTHEST = 1e6

---@class stoker.internal.Placement
---@field canvas stoker.internal.Canvas
---@field scale_x number from the annotation's units to the canvas's pixels
---@field scale_y number

---Nothing for a point that is not finite.
---@param place stoker.internal.Placement
---@param x number
---@param y number
---@return number[]?
local function locate(place, x, y)
  x, y = x * place.scale_x, y * place.scale_y
  return math.abs(x) < FARTHEST and math.abs(y) < FARTHEST and { x, y } or nil
end

---@param place stoker.internal.Placement
---@param rows number[][]
---@param hint stoker.internal.Hint
---@param class_name fun(label: number): string?
function overlays.boxes(place, rows, hint, class_name)
  local picture, first = place.canvas, hint.column
  for _, row in ipairs(rows) do
    local x1, y1, x2, y2 = unpack(row, first, first + 3)
    if hint.format == "cxcywh" then
      x1, y1, x2, y2 = x1 - x2 / 2, y1 - y2 / 2, x1 + x2 / 2, y1 + y2 / 2
    elseif hint.format == "xywh" then
      x2, y2 = x1 + x2, y1 + y2
    end
    local from, to = locate(place, x1, y1), locate(place, x2, y2)
    if from and to and (x2 > x1 or y2 > y1) then
      local label = row[hint.label or first + 4]
      local colour = colours.distinct(label or 1)
      local width, height = to[1] - from[1], to[2] - from[2]
      picture:fill(from[1], from[2], width, BOX_LINE, colour)
      picture:fill(from[1], to[2] - BOX_LINE, width, BOX_LINE, colour)
      picture:fill(from[1], from[2], BOX_LINE, height, colour)
      picture:fill(to[1] - BOX_LINE, from[2], BOX_LINE, height, colour)
      if label then
        -- A tag is moved into the picture, where it would seem to name whatever lies under it.
        local outside = to[1] <= 0 or to[2] <= 0 or from[1] >= picture.width or from[2] >= picture.height
        local name = class_name(label) or ("%.4g"):format(label)
        picture:tag(from[1], from[2] - font.HEIGHT - 2, outside and name .. " (outside)" or name, colour)
      end
    end
  end
end

---A joint whose third column is 0, which by custom means unlabelled, is left out.
---@param place stoker.internal.Placement
---@param joints number[][]
---@param hint stoker.internal.Hint
function overlays.keypoints(place, joints, hint)
  local points = {}
  for i, row in ipairs(joints) do
    points[i] = row[3] ~= 0 and locate(place, row[1], row[2])
  end
  for _, edge in ipairs(hint.edges or {}) do
    if points[edge[1]] and points[edge[2]] then
      place.canvas:stroke(points[edge[1]], points[edge[2]], LIMB_RADIUS, colours.WHITE)
    end
  end
  for i, point in ipairs(points) do
    if point then
      place.canvas:stroke(point, point, JOINT_RADIUS + 1, colours.BLACK)
      place.canvas:stroke(point, point, JOINT_RADIUS, colours.distinct(i))
    end
  end
end

---A dim, grey copy of `backdrop` on which each cell of some maps glows in its strongest map's colour.
---@param backdrop stoker.internal.Canvas
---@param planes stoker.internal.Planes
---@param maps integer
---@param strength fun(map: integer, x: integer, y: integer): number
---@return stoker.internal.Canvas
---@return string remark
local function glow(backdrop, planes, maps, strength)
  local levels, winners, peak = {}, {}, 0
  for cell = 0, planes.width * planes.height - 1 do
    levels[cell], winners[cell] = 0, 1
    for map = 1, maps do
      local level = strength(map, cell % planes.width, math.floor(cell / planes.width))
      if level > levels[cell] then
        levels[cell], winners[cell], peak = level, map, math.max(peak, level)
      end
    end
  end
  local picture = canvas.paint(backdrop.width, backdrop.height, function(x, y)
    local row = math.floor((y + 0.5) * planes.height / backdrop.height)
    local cell = row * planes.width + math.floor((x + 0.5) * planes.width / backdrop.width)
    local weight, colour = peak > 0 and levels[cell] / peak or 0, colours.distinct(winners[cell])
    local grey = backdrop:grey(x, y) * BACKDROP_BRIGHTNESS * (1 - weight)
    return grey + weight * colour[1], grey + weight * colour[2], grey + weight * colour[3]
  end)
  return picture, ("peak %.4g"):format(peak)
end

---@param backdrop stoker.internal.Canvas
---@param planes stoker.internal.Planes
---@return stoker.internal.Canvas
---@return string remark
function overlays.heatmaps(backdrop, planes)
  return glow(backdrop, planes, planes.channels, planes.at)
end

---The smallest of the masks that cover a pixel gives it its colour, so that none is hidden.
---@param backdrop stoker.internal.Canvas
---@param masks stoker.Tensor N x H x W
---@return stoker.internal.Canvas
---@return string remark
function overlays.masks(backdrop, masks)
  local order, areas, owners = {}, {}, tensor.zeros("int32", masks:size(2), masks:size(3))
  for i = 1, #masks do
    order[i], areas[i] = i, masks[i]:ne(0):sum()
  end
  table.sort(order, function(a, b)
    return areas[a] > areas[b] or areas[a] == areas[b] and a < b
  end)
  for _, i in ipairs(order) do
    owners[masks[i]:ne(0)] = i
  end
  local planes = painters.planes(owners)
  local picture = canvas.paint(backdrop.width, backdrop.height, function(x, y)
    local row = math.floor((y + 0.5) * planes.height / backdrop.height)
    local owner = planes.at(1, math.floor((x + 0.5) * planes.width / backdrop.width), row)
    local weight, colour = owner > 0 and MASK_OPACITY or 0, colours.distinct(math.max(owner, 1))
    local grey = backdrop:grey(x, y) * BACKDROP_BRIGHTNESS * (1 - weight)
    return grey + weight * colour[1], grey + weight * colour[2], grey + weight * colour[3]
  end)
  return picture, tostring(#masks)
end

---@param backdrop stoker.internal.Canvas
---@param planes stoker.internal.Planes each limb has `hint.step` channels, of which x and y come first
---@param hint stoker.internal.Hint
---@return stoker.internal.Canvas
---@return string remark
function overlays.limbs(backdrop, planes, hint)
  return glow(backdrop, planes, math.floor(planes.channels / hint.step), function(limb, x, y)
    local first = (limb - 1) * hint.step + 1
    return math.sqrt(planes.at(first, x, y) ^ 2 + planes.at(first + 1, x, y) ^ 2)
  end)
end

return overlays
