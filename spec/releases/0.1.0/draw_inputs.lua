-- Drew inputs/, once, when the release was recorded. Each picture is a texture of stoker.synthetic.

local annotating = require("spec.support.annotating")
local files = require("spec.support.files")
local stoker = require("stoker")

local list, write_json = annotating.list, annotating.write_json

local inputs = ... .. "/inputs/"
local WIDTH, HEIGHT, CLASSES = 48, 36, { "cat", "dog", "horse" }

local drawn = 0
local function texture(width, height)
  drawn = drawn + 1
  return stoker.synthetic.texture(width, height, drawn)
end

local function write(name, bytes)
  return files.write(inputs .. name, bytes)
end

local function write_picture(name, width, height)
  write(name, texture(width, height):encode(name:find("png$") and "png" or "jpeg"))
end

local function draw_photos()
  for i, name in ipairs({ "cat/a.jpg", "cat/b.png", "cat/c.jpg", "dog/d.jpg", "dog/more/e.jpg", "horse/f.jpg" }) do
    write_picture("photos/train/" .. name, 20 + 5 * i, 54 - 4 * i)
  end
  write_picture("photos/val/cat/g.jpg", 40, 30)
  write_picture("photos/val/horse/h.jpg", 27, 41)
end

local function draw_records()
  local function pixels()
    return texture(32, 32):tensor():bytes()
  end
  for i = 1, 6 do
    local name = i < 6 and "data_batch_" .. i or "test_batch"
    write("cifar10/" .. name .. ".bin", string.char(7 * i % 10) .. pixels())
  end
  write("cifar100/train.bin", "\3\77" .. pixels() .. "\19\5" .. pixels())
  for name, count in pairs({ fine = 100, coarse = 20 }) do
    write("cifar100/" .. name .. "_label_names.txt", table.concat(list(count, tostring), "\n") .. "\n")
  end
  for _, prefix in ipairs({ "train", "t10k" }) do
    local images = list(3, function()
      return texture(28, 28):grayscale():tensor():bytes()
    end)
    write("mnist/" .. prefix .. "-images-idx3-ubyte", "\0\0\8\3\0\0\0\3\0\0\0\28\0\0\0\28" .. table.concat(images))
    write("mnist/" .. prefix .. "-labels-idx1-ubyte", "\0\0\8\1\0\0\0\3\9\0\4")
  end
end

local function boxes_of(i)
  return list(1 + i % 3, function(k)
    return { 2 + i + 5 * k, 1 + 2 * i + k, 20 + i + 6 * k, 19 + i + 3 * k, (i + k) % 3 }
  end)
end

local function draw_objects()
  local coco, lines = { images = {}, annotations = {} }, {}
  for i = 1, 4 do
    local name, objects, yolo = i .. ".jpg", {}, {}
    write_picture("scenes/images/" .. name, WIDTH, HEIGHT)
    write("voc/JPEGImages/" .. name, files.read(inputs .. "scenes/images/" .. name))
    coco.images[i], lines[i] = { id = i, file_name = name, width = WIDTH, height = HEIGHT }, "images/" .. name
    for k, box in ipairs(boxes_of(i)) do
      local x, y, w, h, class = box[1], box[2], box[3] - box[1], box[4] - box[2], box[5]
      objects[k] = annotating.voc_object(CLASSES[class + 1], box, k == 3 and "<difficult>1</difficult>" or nil)
      yolo[k] = ("%d %g %g %g %g\n"):format(class, (x + w / 2) / WIDTH, (y + h / 2) / HEIGHT, w / WIDTH, h / HEIGHT)
      lines[i] = lines[i] .. " " .. table.concat(box, ",")
      local crowd = k == 3 and 1 or 0
      table.insert(
        coco.annotations,
        { image_id = i, category_id = 3 + 2 * class, bbox = { x, y, w, h }, iscrowd = crowd }
      )
    end
    write("voc/Annotations/" .. i .. ".xml", "<annotation>\n" .. table.concat(objects) .. "</annotation>\n")
    write("scenes/labels/" .. i .. ".txt", table.concat(yolo))
  end
  coco.categories = list(3, function(class)
    return { id = 1 + 2 * class, name = CLASSES[class] }
  end)
  write_json(inputs .. "scenes/instances.json", coco)
  write("scenes/lines.txt", table.concat(lines, "\n") .. "\n")
  write("voc/ImageSets/Main/train.txt", "1\n2\n3\n4\n")
  write("voc/ImageSets/Main/val.txt", "2\n4\n")
end

---x, y, and a visibility from 0 to 2.
local function joint_of(person, joint)
  return 8 + (7 * joint + 5 * person) % 31, 2 + joint * 1.75 + person % 2, math.min((joint + person) % 6, 2)
end

local function draw_people()
  local coco, mpii, mix, detections = { images = {}, annotations = {} }, {}, {}, {}
  for i = 1, 4 do
    local name, joints = i .. ".jpg", {}
    for joint = 1, 17 do
      local x, y, visibility = joint_of(i, joint)
      joints[joint] = visibility > 0 and { x, y, visibility } or nil
    end
    coco.images[i] = { id = i, file_name = name, width = WIDTH, height = HEIGHT }
    coco.annotations[i] = annotating.coco_person(i, { 6 + i, 3, 30, 26 + i }, joints)
    detections[i] = { image_id = i, category_id = 1, bbox = { 4 + i, 2, 25, 30 }, score = i / 8 }
    mpii[i] = { image = name, center = { 22 + i, 16 }, scale = 0.15 + i / 100, joints = {}, joints_vis = {} }
    for joint = 1, 16 do
      local x, y, visibility = joint_of(i, joint)
      mpii[i].joints[joint], mpii[i].joints_vis[joint] = { x, y }, math.min(visibility, 1)
    end
    local people = list(1 + i % 2, function(person)
      return list(15, function(joint)
        local x, y, visibility = joint_of(i + person, joint)
        return { x, y, 200 + 40 * person + joint, visibility }
      end)
    end)
    mix[i] = annotating.mix_record(i == 2 and "COCO" or "MUCO", name, WIDTH, HEIGHT, people, i > 2 and 1 or 0)
  end
  write_json(inputs .. "scenes/people.json", coco)
  write_json(inputs .. "scenes/detections.json", detections)
  write_json(inputs .. "scenes/mpii.json", mpii)
  write_json(inputs .. "scenes/mix.json", { root = mix })
end

local function draw_videos()
  for video, count in ipairs({ 12, 7 }) do
    local scene = texture(24 + count, 18)
    for frame = 1, count do
      write(("videos/%s/v/img_%05d.jpg"):format(CLASSES[video], frame), scene:crop(frame, 0, 24, 18):encode("jpeg"))
    end
  end
  for _, split in ipairs({ "train", "val" }) do
    write("videos/ucf101_" .. split .. "_split_1_rawframes.txt", "cat/v 12 0\ndog/v 7 1\n")
  end
  write("videos/classInd.txt", "1 cat\n2 dog\n")
  write("videos/trainlist02.txt", "dog/v.avi 2\ncat/v.avi 1\n")
  write("videos/files.txt", "cat.mkv 12 0\n")
  -- Lossless RGB, so that no version of FFmpeg has a colour conversion to round otherwise.
  files.shell_in(
    inputs .. "videos",
    "ffmpeg -y -v error -i cat/v/img_%05d.jpg -c:v ffv1 -pix_fmt bgr0 -bitexact cat.mkv"
  )
end

draw_photos()
draw_records()
draw_objects()
draw_people()
draw_videos()
stoker.synthetic.matting(inputs .. "glass", { train = 6, val = 2, size = 40 })
write("tables/tags.csv", "file;weight;tags\na.jpg;0,5;sea|road\nb.jpg;2;road\n")
write("tables/plain.csv", "file,road,sea\na.jpg,1,0\nb.jpg,1,1\n")
stoker.npy.save(inputs .. "tables/array.npy", stoker.tensor.from({ { 1, 2, 3 }, { 4, 5, -6 } }, "int16"))
write("tables/list.pickle", "\128\2](K\5X\1\0\0\0ae.")
