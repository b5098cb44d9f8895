-- A dataset whose samples hold one of each kind of spatial value, and pass through the step that `step` names.

local stoker = require("stoker")

local WIDTH, HEIGHT = 14, 10

local Spatial = {}

function Spatial:init(options)
  self.folder, self.step = options.folder, options.step
end

function Spatial:size()
  return 4
end

function Spatial:picture(x, y)
  return stoker.image.load(self.folder .. "/inputs/photos/train/cat/b.png"):crop(x, y, WIDTH, HEIGHT)
end

function Spatial:values(i)
  local labels, vectors = stoker.tensor.zeros("uint8", HEIGHT, WIDTH), stoker.tensor.zeros("float32", 2, HEIGHT, WIDTH)
  for y = 1, HEIGHT do
    for x = 1, WIDTH do
      labels[y][x], vectors[1][y][x], vectors[2][y][x] = (x + 3 * y + i) % 7, x / 4 - i, (x - 2 * y) / 8
    end
  end
  local joints = {}
  for joint = 1, 9 do
    joints[joint] = { (5 * joint + i) % 15 - 0.25, joint + i / 4, (joint + i) % 8 == 0 and 0 or 2 }
  end
  return {
    image = self:picture(3 * i, 8 * i),
    mask = stoker.mask.from(labels),
    flow = stoker.flow.from(vectors),
    clip = stoker.clip({ self:picture(i, 5 * i), self:picture(16 - i, 3 * i) }),
    boxes = stoker.boxes({ { 2 + i / 2, 2, 9, 7.5, 1 }, { 5, 3 + i / 4, 11.25, 8, 2 } }, WIDTH, HEIGHT),
    keypoints = stoker.keypoints(joints, WIDTH, HEIGHT, { pairs = { { 2, 3 }, { 6, 9 } } }),
  }
end

function Spatial:get(i, ctx)
  local sample = self:values(i)
  if self.step then
    sample = dofile(self.folder .. "/scripts/steps.lua")[self.step](sample, ctx, self)
  end
  sample.next_draw = stoker.random.uniform() -- Shows how many draws the step took.
  return sample
end

return Spatial
