-- Bright ships at any heading on a dark sea, labelled with the kind of value in oriented_boxes.lua.

local Oriented = require("oriented_boxes")
local stoker = require("stoker")
local T, uniform = stoker.transforms, stoker.random.uniform

local Ships = {}

local WIDTH, HEIGHT, LENGTH, BEAM = 320, 240, 90, 28

---@return integer
function Ships:size()
  return 64
end

---@return table
function Ships:get()
  local hull = {
    input = stoker.image.new(LENGTH, BEAM, { 240, 220, 150 }),
    ships = Oriented.new({ { { 0, 0 }, { LENGTH, 0 }, { LENGTH, BEAM }, { 0, BEAM } } }, LENGTH, BEAM),
  }
  local berth = { uniform(0.4, 0.6) * WIDTH, uniform(0.4, 0.6) * HEIGHT }
  local matrix = stoker.geometry.affine({ from = { LENGTH / 2, BEAM / 2 }, to = berth, angle = uniform(0, 360) })
  return stoker.spatial.map(hull, function(value)
    return value:warp(matrix, WIDTH, HEIGHT, { fill = { 10, 40, 80 } })
  end)
end

-- A joint transform of one's own: a quarter turn, half of the time.
local RandomQuarterTurn = T.Joint(function()
  local turning = stoker.random.chance(0.5)
  return function(value)
    return turning and value:transpose():hflip() or value
  end
end)

---@return stoker.Transform
function Ships:preprocess()
  return T.Compose({ RandomQuarterTurn, T.RandomRotation(20, "bilinear"), T.RandomHorizontalFlip(), T.Letterbox(224) })
end

return Ships
