-- A dataset of one sample, which holds the gallery's scene before a transform and after it.

local drawing = require("gallery.drawing")
local stoker = require("stoker")

---@class gallery.Example
---@field transform stoker.Transform
---@field with string[]? what the scene has beside its image: "boxes", "keypoints", "masks" or "trimap"
---@field frames integer? makes the scene a clip of this length
---@field first stoker.Transform? prepares the scene
---@field tell string? what the heading says of each version: "size", "values", or "house" for its box
---@field draws integer? the most results to show; 3 by default

local TRIES, MAT = 20, 56
local JOINTS = { "head", "left_wrist", "right_wrist", "left_ankle", "right_ankle" }

local Example = {
  accepts = { example = { type = "string", required = true, help = "a gallery.Example, in Lua" } },
  classes = drawing.CLASSES,
  fields = {},
}

---@param example gallery.Example
---@return table
local function scene(example)
  if example.frames then
    local frames = {}
    for i = 1, example.frames do
      frames[i] = drawing.walk((i - 0.5) / example.frames, 1)
    end
    return { image = stoker.clip(frames) }
  end
  local person = drawing.person(88, 112, 62, 0)
  local picture, masks = drawing.scene({ person }, 1)
  local rows, joints = masks:boxes():totable(), {}
  for class, row in ipairs(rows) do
    row[5] = class
  end
  for i, name in ipairs(JOINTS) do
    joints[i] = person[name]
  end
  local available = {
    masks = masks,
    boxes = stoker.boxes(rows, drawing.WIDTH, drawing.HEIGHT),
    keypoints = stoker.keypoints(joints, drawing.WIDTH, drawing.HEIGHT, { pairs = { { 2, 3 }, { 4, 5 } } }),
    trimap = stoker.trimap.from_distance(stoker.alpha.from(masks:get(3):image():linear(255)), 2),
  }
  ---@type table<string, any>
  local sample = { image = picture }
  for _, key in ipairs(example.with or {}) do
    sample[key] = available[key]
  end
  return sample
end

---@type table<string, fun(sample: table): string>
local TELL = {}

function TELL.size(sample)
  return ("%dx%d"):format(stoker.spatial.size(sample))
end

function TELL.values(sample)
  local pixels = sample.image:tensor()
  local range = pixels:dtype() == "float32" and "%.3g to %.3g" or "%d to %d"
  return ("%s %s, " .. range):format(pixels:dtype(), pixels:size(), pixels:min(), pixels:max())
end

function TELL.house(sample)
  return table.concat(sample.boxes:totable()[1], " ", 1, 4)
end

---Random transforms give several different results, and the others one.
---@param example gallery.Example
---@param before table
---@return table[]
local function results(example, before)
  local found, seen = {}, {}
  for _ = 1, TRIES do
    local result = example.transform(before, {})
    local pixels = (type(result.image) == "table" and result.image[1] or result.image):tensor():bytes()
    if not seen[pixels] and #found < (example.draws or 3) then
      found[#found + 1], seen[pixels] = result, true
    end
  end
  return found
end

---The arguments of LinearTransformation that give each pixel less the one on its left, times 5.
---@param width integer
---@param height integer
---@return stoker.Tensor matrix, stoker.Tensor mean
local function differences(width, height)
  local count = width * height
  local matrix = stoker.tensor.zeros("float32", count, count)
  for i = 1, count do
    if i % width ~= 1 then
      matrix[i][i], matrix[i - 1][i] = 5, -5
    end
  end
  return matrix, stoker.tensor.zeros("float32", count)
end

---The preview scales every panel to one size, which would hide what a crop or a resize does. So all versions are
---centred on mats of one size, where boxes and keypoints that overhang a picture can be seen too.
---@param versions table[]
local function mount(versions)
  local width, height = drawing.WIDTH, drawing.HEIGHT
  for _, version in ipairs(versions) do
    local own_width, own_height = stoker.spatial.size(version)
    width, height = math.max(width, own_width), math.max(height, own_height)
  end
  for i, version in ipairs(versions) do
    local own_width, own_height = stoker.spatial.size(version)
    local across, down = width - own_width, height - own_height
    local padding = { math.floor(across / 2), math.floor(down / 2), math.ceil(across / 2), math.ceil(down / 2) }
    versions[i] = stoker.transforms.Pad(padding, { fill = { image = MAT, mask = 0 } })(version, {})
  end
end

function Example:init(options)
  self.source = options.example
end

function Example:size()
  return 1
end

function Example:get()
  local scope = setmetatable({ T = stoker.transforms, stoker = stoker, video = stoker.video }, { __index = _G })
  scope.matrix, scope.mean = differences(32, 24)
  ---@type gallery.Example
  local example = assert(load("return " .. self.source, "=example", "t", scope))()
  local before = (example.first or stoker.transforms.Identity())(scene(example), {})
  local versions, sample = { before, unpack(results(example, before)) }, {}
  local names = {}
  for i, version in ipairs(versions) do
    names[i] = i == 1 and "before" or #versions == 2 and "result" or "draw " .. i - 1
    if example.tell then
      sample[names[i] .. " " .. example.tell] = TELL[example.tell](version)
    end
  end
  if example.tell ~= "values" then -- The mat's grey is for bytes.
    mount(versions)
  end
  for i, version in ipairs(versions) do
    sample[names[i]] = version
  end
  return sample
end

for _, key in ipairs({ "before", "result", "draw 1", "draw 2", "draw 3" }) do
  Example.fields[key .. ".image"] = { optional = true, preview = { title = key } }
end

return Example
