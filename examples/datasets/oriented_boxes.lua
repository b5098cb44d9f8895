-- A user's kind of value: boxes that may be turned, as in aerial photographs. A box is its four corners, clockwise.

local stoker = require("stoker")

local Oriented = {}

---@param boxes number[][][] for each box, four points { x, y }
---@param width integer of the picture
---@param height integer
---@return table
function Oriented.new(boxes, width, height)
  return setmetatable({ boxes = boxes, picture = { width, height } }, Oriented)
end

stoker.spatial.define(Oriented, {
  name = "oriented",
  size = function(value)
    return value.picture[1], value.picture[2]
  end,
  move = function(value, step)
    local boxes = {}
    for i, corners in ipairs(value.boxes) do
      boxes[i] = {}
      for k, corner in ipairs(corners) do
        boxes[i][step:mirrors() and 5 - k or k] = { step:point(corner[1], corner[2]) }
      end
    end
    return Oriented.new(boxes, step.width, step.height)
  end,
  collate = function(value)
    return stoker.tensor.from(value.boxes):view(#value.boxes, 4, 2)
  end,
  field = { collate = "pad", preview = { as = "keypoints", edges = { { 1, 2 }, { 2, 3 }, { 3, 4 }, { 4, 1 } } } },
})

return Oriented
