-- The random recipes against slow models of their published descriptions, which share only the random stream.

local annotating = require("spec.support.annotating")
local files = require("spec.support.files")
local stoker = require("stoker")

local list, near, random = annotating.list, annotating.near, stoker.random
local U, floor, max, min = random.uniform, math.floor, math.max, math.min

---A colourful picture, smooth enough that rounding a position hardly changes a value.
local function painting(width, height, phase)
  return stoker.tensor.from(
    list(3, function(c)
      return list(height, function(y)
        return list(width, function(x)
          return floor(128 + 60 * math.sin(x / (5 + c) + phase) + 60 * math.cos(y / (9 - c) + phase))
        end)
      end)
    end),
    "uint8"
  )
end

---Interpolates `pixel(x, y)`, whose centres are at whole numbers.
local function bilinear(pixel, x, y)
  local left, top, a, b = floor(x), floor(y), x % 1, y % 1
  return (1 - b) * ((1 - a) * pixel(left, top) + a * pixel(left + 1, top))
    + b * ((1 - a) * pixel(left, top + 1) + a * pixel(left + 1, top + 1))
end

describe("MSPN's training recipe", function()
  local WIDTH, HEIGHT = 120, 100
  local MEAN, STD = { 0.406, 0.456, 0.485 }, { 0.225, 0.224, 0.229 }

  -- Joints count from 0 here.
  local MPII = {
    width = 256,
    height = 256,
    pairs = { { 0, 5 }, { 1, 4 }, { 2, 3 }, { 10, 15 }, { 11, 14 }, { 12, 13 } },
    upper = { 7, 15 },
    growth = function()
      return 1.25, 1.25
    end,
    half = { more_than = 8, chance = 0.5, across = 1.6, down = 1.6 },
    zoom = 1,
    angle = 60,
  }
  local COCO = {
    width = 192,
    height = 256,
    pairs = list(8, function(i)
      return { 2 * i - 1, 2 * i }
    end),
    upper = { 0, 12 },
    growth = function()
      return 1.05 * U(1, 1.6), 1.05 * U(1, 1.8)
    end,
    half = { more_than = 3, chance = 0.3, across = 1.6, down = 1.8 },
    zoom = 0.8,
    angle = 45,
  }

  ---The centre and size of some half of the body, or nil.
  local function half_body(recipe, joints)
    local upper, lower = {}, {}
    for j, joint in ipairs(joints) do
      if joint[3] > 0 then
        table.insert(j - 1 >= recipe.upper[1] and j - 1 <= recipe.upper[2] and upper or lower, joint)
      end
    end
    if #upper + #lower <= recipe.half.more_than or U() >= recipe.half.chance then
      return nil
    end
    local part = U() < 0.6915 and #upper > 3 and upper or #lower > 3 and lower or upper
    local x1, y1, x2, y2 = math.huge, math.huge, -math.huge, -math.huge
    for _, joint in ipairs(part) do
      x1, y1, x2, y2 = min(x1, joint[1]), min(y1, joint[2]), max(x2, joint[1]), max(y2, joint[2])
    end
    return #part >= 3 and { (x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1 } or nil
  end

  ---The moved joints, and where an output pixel comes from.
  local function model(recipe, person)
    local W, H, cx, cy = recipe.width, recipe.height, person.x, person.y
    local across, down = recipe.growth()
    local span = max(person.width * across, person.height * down * W / H)
    local half = half_body(recipe, person.joints)
    if half then
      cx, cy = half[1], half[2]
      span = max(half[3] * U(1, recipe.half.across), half[4] * U(1, recipe.half.down) * W / H)
    end
    local k = W / (span * recipe.zoom * U(0.75, 1.25))
    local theta = U() < 0.5 and math.rad(U(-recipe.angle, recipe.angle)) or 0
    local cos, sin, mirrored = math.cos(theta), math.sin(theta), U() < 0.5
    local function flip(x)
      return mirrored and WIDTH - 1 - x or x
    end
    local moved = list(#person.joints, function(j)
      local joint = person.joints[j]
      local dx, dy = flip(joint[1]) - flip(cx), joint[2] - cy
      local x, y = W / 2 + k * (dx * cos + dy * sin), H / 2 + k * (dy * cos - dx * sin)
      return { x + 0.5, y + 0.5, x >= 0 and x <= W - 1 and y >= 0 and y <= H - 1 and joint[3] or 0 }
    end)
    for _, pair in ipairs(mirrored and recipe.pairs or {}) do
      moved[pair[1] + 1], moved[pair[2] + 1] = moved[pair[2] + 1], moved[pair[1] + 1]
    end
    return moved,
      function(x, y)
        local u, v = (x - W / 2) / k, (y - H / 2) / k
        return flip(flip(cx) + u * cos - v * sin), cy + u * sin + v * cos
      end
  end

  local root, picture

  setup(function()
    root, picture = files.temporary_folder(), painting(WIDTH, HEIGHT, 0)
    stoker.image.from(picture):save(root .. "/a.png")
    picture = picture:totable()
  end)

  local function compare(format, recipe, people)
    local options = { root = root, format = format, annotations = "people.json", images = ".", with_joints = true }
    local loader = stoker.loader({ dataset = "pose", options = options, threads = 0 })
    for seed = 1, 60 do
      local i = seed % #people + 1
      random.seed(seed)
      local sample = loader:dataset():get(i)
      random.seed(seed)
      local joints, source_of = model(recipe, people[i])
      near(joints, sample.joints, 1e-3)
      local pixels = sample.images:tensor()
      for _ = 1, 30 do
        local x, y, c = random.integer(1, recipe.width), random.integer(1, recipe.height), random.integer(1, 3)
        local value = bilinear(function(column, row)
          return (picture[4 - c][row + 1] or {})[column + 1] or 0
        end, source_of(x - 1, y - 1))
        near(value, (pixels[c][y][x] * STD[c] + MEAN[c]) * 255, 1)
      end
    end
    loader:close()
  end

  ---People with ever fewer joints labelled, so that every branch of the half-body is taken.
  local function scatter(joints_each, visibility)
    random.seed(0)
    return list(6, function(person)
      return list(joints_each, function()
        return { random.integer(5, 115), random.integer(5, 95), U() < 1.15 - 0.15 * person and visibility() or 0 }
      end)
    end)
  end

  it("is followed for MPII", function()
    local records, people = {}, scatter(16, function()
      return 2
    end)
    for i, joints in ipairs(people) do
      records[i] = { image = "a.png", center = { 60, 40 }, scale = 0.4, joints = {}, joints_vis = {} }
      for j, joint in ipairs(joints) do
        records[i].joints[j], records[i].joints_vis[j] = { joint[1] + 1, joint[2] + 1 }, joint[3] / 2
      end
      people[i] = { x = 60 - 1, y = 40 + 15 * 0.4 - 1, width = 80, height = 80, joints = joints }
    end
    annotating.write_json(root .. "/people.json", records)
    compare("mpii", MPII, people)
  end)

  it("is followed for COCO", function()
    local records, people = {}, scatter(17, function()
      return random.integer(1, 2)
    end)
    for i, joints in ipairs(people) do
      records[i] = annotating.coco_person(1, { 30, 10, 50, 70 }, joints)
      people[i] = { x = 55, y = 45, width = 50, height = 70, joints = joints }
    end
    annotating.write_json(
      root .. "/people.json",
      { images = { { id = 1, file_name = "a.png" } }, annotations = records }
    )
    compare("coco", COCO, people)
  end)
end)

describe("YOLOv5's mosaic", function()
  local S = 64
  local SIZES = { { 90, 50 }, { 37, 71 }, { 30, 30 }, { 101, 97 } }

  local function clamp(value, high)
    return min(max(value, 0), high)
  end

  ---The boxes that are kept, and a function for the first channel of an output pixel.
  local function model(pictures, boxes)
    local meet, places, kept = { floor(U(S / 2, 3 * S / 2)), floor(U(S / 2, 3 * S / 2)) }, {}, {}
    local z, shift = U(0.5, 1.5), { U(0.4, 0.6) * S, U(0.4, 0.6) * S }
    for i, size in ipairs(SIZES) do
      local w, h = math.ceil(S * size[1] / max(unpack(size))), math.ceil(S * size[2] / max(unpack(size)))
      places[i] = { meet[1] - (i % 2 == 1 and w or 0), meet[2] - (i <= 2 and h or 0), w, h }
      for _, box in ipairs(boxes[i]) do
        local laid, final = {}, { [5] = box[5] }
        for corner = 1, 4 do
          local axis = 2 - corner % 2
          laid[corner] = clamp(places[i][axis] + box[corner] * places[i][axis + 2] / size[axis], 2 * S)
          final[corner] = clamp(z * (laid[corner] - S) + shift[axis], S)
        end
        local across, down = final[3] - final[1], final[4] - final[2]
        local area = z * z * (laid[3] - laid[1]) * (laid[4] - laid[2])
        if across > 2 and down > 2 and max(across / down, down / across) < 100 and across * down > 0.1 * area then
          kept[#kept + 1] = final
        end
      end
    end
    local function canvas(x, y)
      for i, place in ipairs(x == clamp(x, 2 * S - 1) and y == clamp(y, 2 * S - 1) and places or {}) do
        local u, v, W, H = x - place[1], y - place[2], unpack(SIZES[i])
        if u >= 0 and v >= 0 and u < place[3] and v < place[4] then
          return bilinear(function(column, row)
            return pictures[i][clamp(row, H - 1) + 1][clamp(column, W - 1) + 1]
          end, (u + 0.5) * W / place[3] - 0.5, (v + 0.5) * H / place[4] - 0.5)
        end
      end
      return 114
    end
    return kept,
      function(x, y)
        return bilinear(canvas, (x + 0.5 - shift[1]) / z + S - 0.5, (y + 0.5 - shift[2]) / z + S - 0.5)
      end
  end

  it("has the model's boxes and pixels", function()
    local tiles, pictures, boxes = {}, {}, {}
    for i, size in ipairs(SIZES) do
      local W, H = unpack(size)
      local picture = painting(W, H, i)
      boxes[i] = { { 0, 0, W, H, i }, { 3, 4, W / 2, H / 3, i }, { W - 3, 1, W, H - 1, i } }
      tiles[i], pictures[i] =
        { image = stoker.image.from(picture), boxes = stoker.boxes(boxes[i], W, H) }, picture[1]:totable()
    end
    for seed = 1, 40 do
      random.seed(seed)
      local image, moved = stoker.geometry.mosaic(tiles, S)
      random.seed(seed)
      local kept, pixel = model(pictures, boxes)
      near(kept, moved)
      local red = image:tensor()[1]
      for _ = 1, 100 do
        local x, y = random.integer(1, S), random.integer(1, S)
        near(pixel(x - 1, y - 1), red[y][x], 1.5)
      end
    end
  end)
end)
