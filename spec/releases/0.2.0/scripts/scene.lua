-- A dataset whose samples hold the kinds of value that are new, and pass through the step that `step` names.

local stoker = require("stoker")

local WIDTH, HEIGHT = 14, 10
local PICTURE = "spec/releases/0.1.0/inputs/photos/train/cat/b.png"

-- A kind of the script's own: a picture, and a point on it.
local Pin = {}
stoker.spatial.define(Pin, {
  name = "pin",
  field = { dtype = "float64" },
  size = function(pin)
    return pin.picture:width(), pin.picture:height()
  end,
  move = function(pin, step)
    local x, y = step:point(pin.x, pin.y)
    local side = step:mirrors() and -pin.side or pin.side
    return setmetatable({ picture = stoker.spatial.move(pin.picture, step), x = x, y = y, side = side }, Pin)
  end,
  recolor = function(pin, change)
    return setmetatable({ picture = change(pin.picture), x = pin.x, y = pin.y, side = pin.side }, Pin)
  end,
  collate = function(pin)
    return stoker.tensor.from({ pin.x, pin.y, pin.side, pin:width(), pin:height(), pin.picture:channels() })
  end,
})

local Scene = { fields = { labels = { collate = "list" } } }

function Scene:init(options)
  self.folder, self.step, self.keys = options.folder, options.step, options.keys
end

function Scene:size()
  return 4
end

local function picture(x, y)
  return stoker.image.load(PICTURE):crop(x, y, WIDTH, HEIGHT)
end

local function people(i)
  local rows = { { { 1.25 + i, 2.75, 2 }, { 6.25, 4.25, 1 } }, { { 8.75, 3.25, 2 }, { 11.25 + i, 9.75, 2 } } }
  return stoker.keypoints(rows, WIDTH, HEIGHT, { pairs = { { 1, 2 } } })
end

function Scene:values(i)
  local alpha = stoker.alpha.load(self.folder .. "/inputs/mattes/grey.png")
  local masks = stoker.masks({
    stoker.mask.from_polygons({ { 1, 1, 7 + i, 2, 3, 7 } }, WIDTH, HEIGHT),
    stoker.mask.from_rle({ size = { HEIGHT, WIDTH }, counts = { 93 + i, 3, 7, 3, 7, 3, 24 - i } }),
  })
  return {
    image = picture(3 * i, 8 * i),
    large = stoker.image.load(PICTURE):crop(i, i, 24, 22):select(2), -- Equalising changes no smaller one.
    grey = picture(i, i):grayscale(),
    clip = stoker.clip({ picture(i, 5 * i), picture(16 - i, 3 * i), picture(7, i) }),
    alpha = alpha,
    trimap = stoker.trimap.from_alpha(alpha, 1),
    masks = masks,
    boxes = masks:boxes():pad(1, 0, 0, 0):crop(0, 0, WIDTH, HEIGHT),
    labels = stoker.tensor.from({ i, 9 }, "int64"),
    people = people(i),
    pin = setmetatable({ picture = picture(0, 0), x = 3.25, y = i + 0.75, side = 1 }, Pin),
    target = i % 3 + 1,
  }
end

function Scene:get(i, ctx)
  local values, sample = self:values(i), {}
  for key in self.keys:gmatch("%S+") do
    sample[key] = values[key]
  end
  if self.step then
    sample = dofile(self.folder .. "/scripts/steps.lua")[self.step].apply(sample, ctx, self)
  end
  sample.next_draw = stoker.random.uniform() -- Shows how many draws the step took.
  return sample
end

return Scene
