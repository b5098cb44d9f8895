-- Writing annotation files, and comparing nested numbers.

local assert = require("luassert")
local files = require("spec.support.files")

local annotating = {}

---JSON text. An empty table is a list.
function annotating.json(value)
  if type(value) ~= "table" then
    return type(value) == "string" and ("%q"):format(value) or tostring(value)
  end
  local items, is_list = {}, #value > 0 or next(value) == nil
  for key, item in (is_list and ipairs or pairs)(value) do
    items[#items + 1] = (is_list and "" or ("%q:"):format(key)) .. annotating.json(item)
  end
  return (is_list and "[%s]" or "{%s}"):format(table.concat(items, ","))
end

function annotating.write_json(path, value)
  return files.write(path, annotating.json(value))
end

---A list of `count` items made by `make`.
function annotating.list(count, make)
  local list = {}
  for i = 1, count do
    list[i] = make(i)
  end
  return list
end

---A COCO person. `joints` maps a joint, from 1, to { x, y, v }.
function annotating.coco_person(image_id, bbox, joints, more)
  local person = { image_id = image_id, category_id = 1, bbox = bbox, iscrowd = 0, keypoints = {}, num_keypoints = 0 }
  for joint = 1, 17 do
    table.move(joints[joint] or { 0, 0, 0 }, 1, 3, 3 * joint - 2, person.keypoints)
    person.num_keypoints = person.num_keypoints + (joints[joint] and 1 or 0)
  end
  for key, value in pairs(more or {}) do
    person[key] = value
  end
  return person
end

---A MIX record. Each person maps a joint, from 1, to { x, y, Z, v }.
function annotating.mix_record(dataset, name, width, height, people, validation)
  local bodies = annotating.list(#people, function(person)
    return annotating.list(15, function(joint)
      local x, y, z, v = unpack(people[person][joint] or { 0, 0, 0, 0 })
      return { x, y, z, v, 1, 2, z, 1500, 1400, 3, 4 }
    end)
  end)
  return {
    dataset = dataset,
    img_paths = name,
    img_width = width,
    img_height = height,
    isValidation = validation or 0,
    bodys = bodies,
  }
end

---A VOC object.
function annotating.voc_object(name, box, more)
  local corners = ("<xmin>%s</xmin><ymin>%s</ymin><xmax>%s</xmax><ymax>%s</ymax>"):format(unpack(box))
  return ("<object>%s<name>%s</name><bndbox>%s</bndbox></object>\n"):format(more or "", name, corners)
end

---Saves a black picture with a red 7x7 spot centred on each of some pixels.
function annotating.write_spots(path, width, height, spots)
  local image = require("stoker.image")
  local picture = image.new(width, height, { 0, 0, 0 })
  for _, spot in pairs(spots) do
    picture = picture:paste(image.new(7, 7, { 255, 0, 0 }), spot[1] - 3, spot[2] - 3)
  end
  files.write(path, picture:encode("png"))
end

---A black JPEG file's bytes, with an EXIF orientation if one is given.
function annotating.jpeg(width, height, orientation)
  local jpeg = require("stoker.image").new(width, height, { 0, 0, 0 }):encode("jpeg")
  if not orientation then
    return jpeg
  end
  local exif = "Exif\0\0MM\0*\0\0\0\8\0\1\1\18\0\3\0\0\0\1\0" .. string.char(orientation) .. "\0\0\0\0\0\0"
  return jpeg:sub(1, 2) .. "\255\225\0" .. string.char(#exif + 2) .. exif .. jpeg:sub(3)
end

---A new folder with these files. A table is written as JSON, and `true` as a JPEG of 64x48.
function annotating.folder(contents)
  local root = files.temporary_folder()
  for name, content in pairs(contents) do
    content = content == true and annotating.jpeg(64, 48) or content
    files.write(root .. "/" .. name, type(content) == "table" and annotating.json(content) or content)
  end
  return root
end

---What the detection dataset makes of a folder: each sample's boxes and its path from the root, the classes, and the
---loader's statistics.
function annotating.detect(root, options, split)
  local stoker = require("stoker")
  options = options or {}
  options.root = options.root or root
  local loader = stoker.loader({ dataset = "detection", options = options, split = split, threads = 1 })
  local dataset = loader:dataset()
  local found = { boxes = {}, paths = {}, classes = dataset.classes, stats = loader:stats() }
  loader:close()
  for i = 1, dataset:size() do
    found.boxes[i] = select(2, stoker.annotations.load(dataset.objects, i, dataset.decoding)):totable()
    found.paths[i] = dataset.objects.paths[i]:sub(#root + 2)
  end
  return found
end

---A loader's first batch, its info, and the dataset. It is in order unless the settings say otherwise.
function annotating.first_batch(settings)
  settings.shuffle, settings.threads = settings.shuffle or false, settings.threads or 1
  local loader = require("stoker.loader")(settings)
  local dataset, _, batch, info = loader:dataset(), loader:run()()
  loader:close()
  return batch, info, dataset
end

---Each tensor's type and size, as text.
function annotating.shapes(batch)
  local shapes = {}
  for key, value in pairs(batch) do
    shapes[key] = type(value) == "cdata" and value:dtype() .. " " .. tostring(value:size()) or type(value)
  end
  return shapes
end

---Asserts that numbers, nested lists of them or tensors agree.
function annotating.near(expected, actual, tolerance, where)
  where = where or "value"
  if type(actual) == "cdata" or type(actual) == "table" and actual.totable then
    actual = actual:totable()
  end
  if type(expected) == "table" then
    assert.equal(#expected, #actual, "the length of " .. where)
    for i = 1, #expected do
      annotating.near(expected[i], actual[i], tolerance, where .. "[" .. i .. "]")
    end
  elseif math.abs(expected - actual) > (tolerance or 1e-4) or actual ~= actual then
    error(("%s is %.9g, not %.9g"):format(where, actual, expected), 2)
  end
end

return annotating
