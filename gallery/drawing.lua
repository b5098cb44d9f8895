-- The gallery's subject: a house, a tree and a person. No part of it is symmetrical, the fence has fine detail, and
-- the sky has smooth tones, so that each kind of transform leaves a visible mark.

local stoker = require("stoker")

local drawing = {}

-- The scene is laid out on a grid of this size, and can be painted at any multiple of it.
drawing.WIDTH, drawing.HEIGHT = 160, 120

local HORIZON, OVERSAMPLING = 74, 3

---@alias gallery.Part { colour: number[], outline: number[] } a polygon

---@param x number
---@param y number
---@param radius number
---@return number[]
local function disc(x, y, radius)
  local outline = {}
  for corner = 1, 32 do
    local angle = corner * math.pi / 16
    outline[2 * corner - 1], outline[2 * corner] = x + radius * math.cos(angle), y + radius * math.sin(angle)
  end
  return outline
end

---@param from number[] x and y
---@param to number[]
---@param thickness number
---@return number[]
function drawing.stroke(from, to, thickness)
  local outline, heading = {}, math.atan2(to[2] - from[2], to[1] - from[1])
  for side, point in ipairs({ to, from }) do
    for step = 0, 8 do
      local angle = heading + (side - 1.5 + step / 8) * math.pi
      outline[#outline + 1] = point[1] + thickness / 2 * math.cos(angle)
      outline[#outline + 1] = point[2] + thickness / 2 * math.sin(angle)
    end
  end
  return outline
end

---@return number[]
local function rectangle(left, top, right, bottom)
  return { left, top, right, top, right, bottom, left, bottom }
end

---@param colour number[]
---@param outline number[]
---@return gallery.Part
local function part(colour, outline)
  return { colour = colour, outline = outline }
end

local HOUSE = {
  part({ 130, 70, 60 }, rectangle(44, 32, 50, 48)),
  part({ 215, 195, 150 }, rectangle(14, 54, 56, 86)),
  part({ 190, 60, 50 }, { 9, 55, 35, 31, 61, 55 }),
  part({ 100, 65, 45 }, rectangle(20, 65, 30, 86)),
  part({ 60, 90, 150 }, rectangle(37, 63, 50, 74)),
}

local TREE = {
  part({ 100, 70, 45 }, rectangle(131, 58, 137, 88)),
  part({ 45, 115, 60 }, disc(134, 48, 15)),
  part({ 65, 140, 70 }, disc(127, 55, 9)),
  part({ 205, 60, 50 }, disc(140, 45, 2.2)),
}

local BACKDROP = {
  part({ 225, 205, 80 }, disc(108, 17, 10)),
  part({ 210, 205, 200 }, rectangle(60, 74, 160, 75)),
}
for x = 62, 158, 4 do
  BACKDROP[#BACKDROP + 1] = part({ 215, 210, 205 }, rectangle(x, 70, x + 2, 81))
end

---The joints of a person who faces us, by their names in stoker.skeletons. The left hand is raised.
---@param x number of the feet
---@param y number
---@param height number
---@param phase number where the limbs are in their swing, in radians
---@return table<string, number[]>
function drawing.person(x, y, height, phase)
  local swing = 0.07 * math.sin(phase)
  local joints = {
    head = { 0, 0.99 },
    nose = { 0, 0.89 },
    left_eye = { 0.03, 0.92 },
    right_eye = { -0.03, 0.92 },
    left_ear = { 0.08, 0.9 },
    right_ear = { -0.08, 0.9 },
    neck = { 0, 0.78 },
    pelvis = { 0, 0.46 },
    left_shoulder = { 0.1, 0.76 },
    left_elbow = { 0.24, 0.78 },
    left_wrist = { 0.3 + swing, 0.95 },
    right_shoulder = { -0.1, 0.76 },
    right_elbow = { -0.19, 0.62 },
    right_wrist = { -0.24 - swing, 0.47 },
    left_hip = { 0.06, 0.46 },
    left_knee = { 0.11 + swing / 2, 0.25 },
    left_ankle = { 0.13 + swing, 0.03 },
    right_hip = { -0.06, 0.46 },
    right_knee = { -0.1 - swing / 2, 0.25 },
    right_ankle = { -0.14 - swing, 0.03 },
  }
  for _, joint in pairs(joints) do
    joint[1], joint[2] = x + joint[1] * height, y - joint[2] * height
  end
  return joints
end

---@param joints table<string, number[]>
---@return gallery.Part[]
local function body(joints)
  local unit, parts = (joints.pelvis[2] - joints.neck[2]) / 4.5, {}
  local function limb(colour, thickness, ...)
    local names = { ... }
    for i = 2, #names do
      parts[#parts + 1] = part(colour, drawing.stroke(joints[names[i - 1]], joints[names[i]], thickness * unit))
    end
  end
  limb({ 45, 50, 95 }, 1.2, "left_ankle", "left_knee", "left_hip", "right_hip", "right_knee", "right_ankle")
  limb({ 220, 120, 45 }, 2.3, "neck", "pelvis")
  limb({ 220, 120, 45 }, 1, "left_wrist", "left_elbow", "left_shoulder", "right_shoulder", "right_elbow", "right_wrist")
  limb({ 215, 170, 135 }, 2.5, "nose", "nose")
  limb({ 45, 40, 40 }, 0.45, "left_eye", "left_eye")
  limb({ 45, 40, 40 }, 0.45, "right_eye", "right_eye")
  return parts
end

---@param parts gallery.Part[]
---@param scale number
---@return number[][]
local function outlines_of(parts, scale)
  local outlines = {}
  for i, each in ipairs(parts) do
    outlines[i] = {}
    for k, coordinate in ipairs(each.outline) do
      outlines[i][k] = coordinate * scale
    end
  end
  return outlines
end

---@param parts gallery.Part[]
---@param scale number
---@return stoker.Mask
local function covered_by(parts, scale)
  return stoker.mask.from_polygons(outlines_of(parts, scale), drawing.WIDTH * scale, drawing.HEIGHT * scale)
end

---@param scale integer
---@return stoker.Image
local function sky_and_grass(scale)
  local rows = {}
  for y = 1, drawing.HEIGHT do
    local down = y <= HORIZON and y / HORIZON or (y - HORIZON) / (drawing.HEIGHT - HORIZON)
    rows[y] = y <= HORIZON and { { 70 + 110 * down, 125 + 75 * down, 200 + 15 * down } }
      or { { 120 - 55 * down, 170 - 50 * down, 85 - 30 * down } }
  end
  local column = stoker.image.from(stoker.tensor.from(rows, "uint8"):permute(3, 1, 2))
  return column:resize(drawing.WIDTH * scale, drawing.HEIGHT * scale, "nearest")
end

drawing.CLASSES = { "house", "tree", "person" }

---@param people table<string, number[]>[] from the back to the front
---@param scale integer pixels for each unit of the grid
---@return stoker.Image picture
---@return stoker.Masks objects the house, the tree and each person
---@return number[][][] outlines the polygons of each of those
function drawing.scene(people, scale)
  local layers, objects, outlines = { BACKDROP, HOUSE, TREE }, {}, {}
  for _, joints in ipairs(people) do
    layers[#layers + 1] = body(joints)
  end
  local picture = sky_and_grass(scale * OVERSAMPLING)
  for _, parts in ipairs(layers) do
    for _, each in ipairs(parts) do
      picture = picture:blend(each.colour, covered_by({ each }, scale * OVERSAMPLING))
    end
    picture = picture:compute()
    if parts ~= BACKDROP then
      objects[#objects + 1], outlines[#outlines + 1] = covered_by(parts, scale), outlines_of(parts, scale)
    end
  end
  return picture:resize(drawing.WIDTH * scale, drawing.HEIGHT * scale, "box"):compute(), stoker.masks(objects), outlines
end

---One frame of a person who walks from left to right.
---@param progress number from 0 to 1
---@param scale integer
---@return stoker.Image
function drawing.walk(progress, scale)
  return (drawing.scene({ drawing.person(35 + 90 * progress, 112, 62, 14 * progress) }, scale))
end

return drawing
