-- Writes a small set for each bundled dataset, in the folders that the gallery's commands name.

local drawing = require("gallery.drawing")
local json = require("stoker.internal.base.json")
local stoker = require("stoker")

local files, synthetic = stoker.files, stoker.synthetic

local SCALE, FRAMES, COPIES = 4, 12, 4
local WIDTH, HEIGHT = drawing.WIDTH * SCALE, drawing.HEIGHT * SCALE
local PEOPLE = { drawing.person(72, 100, 48, 1), drawing.person(108, 114, 66, -1) }

---@param picture stoker.Image
---@param ... string the parts of its path
local function save(picture, ...)
  local path = files.join(...)
  files.make_folder(path:match("^(.*)/"))
  picture:save(path)
end

local PORTRAITS = {
  { class = "house", left = 4, top = 28, side = 62 },
  { class = "person", left = 54, top = 47, side = 68 },
  { class = "sun", left = 90, top = 0, side = 34 },
  { class = "tree", left = 100, top = 30, side = 60 },
}

---@param square { left: integer, top: integer, side: integer }
---@return stoker.Image
local function portrait(square)
  local picture = drawing.scene({ drawing.person(88, 112, 62, 0) }, SCALE)
  return picture:crop(square.left * SCALE, square.top * SCALE, square.side * SCALE, square.side * SCALE)
end

local write = {}

function write.photos(root)
  for _, square in ipairs(PORTRAITS) do
    save(portrait(square), root, "train", square.class, "1.jpg")
  end
end

function write.cifar(root)
  local records, names = {}, {}
  for class, square in ipairs(PORTRAITS) do
    records[class] = string.char(class - 1) .. portrait(square):resize(32, 32):tensor():bytes()
    names[class] = square.class
  end
  for number = 1, 5 do
    files.write(("%s/data_batch_%d.bin"):format(root, number), table.concat(records))
  end
  for class = #names + 1, 10 do
    names[class] = "unused " .. class
  end
  files.write(root .. "/batches.meta.txt", table.concat(names, "\n"))
end

function write.mnist(root)
  local pens = { -- The way that a pen takes for the digits from 0 to 3.
    { { 14, 5 }, { 9, 9 }, { 8, 18 }, { 13, 23 }, { 19, 18 }, { 19, 9 }, { 14, 5 } },
    { { 11, 9 }, { 16, 5 }, { 14, 23 } },
    { { 8, 9 }, { 14, 5 }, { 19, 9 }, { 8, 22 }, { 21, 22 } },
    { { 9, 6 }, { 18, 7 }, { 13, 13 }, { 19, 17 }, { 16, 22 }, { 8, 22 } },
  }
  local pixels, labels = {}, {}
  for i, points in ipairs(pens) do
    local strokes = {}
    for k = 2, #points do
      strokes[k - 1] = drawing.stroke(points[k - 1], points[k], 2.5)
    end
    pixels[i] = stoker.mask.from_polygons(strokes, 28, 28):image():linear(255):blur(3, 0.6):tensor():bytes()
    labels[i] = string.char(i - 1)
  end
  local count, side = string.char(0, 0, 0, #pens), string.char(0, 0, 0, 28)
  files.write(root .. "/train-images-idx3-ubyte", "\0\0\8\3" .. count .. side .. side .. table.concat(pixels))
  files.write(root .. "/train-labels-idx1-ubyte", "\0\0\8\1" .. count .. table.concat(labels))
end

---One picture of two people, several times over, with COCO's instances and keypoints and with a MIX file.
function write.people(root)
  local picture, objects, outlines = drawing.scene(PEOPLE, SCALE)
  save(picture, root, "people.jpg")
  local images, categories, instances, people, bodies = {}, {}, {}, {}, {}
  for id, name in ipairs(drawing.CLASSES) do
    categories[id] = { id = id, name = name }
  end
  for id = 1, COPIES do
    images[id] = { id = id, file_name = "people.jpg", width = WIDTH, height = HEIGHT }
    for i, polygons in ipairs(outlines) do
      local class, bbox = math.min(i, #categories), { objects:get(i):bounding_box() }
      table.insert(instances, { image_id = id, category_id = class, iscrowd = 0, bbox = bbox, segmentation = polygons })
    end
  end
  for i, joints in ipairs(PEOPLE) do
    local keypoints = {}
    for k, name in ipairs(stoker.skeletons.coco.names) do
      keypoints[3 * k - 2], keypoints[3 * k - 1], keypoints[3 * k] = joints[name][1] * SCALE, joints[name][2] * SCALE, 2
    end
    people[i] = { image_id = 1, category_id = 1, iscrowd = 0, bbox = instances[2 + i].bbox, keypoints = keypoints }
    bodies[i] = {}
    for k, name in ipairs(stoker.skeletons.mix.names) do
      bodies[i][k] = { joints[name][1] * SCALE, joints[name][2] * SCALE, 600 - 150 * i, 2, 0, 0, 0, 600, 600, 0, 0 }
    end
  end
  local record = {
    dataset = "MUCO",
    img_paths = "people.jpg",
    img_width = WIDTH,
    img_height = HEIGHT,
    isValidation = 0,
    bodys = bodies,
  }
  files.write(
    root .. "/objects.json",
    json.encode({ images = images, categories = categories, annotations = instances })
  )
  files.write(root .. "/keypoints.json", json.encode({ images = images, annotations = people }))
  files.write(root .. "/mix.json", json.encode({ root = { record, record } }))
end

function write.videos(root)
  for frame = 1, FRAMES do
    save(drawing.walk((frame - 1) / (FRAMES - 1), 2), root, "walk", ("img_%05d.jpg"):format(frame))
  end
  files.write(root .. "/list.txt", ("walk %d 0\n"):format(FRAMES):rep(2))
end

function write.glass(root)
  synthetic.matting(root, { train = 3, val = 0 })
end

function write.furry(root)
  synthetic.composition(root, { train = 3, val = 0, size = 800 })
end

function write.clips(root)
  synthetic.video_matting(root, { train = 1, val = 0, frames = FRAMES })
end

---@param folder string
return function(folder)
  for name, write_set in pairs(write) do
    files.make_folder(files.join(folder, name))
    write_set(files.join(folder, name))
  end
end
