-- What must hold for any chain of transforms. A failure names the seed that makes its chain.

local stoker = require("stoker")
local T, image, random, tensor = stoker.transforms, stoker.image, stoker.random, stoker.tensor

local CHAINS = 120
local WIDTH, HEIGHT = 61, 47

local function side()
  return random.integer(40, 72)
end

-- Each makes a transform. With `smooth`, nothing is mirrored into the padding or sampled by nearest.
local GEOMETRIC = {
  function(smooth)
    return T.Resize(
      { side(), side() },
      random.choice({ "bilinear", "opencv_bilinear", smooth and "bicubic" or "nearest" })
    )
  end,
  function()
    return T.CenterCrop({ side(), side() })
  end,
  function()
    return T.RandomCrop(side(), 2, true)
  end,
  function()
    return T.RandomResizedCrop(side(), { 0.6, 1 })
  end,
  function(smooth)
    local mode = smooth and "constant" or random.choice({ "constant", "edge", "reflect", "symmetric" })
    return T.Pad({ random.integer(0, 5), random.integer(0, 5), 1, 4 }, 0, mode)
  end,
  function()
    return T.RandomHorizontalFlip(0.8)
  end,
  function()
    return T.RandomVerticalFlip(0.8)
  end,
  function(smooth)
    return T.RandomRotation(180, (smooth or random.chance(0.5)) and "bilinear" or "nearest", random.chance(0.5))
  end,
  function()
    return T.RandomAffine(60, { 0.1, 0.1 }, { 0.8, 1.3 }, { -15, 15, -15, 15 }, "bilinear")
  end,
  function()
    return T.RandomPerspective(0.3, 0.9)
  end,
  function()
    return T.ElasticTransform(30, 6)
  end,
  function()
    return T.ScaleJitter(60, { 0.8, 1.3 })
  end,
  function()
    return T.RandomZoomOut(0, { 1, 1.3 })
  end,
}

local COLOUR = {
  T.ColorJitter(0.5, 0.5, 0.5, 0.2),
  T.ColorJitter(0.9),
  T.GaussianBlur(5),
  T.Grayscale(3),
  T.GaussianNoise(),
  T.UniformNoise(),
  T.Lighting(),
  T.ToTensor(),
  T.Normalize({ 0.5, 0.4, 0.3 }, { 0.9, 1, 1.1 }),
}

local function geometric_chain(smooth)
  local chain = {}
  for i = 1, random.integer(1, 4) do
    chain[i] = random.choice(GEOMETRIC)(smooth)
  end
  return T.Compose(chain)
end

-- The property returns false when its chain left nothing to check.
local function for_random_chains(property)
  local checked = 0
  for seed = 1, CHAINS do
    random.seed(seed)
    local held, result = pcall(property, seed)
    assert(held, ("seed %d: %s"):format(seed, tostring(result)))
    checked = checked + (result == false and 0 or 1)
  end
  assert(checked > CHAINS / 2, "only " .. checked .. " chains could be checked")
end

local function painted(dtype, value_at)
  local plane = tensor.zeros(dtype, HEIGHT, WIDTH)
  local data = plane:data()
  for i = 0, HEIGHT * WIDTH - 1 do
    data[i] = value_at(i % WIDTH + 0.5, math.floor(i / WIDTH) + 0.5)
  end
  return plane
end

-- Calls `visit` with the centre and value of each pixel of the first channel.
local function each_pixel(value, visit)
  local values = value:tensor()
  for y, row in ipairs((values:dim() == 3 and values[1] or values):totable()) do
    for x, level in ipairs(row) do
      visit(x - 0.5, y - 0.5, level)
    end
  end
end

describe("through random chains of transforms,", function()
  it("a marker stays within half a pixel of its keypoint", function()
    for_random_chains(function()
      local at_x, at_y = random.uniform(22, 38), random.uniform(17, 29)
      local marker = image.from(painted("float32", function(x, y)
        return math.exp(-((x - at_x) ^ 2 + (y - at_y) ^ 2) / 4)
      end))
      local result = geometric_chain(true)({ marker, stoker.keypoints({ { at_x, at_y } }, WIDTH, HEIGHT) })
      local x, y = unpack(result[2]:totable()[1])
      if math.min(x, y, result[1]:width() - x, result[1]:height() - y) < 7 then
        return false
      end
      local mass, sum_x, sum_y = 0, 0, 0
      each_pixel(result[1], function(px, py, level)
        mass, sum_x, sum_y = mass + level, sum_x + level * px, sum_y + level * py
      end)
      if mass < 4 then -- An earlier crop took it away.
        return false
      end
      assert.near(0, math.sqrt((sum_x / mass - x) ^ 2 + (sum_y / mass - y) ^ 2), 0.5)
    end)
  end)

  it("a mask gains no value but its fill", function()
    local values, allowed = { 3, 50, 201 }, { [3] = true, [50] = true, [201] = true, [99] = true }
    for_random_chains(function()
      local labels = painted("uint8", function()
        return random.choice(values)
      end)
      local chain = T.Compose({ geometric_chain(), random.choice(COLOUR) })
      each_pixel(chain(stoker.mask.from(labels, { fill = 99 })), function(_, _, value)
        if not allowed[value] then
          error("the mask gained " .. value)
        end
      end)
    end)
  end)

  it("a box still bounds what it bounded", function()
    for_random_chains(function()
      local x1, y1 = random.integer(10, 30), random.integer(10, 24)
      local x2, y2 = x1 + random.integer(8, 20), y1 + random.integer(8, 14)
      local object = image.from(painted("float32", function(x, y)
        return x > x1 and x < x2 and y > y1 and y < y2 and 1 or 0
      end))
      local result = geometric_chain(true)({ object, stoker.boxes({ { x1, y1, x2, y2 } }, WIDTH, HEIGHT) })
      local box, found = result[2]:totable()[1], false
      each_pixel(result[1], function(x, y, level)
        -- Blending spreads an edge both ways; where over half of a pixel is object, it is inside.
        if level > 0.6 then
          found = true
          if x < box[1] or y < box[2] or x > box[3] or y > box[4] then
            error(("(%g, %g) is outside %s"):format(x, y, table.concat(box, " ")))
          end
        end
      end)
      return found
    end)
  end)

  -- The frames show their own coordinates, so a difference in value is a distance in pixels. The
  -- third channel falls below 1 wherever padding was blended in.
  it("warping the second frame by the flow still gives the first", function()
    local function plane(value_at)
      return painted("float32", value_at):view(1, HEIGHT, WIDTH)
    end
    local function frame(u, v)
      return image.from(tensor.concat({
        plane(function(x, y)
          return x + u(x, y)
        end),
        plane(function(x, y)
          return y + v(x, y)
        end),
        plane(function()
          return 1
        end),
      }, 1))
    end
    local function still()
      return 0
    end
    local function sample(rows, x, y)
      local left, top = math.floor(x), math.floor(y)
      local upper = rows[top][left] + (x - left) * (rows[top][left + 1] - rows[top][left])
      local lower = rows[top + 1][left] + (x - left) * (rows[top + 1][left + 1] - rows[top + 1][left])
      return upper + (y - top) * (lower - upper)
    end

    for_random_chains(function()
      local shift_x, shift_y = random.uniform(2, 4), random.uniform(-4, -2)
      local function u(_, y)
        return shift_x + y / 50
      end
      local function v(x)
        return shift_y - x / 80
      end
      local flow = stoker.flow.from(tensor.concat({ plane(u), plane(v) }, 1))
      local result = geometric_chain(true)({ first = frame(u, v), second = frame(still, still), flow = flow })
      local first, second = result.first:tensor():totable(), result.second:tensor():totable()
      local vectors, compared, total = result.flow:tensor():totable(), 0, 0
      for y = 3, #first[1] - 2, 3 do
        for x = 3, #first[1][1] - 2, 3 do
          local to_x, to_y = x + vectors[1][y][x], y + vectors[2][y][x]
          local inside = to_x >= 3 and to_x <= #first[1][1] - 2 and to_y >= 3 and to_y <= #first[1] - 2
          if inside and math.abs(first[3][y][x] - 1) < 1e-4 and math.abs(sample(second[3], to_x, to_y) - 1) < 1e-4 then
            local across, down =
              sample(second[1], to_x, to_y) - first[1][y][x], sample(second[2], to_x, to_y) - first[2][y][x]
            compared, total = compared + 1, total + math.sqrt(across ^ 2 + down ^ 2)
          end
        end
      end
      -- On average, since shrinking and the repeated edge bend a ramp by a fraction of a pixel.
      assert.near(0, total / math.max(compared, 1), 0.2)
      return compared > 10
    end)
  end)

  it("lazy equals step by step", function()
    local function noise()
      return painted("uint8", function()
        return random.integer(0, 255)
      end):view(1, HEIGHT, WIDTH)
    end
    local function computed(sample)
      return {
        image.from(sample[1]:tensor()),
        stoker.mask.from(sample[2]:tensor()),
        stoker.flow.from(sample[3]:tensor()),
      }
    end
    for_random_chains(function(seed)
      local jpeg = image.from(tensor.concat({ noise(), noise(), noise() }, 1)):encode("jpeg")
      local labels, vectors = noise()[1], tensor.concat({ noise(), noise() }, 1):to("float32")
      local lazy, stepwise = {}, { computed }
      for i = 1, random.integer(2, 7) do
        lazy[i] = random.chance(0.6) and random.choice(GEOMETRIC)() or random.choice(COLOUR)
        stepwise[2 * i], stepwise[2 * i + 1] = lazy[i], computed
      end
      local results = {}
      for i, chain in ipairs({ lazy, stepwise }) do
        random.seed(seed)
        results[i] = T.Compose(chain)({ image.decode(jpeg), stoker.mask.from(labels), stoker.flow.from(vectors) })
      end
      for i, name in ipairs({ "image", "mask", "flow" }) do
        assert(results[1][i]:tensor():bytes() == results[2][i]:tensor():bytes(), "the " .. name .. " differs")
      end
    end)
  end)
end)
