-- Round windows, trimaps, and crops around the unknown.

local expect = require("spec.support.expect")
local files = require("spec.support.files")
local floats = require("spec.support.pictures").floats
local pixels = require("spec.support.pixels")
local stoker = require("stoker")

local T, image, random, tensor, trimap = stoker.transforms, stoker.image, stoker.random, stoker.tensor, stoker.trimap

-- The first column and the length of each row of cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)).
-- stylua: ignore
local ELLIPSES = {
  [1] = { { 0, 1 } },
  [2] = { { 1, 1 }, { 0, 2 } },
  [3] = { { 1, 1 }, { 0, 3 }, { 1, 1 } },
  [4] = { { 2, 1 }, { 0, 4 }, { 0, 4 }, { 0, 4 } },
  [5] = { { 2, 1 }, { 0, 5 }, { 0, 5 }, { 0, 5 }, { 2, 1 } },
  [6] = { { 3, 1 }, { 1, 5 }, { 0, 6 }, { 0, 6 }, { 0, 6 }, { 1, 5 } },
  [9] = { { 4, 1 }, { 1, 7 }, { 1, 7 }, { 0, 9 }, { 0, 9 }, { 0, 9 }, { 1, 7 }, { 1, 7 }, { 4, 1 } },
  [14] = { { 7, 1 }, { 3, 9 }, { 2, 11 }, { 1, 13 }, { 1, 13 }, { 0, 14 }, { 0, 14 },
    { 0, 14 }, { 0, 14 }, { 0, 14 }, { 1, 13 }, { 1, 13 }, { 2, 11 }, { 3, 9 } },
  [15] = { { 7, 1 }, { 3, 9 }, { 2, 11 }, { 1, 13 }, { 1, 13 }, { 0, 15 }, { 0, 15 },
    { 0, 15 }, { 0, 15 }, { 0, 15 }, { 1, 13 }, { 1, 13 }, { 2, 11 }, { 3, 9 }, { 7, 1 } },
}

---The least or greatest of the pixels at those offsets within `reach` that pass a test, by a search.
local function searched(picture, pick, reach, is_in_window)
  local planes, result = picture:tensor():totable(), picture:tensor():totable()
  for c, rows in ipairs(planes) do
    for y, row in ipairs(rows) do
      for x = 1, #row do
        for down = math.max(-reach, 1 - y), math.min(reach, #rows - y) do
          for across = math.max(-reach, 1 - x), math.min(reach, #row - x) do
            if is_in_window(across, down) then
              result[c][y][x] = pick(result[c][y][x], rows[y + down][x + across])
            end
          end
        end
      end
    end
  end
  return tensor.from(result)
end

local function labels_of(rows)
  return stoker.mask.from(tensor.from(rows, "uint8"))
end

describe("erosion and dilation", function()
  random.seed(1)
  local pictures = { pixels.random(45, 21, 2), pixels.random(5, 3, 1), pixels.random(33, 9, 1):float() }

  it("by an ellipse equal OpenCV's, at odd and even sizes", function()
    for side, rows in pairs(ELLIPSES) do
      local anchor = math.floor(side / 2)
      local function is_in_window(across, down)
        local row = rows[down + anchor + 1]
        return row and across + anchor >= row[1] and across + anchor < row[1] + row[2]
      end
      for _, picture in ipairs(pictures) do
        pixels.assert_close(searched(picture, math.min, anchor, is_in_window), picture:erode(side, "ellipse"), 0)
        pixels.assert_close(searched(picture, math.max, anchor, is_in_window), picture:dilate(side, "ellipse"), 0)
      end
    end
  end)

  it("by a disk take the pixels within half its diameter", function()
    for _, diameter in ipairs({ 0, 1.9, 2, 2.9, 5, 10, 17.3, 100 }) do
      local function is_in_window(across, down)
        return across ^ 2 + down ^ 2 <= (diameter / 2) ^ 2
      end
      for _, picture in ipairs(pictures) do
        pixels.assert_close(searched(picture, math.max, 50, is_in_window), picture:dilate(diameter, "disk"), 0)
      end
    end
  end)

  it("take the window for masks and alphas too", function()
    local dot = image.new(3, 3, 0):paste(image.new(1, 1, 255), 1, 1)
    local cross = { 0, 255, 0, 255, 255, 255, 0, 255, 0 }
    assert.same(cross, (pixels.numbers(stoker.mask.from(dot):dilate(3, "ellipse"))))
    assert.same(cross, (pixels.numbers(stoker.alpha.from(dot):invert():erode(3, "ellipse"):invert():image())))
  end)

  it("name what is wrong", function()
    local picture = pictures[1]
    expect.error("erode: the window must be one of", picture.erode, picture, 3, "circle")
    expect.error("erode: argument 3, 2, is one too many", picture.erode, picture, 3, "ellipse", 2)
    expect.error("dilate: the side of an ellipse", picture.dilate, picture, 2.5, "ellipse")
    expect.error("dilate: the diameter of a disk", picture.dilate, picture, 1e6, "disk")
  end)
end)

describe("a trimap", function()
  local edge = stoker.alpha.from(tensor.from({ { 0, 0, 0, 0, 0, 9, 255, 255, 255, 255, 255 } }, "uint8"))

  it("has bands as wide as the windows or the distances", function()
    assert.same({ 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2 }, (pixels.numbers(trimap.from_alpha(edge, 3, 5, "ellipse"))))
    assert.same({ 0, 0, 0, 0, 1, 1, 1, 1, 1, 2, 2 }, (pixels.numbers(trimap.from_distance(edge, 3.5, 1))))
    assert.same({ 0, 0, 0, 0, 0, 1, 2, 2, 2, 2, 2 }, (pixels.numbers(trimap.from_distance(edge, 0))))
    expect.error("from_distance: the outer distance", trimap.from_distance, edge, 1, -1)
  end)

  it("has a one-hot form", function()
    assert.same({ 1, 0, 0, 0, 0, 1, 0, 1, 0 }, (pixels.numbers(trimap.one_hot(labels_of({ { 0, 2, 1 } })))))
  end)

  it("loads alike however its file was saved", function()
    local folder = files.temporary_folder()
    local labels = labels_of({ { 0, 1, 2 }, { 2, 1, 0 } }):resize(48, 32)
    local grey = labels:image():linear(127.5)
    local versions = {
      ["grey.png"] = grey,
      ["127.png"] = labels:image():linear(127),
      ["deep.png"] = grey:uint16(),
      ["rgb.png"] = grey:grayscale(3),
      ["rgba.png"] = image.concat({ grey:grayscale(3), image.new(48, 32, 255) }),
      ["lossy.jpg"] = grey:grayscale(3),
      ["labels.png"] = labels,
      ["deep_labels.png"] = labels:remap({ [9] = 256 }),
      ["deep_bytes.png"] = labels:remap({ 128, 255, [9] = 256 }),
    }
    for name, picture in pairs(versions) do
      picture:save(folder .. "/" .. name)
      pixels.assert_close(labels, trimap.load(folder .. "/" .. name), 0, name)
    end
    assert.equal(0, trimap.load(folder .. "/grey.png"):pad(1, 0, 0, 0):tensor()[32][1])

    image.new(4, 4, { 255, 0, 0 }):save(folder .. "/red.png")
    assert.matches("in colour", expect.bad_data(trimap.load, folder .. "/red.png").cause)
    for _, paint in ipairs({ 0, 128, 255 }) do
      image.concat({ image.new(48, 32, { paint, paint, paint }), grey }):save(folder .. "/painted.png")
      assert.matches("in its alpha", expect.bad_data(trimap.load, folder .. "/painted.png").cause)
    end
    labels:remap({ [0] = 2, 3, 1 }):save(folder .. "/pets.png")
    assert.matches("run from 1 to 3", expect.bad_data(trimap.load, folder .. "/pets.png").cause)
  end)

  it("loads from floats on any of the usual scales", function()
    local path = files.temporary_folder() .. "/trimap.pfm"
    for _, levels in ipairs({ { 0, 0.5, 1 }, { 0, 1, 2 }, { 0, 128, 255 }, { 0, 32768, 65535 } }) do
      files.write(path, "Pf\n3 1\n-1\n" .. floats(levels))
      assert.same({ 0, 1, 2 }, (pixels.numbers(trimap.load(path))))
    end
    files.write(path, "Pf\n3 1\n-1\n" .. floats({ -1, 0, 1 }))
    assert.matches("run from %-1 to 1", expect.bad_data(trimap.load, path).cause)
  end)

  it("loads from a published file, and agrees with its matte", function()
    local folder = files.shared("data/files/matting")
    local labels, matte = trimap.load(folder .. "/trimap.png"), stoker.alpha.load(folder .. "/matlab_alpha.png")
    assert.same({ 0, 1, 2 }, select(2, labels:histogram()))
    assert.near(0, matte:image():mean(labels:eq(0))[1], 3)
    assert.near(255, matte:image():mean(labels:eq(2))[1], 3)
  end)
end)

describe("CropAround", function()
  local WIDTH, HEIGHT = 20, 12

  ---How often each corner comes, given the unknown pixels.
  local function corners(crop, unknown)
    local labels, counts = tensor.zeros("uint8", HEIGHT, WIDTH), {}
    for _, place in ipairs(unknown) do
      labels[place[2] + 1][place[1] + 1] = 1
    end
    local others = stoker.mask.from(tensor.zeros("uint8", HEIGHT, WIDTH):fill(1))
    local sample =
      { a = others, trimap = stoker.mask.from(labels), origin = stoker.keypoints({ { 0, 0 } }, WIDTH, HEIGHT) }
    random.seed(1)
    for _ = 1, 900 do
      local origin = crop(sample).origin:totable()[1]
      local corner = ("%d,%d"):format(-origin[1], -origin[2])
      counts[corner] = (counts[corner] or 0) + 1
    end
    return counts
  end

  local function count_of(counts)
    return #require("stoker.internal.base.tables").sorted_keys(counts)
  end

  it("centres on each unknown pixel that leaves it room, equally often", function()
    local counts = corners(T.CropAround({ 4, 7 }), { { 3, 2 }, { 16, 10 }, { 9, 5 }, { 2, 5 }, { 17, 5 }, { 9, 11 } })
    assert.equal(3, count_of(counts))
    for _, corner in ipairs({ "0,0", "13,8", "6,3" }) do
      assert.near(300, counts[corner], 55)
    end
  end)

  it("shifts inside if no pixel leaves room, and goes anywhere if none is unknown", function()
    assert.same({ ["10,2"] = 900 }, corners(T.CropAround(10), { { 19, 7 } }))
    assert.equal(33, count_of(corners(T.CropAround(10), {})))
  end)

  it("can ask for more pixels, and fall back on any place", function()
    local crop = T.CropAround(10, { min_pixels = 2, fallback = "anywhere" })
    assert.equal(33, count_of(corners(crop, { { 6, 6 }, { 19, 7 } })))
    assert.equal(2, count_of(corners(crop, { { 6, 6 }, { 7, 6 } })))
    assert.equal(33, count_of(corners(T.CropAround(10, "a"), { { 6, 6 } })))
  end)

  it("names what is wrong", function()
    local labels = labels_of({ { 1, 1 }, { 1, 1 } })
    expect.error('"trimap" is a clip of them', T.CropAround(1), { trimap = stoker.clip({ labels }) })
    expect.error("CropAround needs a mask", T.CropAround(1), { input = labels:image() })
    expect.error('"a" and "b" are both masks', T.CropAround(1), { a = labels, b = labels })
    expect.error("does not fit", T.CropAround(3), labels)
  end)
end)
