-- The expected pictures are Pillow's, OpenCV's and SciPy's: see fixtures/warps/make.py.

local pixels = require("spec.support.pixels")
local stoker = require("stoker")

local geometry, image, random = stoker.geometry, stoker.image, stoker.random

local FOLDER, FILL = "spec/fixtures/warps/", { 9, 99, 199 }
local AFFINE = { 0.31, 0.12, 19.21713, -0.1, 0.37, 16.73191 }
local PERSPECTIVE = { 0.9, 0.35, 3.21713, -0.3, 1.1, 9.73191, 0.004, -0.007, 1 }
local MODES = { "constant", "edge", "reflect", "symmetric" }
local source = image.load("spec/fixtures/resampling/source.png")

---A function that compares each picture with the next one down in a file.
local function column(name)
  local all, top = image.load(FOLDER .. name .. ".png"), 0
  return function(actual, levels, label)
    pixels.assert_close(all:crop(0, top, actual:width(), actual:height()), actual, levels, label)
    top = top + actual:height()
  end
end

local function smooth_field(width, height, amount)
  return image.new(width, height, { 0, 0 }, "float32"):noise("gaussian", amount, 7):blur(41, 5)
end

describe("resizing", function()
  for _, filter in ipairs({ "lanczos", "hamming", "box", "opencv_lanczos", "opencv_area" }) do
    it("is within a level of the original " .. filter, function()
      local expect = column(filter)
      for _, size in ipairs({ { 19, 13 }, { 67, 45 }, { 9, 40 }, { 43, 5 }, { 86, 31 }, { 1, 1 } }) do
        expect(source:resize(size[1], size[2], filter), 1, table.concat(size, "x"))
      end
    end)
  end

  it("follows RAFT's rule for a sparse flow", function()
    local sparse = stoker.flow.from(stoker.npy.load(FOLDER .. "sparse.npy"), { sparse = true })
    for _, size in ipairs({ { 6, 5 }, { 17, 15 }, { 5, 13 } }) do
      local expected = stoker.npy.load(("%ssparse_%dx%d.npy"):format(FOLDER, unpack(size)))
      local resized = sparse:hflip():hflip():resize(size[1], size[2], "bicubic")
      pixels.assert_close(expected:narrow(2, 3, 2):narrow(3, 2, 3), resized:crop(1, 2, 3, 2), 1e-5)
      pixels.assert_close(expected, resized, 1e-5)
    end
    pixels.assert_close(sparse, sparse:resize(12, 10), 0)
  end)
end)

describe("warping an image", function()
  it("in perspective is within a level of Pillow", function()
    local expect = column("perspective")
    for i, filter in ipairs({ "nearest", "bilinear", "bicubic" }) do
      expect(source:perspective(PERSPECTIVE, 50, 37, { filter = filter, fill = FILL }), math.min(i - 1, 1), filter)
    end
  end)

  for _, mode in ipairs({ unpack(MODES, 2) }) do
    it(("with the border %s is within a level of SciPy"):format(mode), function()
      local expect = column(mode)
      for _, case in ipairs({ { "warp", AFFINE }, { "perspective", PERSPECTIVE } }) do
        for i, filter in ipairs({ "nearest", "bilinear" }) do
          expect(source[case[1]](source, case[2], 50, 37, { filter = filter, mode = mode }), i - 1, case[1] .. filter)
        end
      end
    end)
  end

  it("by a field is within a level of OpenCV", function()
    local expect, field = column("displace"), image.from(stoker.npy.load(FOLDER .. "field.npy"))
    for _, filter in ipairs({ "opencv_bilinear", "opencv_bicubic", "opencv_lanczos" }) do
      for _, mode in ipairs(MODES) do
        expect(source:displace(field, { filter = filter, mode = mode, fill = FILL }), 1, filter .. " " .. mode)
      end
    end
  end)

  it("gives a region the pixels of the whole, even across the horizon", function()
    random.seed(1)
    for _ = 1, 200 do
      local matrix = {}
      for i, most in ipairs({ 2, 1, 60, 1, 2, 60, 0.03, 0.03, 1 }) do
        matrix[i] = random.uniform(-most, most)
      end
      local options = { filter = random.choice({ "nearest", "bicubic", "lanczos" }), mode = random.choice(MODES) }
      local name = random.choice({ "warp", "perspective" })
      local function warped()
        local fresh = source:hflip():resize(90, 70)
        return fresh[name](fresh, { unpack(matrix, 1, name == "warp" and 6 or 9) }, 40, 30, options)
      end
      local x, y = random.integer(0, 29), random.integer(0, 25)
      pixels.assert_close(image.from(warped():tensor()):crop(x, y, 11, 5), warped():crop(x, y, 11, 5), 0)
    end
  end)

  it("names a wrong argument", function()
    local field = smooth_field(43, 31, 1)
    for message, call in pairs({
      ["perspective: the matrix must be a list of 9"] = { "perspective", AFFINE, 5, 5 },
      ["perspective: the matrix flattens"] = { "perspective", { 1, 2, 3, 2, 4, 6, 0, 0, 1 }, 5, 5 },
      ["warp: the mode must be one of"] = { "warp", AFFINE, 5, 5, { mode = "wrap" } },
      ["warp: the filter must be one of"] = { "warp", AFFINE, 5, 5, { filter = "box" } },
      ["the field must be an image 43x31, 2 channels of float32, got image 4x4"] = {
        "displace",
        field:crop(0, 0, 4, 4),
      },
      ["the field must be .* got image 43x31, 3 channels"] = { "displace", source },
      ["displace.*border"] = { "displace", field, { border = "edge" } },
    }) do
      assert.error_matches(function()
        source[call[1]](source, unpack(call, 2))
      end, message)
    end
  end)
end)

local WIDTH, HEIGHT = 64, 48

local Dot = {}
stoker.spatial.define(Dot, {
  size = function(dot)
    return dot.width, dot.height
  end,
  move = function(dot, step)
    local x, y = step:point(dot.x, dot.y)
    return setmetatable({ x = x, y = y, width = step.width, height = step.height, matrix = step.matrix }, Dot)
  end,
})

---A picture whose two channels are the place of each pixel's centre.
local function places()
  local xs, ys = {}, {}
  for y = 1, HEIGHT do
    xs[y], ys[y] = {}, {}
    for x = 1, WIDTH do
      xs[y][x], ys[y][x] = x - 0.5, y - 0.5
    end
  end
  return pixels.image({ xs, ys }, "float32")
end

---The channels of a picture at any point.
local function read(picture, x, y)
  return unpack((pixels.numbers(picture:warp({ 1, 0, 0.5 - x, 0, 1, 0.5 - y }, 1, 1))))
end

for name, change in pairs({
  perspective = function(value)
    return value:perspective({ 0.9, 0.1, 3, -0.1, 1.1, 4, 0.002, -0.003, 1 }, WIDTH, HEIGHT)
  end,
  displace = function(value)
    return value:displace(smooth_field(WIDTH, HEIGHT, 30))
  end,
}) do
  describe(name, function()
    it("takes keypoints and a user's kind to where the picture shows their place", function()
      for _, point in ipairs({ { 20, 20 }, { 31.3, 11.9 }, { 45.5, 33.25 } }) do
        local dot = change(setmetatable({ x = point[1], y = point[2], width = WIDTH, height = HEIGHT }, Dot))
        local x, y = read(change(places()), dot.x, dot.y)
        assert.near(point[1], x, 0.01)
        assert.near(point[2], y, 0.01)
        assert.is_nil(dot.matrix)
        assert.same(
          { { dot.x, dot.y, 2 } },
          change(stoker.keypoints({ { point[1], point[2], 2 } }, WIDTH, HEIGHT)):totable()
        )
      end
    end)

    it("keeps a box around its mask", function()
      local mask = stoker.mask.from(image.new(WIDTH, HEIGHT, 0):paste(image.new(36, 24, 5), 12, 10), { fill = 0 })
      local box = change(stoker.boxes({ { 12, 10, 48, 34, 3 } }, WIDTH, HEIGHT)):totable()[1]
      local x, y, width, height = change(mask):bounding_box()
      for i, side in ipairs({ x, y, x + width, y + height, 3 }) do
        assert.near(side, box[i], 0.9)
      end
      assert.same({ 0, 5 }, (select(2, change(mask):histogram())))
    end)

    it("leaves a flow joining the same two places", function()
      local flow = change(stoker.flow.from(image.new(WIDTH, HEIGHT, { 5, -3 }, "float32"):tensor()))
      for _, tail in ipairs({ { 20.5, 20.5 }, { 40.5, 30.5 }, { 15.5, 33.5 } }) do
        local dx, dy = unpack((pixels.numbers(flow:crop(tail[1] - 0.5, tail[2] - 0.5, 1, 1))))
        local x, y = read(change(places()), tail[1], tail[2])
        local head_x, head_y = read(change(places()), tail[1] + dx, tail[2] + dy)
        assert.near(5, head_x - x, 0.01)
        assert.near(-3, head_y - y, 0.01)
      end
      local known = change(stoker.mask.from(image.new(WIDTH, HEIGHT, 1), { fill = 0 }))
      assert.equal(0, known:tensor():min())
      pixels.assert_close(known, flow:valid(), 0)
    end)

    it("moves each frame of a clip", function()
      local frames = { places(), places():hflip() }
      for i, frame in ipairs(change(stoker.clip(frames)):frames()) do
        pixels.assert_close(change(frames[i]), frame, 0)
      end
    end)
  end)
end

describe("a point", function()
  it("lands where it is shown, even in a field that folds", function()
    random.seed(2)
    local field, points = smooth_field(WIDTH, HEIGHT, 150), {}
    for i = 1, 300 do
      points[i] = { random.uniform(0, WIDTH), random.uniform(0, HEIGHT) }
    end
    for i, landed in ipairs(stoker.keypoints(points, WIDTH, HEIGHT):displace(field):totable()) do
      local shift = { 1, 0, 0.5 - landed[1], 0, 1, 0.5 - landed[2] }
      local dx, dy = unpack((pixels.numbers(field:warp(shift, 1, 1, { mode = "edge" }))))
      assert.near(points[i][1], landed[1] + dx, 1e-3)
      assert.near(points[i][2], landed[2] + dy, 1e-3)
    end
  end)

  it("changes sides only in a perspective that mirrors, whatever the matrix's sign", function()
    local pair = stoker.keypoints({ { 1, 1, 7 }, { 3, 1, 8 } }, 4, 4, { pairs = { { 1, 2 } } })
    for _, sign in ipairs({ 1, -1 }) do
      local mirrored = pair:perspective({ -sign, 0, 4 * sign, 0, sign, 0, 0, 0, sign }, 4, 4)
      assert.same({ { 1, 1, 8 }, { 3, 1, 7 } }, mirrored:totable())
      assert.same(pair:totable(), pair:perspective({ sign, 0, 0, 0, sign, 0, 0, 0, sign }, 4, 4):totable())
    end
  end)
end)

describe("geometry", function()
  local function assert_near(expected, actual)
    pixels.assert_close(stoker.tensor.from(expected), stoker.tensor.from(actual), 1e-4)
  end

  it("makes the perspective between four pairs of points", function()
    local from, to =
      { { 0, 0 }, { 4000, 0 }, { 4000, 3000 }, { 0, 3000 } }, { { 5, 9 }, { 91, 2 }, { 70, 80 }, { 1, 66 } }
    assert_near(to, stoker.keypoints(from, 9, 9):perspective(geometry.perspective(from, to), 9, 9):totable())
    assert.error_matches(function()
      geometry.perspective(from, { { 0, 0 }, { 1, 1 }, { 5, 0 }, { 2, 2 } })
    end, "lie in a line")
    assert.error_matches(function()
      geometry.perspective(from, { { 0, 0 } })
    end, "to must be a list of four points")
  end)

  it("scales each axis, and shears as torchvision does", function()
    assert_near({ 0, -3, 0, 2, 0, 0 }, geometry.affine({ scale = { 2, 3 }, angle = 90 }))
    assert_near({ 1, -1, 0, 0, 1, 0 }, geometry.affine({ shear = 45 }))
    local centre = { 11.5, 8.5 }
    local matrix = geometry.affine({ from = centre, to = centre, angle = 20, scale = 1.2, shear = { 10, -15 } })
    local warped = image.load("spec/fixtures/torchvision/source.png"):warp(matrix, 23, 17)
    pixels.assert_close(stoker.npy.load("spec/fixtures/torchvision/affine.npy"), warped, 1)
    assert.error_matches(function()
      geometry.affine({ shear = { 1, 90 } })
    end, "shear%[2%] must be a number from")
  end)
end)

describe("a warp of a picture with flat areas", function()
  it("gives whole types the rounded result of floats, which skip no tile", function()
    for seed = 1, 40 do
      random.seed(seed)
      local bytes = stoker.image.new(330, 70, random.choice({ 0, 200, 255 }))
      bytes = bytes:paste(stoker.image.new(1, 1, 77), random.integer(0, 329), random.integer(0, 69))
      bytes = bytes:paste(stoker.image.new(150, 40, 31), random.integer(0, 329), random.integer(0, 69))
      local whole, white = random.chance(0.5) and bytes or bytes:uint16(), 255
      white = whole == bytes and white or 65535
      local floats = stoker.image.from(whole:tensor():to("float32"))
      local middle = { 165, 35 }
      local matrix = stoker.geometry.affine({
        from = middle,
        to = middle,
        angle = random.normal(0, 9),
        scale = random.uniform(0.7, 2),
      })
      local filter = random.choice({ "nearest", "bilinear", "bicubic", "lanczos", "opencv_lanczos" })
      local options = { filter = filter, fill = random.choice({ 0, 200 }) }
      local expected = floats:warp(matrix, 330, 70, options):tensor():add(0.5):floor():clamp(0, white)
      local warped = whole:warp(matrix, 330, 70, options)
      local part = warped:crop(100, 20, 120, 30):tensor() -- The whole then reads more of the source than this did.
      local off = expected:sub(warped:tensor():to("float32")):summary()
      local allowed = white == 255 and filter:find("lanczos") and 1 or 0 -- Those weigh bytes in fixed point.
      assert(math.max(off.max, -off.min) <= allowed and math.abs(off.mean) < 0.01, "seed " .. seed)
      assert(stoker.image.from(warped:tensor()):crop(100, 20, 120, 30):tensor():equal(part), "seed " .. seed)
    end
  end)
end)
