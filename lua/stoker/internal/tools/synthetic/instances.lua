-- Paints objects on a picture and annotates them as COCO does. Their number and sizes are roughly COCO's too: seven
-- to a picture on average, most of them small, a tenth in two parts, and one in a hundred a crowd.

local mask = require("stoker.internal.values.mask")

local instances = {}

-- Like COCO's, the ids have gaps.
instances.CATEGORIES = { { id = 1, name = "red" }, { id = 3, name = "green" }, { id = 7, name = "blue" } }

local COLOURS = { { 220, 60, 50 }, { 60, 190, 80 }, { 60, 90, 230 } }
local MEAN_COUNT, SPLIT_SHARE, CROWD_SHARE = 7.3, 0.1, 0.01
local SMALLEST, LARGEST = 0.01, 0.42 -- A radius, over the picture's height.
local CORNERS = 24

---@param x number
---@param y number
---@param radius number
---@param draw stoker.internal.Draw
---@return number[]
local function blob(x, y, radius, draw)
  local polygon, lobes, phase = {}, math.floor(draw(2, 6)), draw(0, 2 * math.pi)
  for corner = 1, CORNERS do
    local angle = 2 * math.pi * corner / CORNERS
    local reach = radius * (0.8 + 0.2 * math.sin(lobes * angle + phase) + draw(-0.05, 0.05))
    polygon[2 * corner - 1] = math.floor(100 * (x + reach * math.cos(angle))) / 100
    polygon[2 * corner] = math.floor(100 * (y + reach * math.sin(angle))) / 100
  end
  return polygon
end
instances.blob = blob

---@param shape stoker.Mask
---@return { size: integer[], counts: integer[] }
local function runs_of(shape)
  local columns = shape:transpose():tensor()
  local pixels, counts = columns:data(), { 0 }
  for at = 0, columns:count() - 1 do
    if pixels[at] == #counts % 2 then
      counts[#counts + 1] = 0
    end
    counts[#counts] = counts[#counts] + 1
  end
  return { size = { columns:size(2), columns:size(1) }, counts = counts }
end

---@param picture stoker.Image
---@param draw stoker.internal.Draw
---@param image_id integer
---@param annotations table[] which gains the objects
---@return stoker.Image
function instances.paint(picture, draw, image_id, annotations)
  local width, height = picture:width(), picture:height()
  for _ = 1, 1 + math.floor(-(MEAN_COUNT - 0.5) * math.log(1 - draw(0, 1))) do
    local radius = math.max(height * SMALLEST * (LARGEST / SMALLEST) ^ draw(0, 1), 3)
    local x, y, class = draw(0.1, 0.9) * width, draw(0.1, 0.9) * height, math.floor(draw(1, #COLOURS + 1))
    local parts, is_crowd = { blob(x, y, radius, draw) }, draw(0, 1) < CROWD_SHARE
    parts[2] = (is_crowd or draw(0, 1) < SPLIT_SHARE) and blob(x + 1.7 * radius, y, radius / 2, draw) or nil
    local shape = mask.from_polygons(parts, width, height)
    picture = picture:blend(picture:blend(COLOURS[class], 0.7), shape)
    annotations[#annotations + 1] = {
      id = #annotations + 1,
      image_id = image_id,
      category_id = instances.CATEGORIES[class].id,
      iscrowd = is_crowd and 1 or 0,
      segmentation = is_crowd and runs_of(shape) or parts,
      bbox = { shape:bounding_box() },
      area = shape:tensor():sum(),
    }
  end
  return picture
end

return instances
