-- Reads the input with the annotation reader that its first byte chooses, and places every sample's labels.

local fuzzing = require("spec.support.fuzzing")
local stoker = require("stoker")

local annotations = stoker.annotations

local GROUND_TRUTH = fuzzing.file("truth.json", '{"images": [{"id": 1}, {"id": 2, "file_name": "b.jpg"}]}')
local YOLO_LIST = fuzzing.file("list.txt", "images/a.jpg")
fuzzing.file("ImageSets/Main/train.txt", "a")

-- For each: where the input goes, the reader, and its arguments if the first is not that file.
local READERS = {
  { "input", annotations.lines, after = { { classes = 3 } } },
  { "labels/a.txt", annotations.yolo, YOLO_LIST, after = { { classes = 3, root = fuzzing.folder } } },
  { "Annotations/a.xml", annotations.voc, fuzzing.folder, after = { { split = "train" } } },
  { "input", annotations.coco },
  { "input", annotations.coco_people },
  { "input", annotations.coco_detections, after = { GROUND_TRUTH } },
  { "input", annotations.mpii },
  { "input", annotations.mix, after = { { folders = { COCO = "coco" } } } },
  { "input", annotations.mix_from_coco },
  { "data.yaml", annotations.yolo },
  { "labels/a.txt", annotations.yolo, YOLO_LIST, after = { { classes = 3, kpt_shape = { 2, 3 } } } },
  { "input", annotations.coco, after = { { bad_labels = "skip", keep_crowds = false } } },
  { "input", annotations.coco_people, after = { { bad_labels = "skip" } } },
  { "input", annotations.mix, after = { { bad_labels = "skip", folders = { COCO = "coco" } } } },
  { "input", annotations.coco, after = { { bad_labels = "skip", masks = true } } },
}

local function check_labels(set, i)
  local labels = annotations.labels(set, i, 640, 480)
  local summary = labels:tensor():summary()
  assert(summary.nans == 0 and math.abs(summary.sum) < math.huge)
  for _, box in ipairs(set.classes and labels:totable() or {}) do
    assert(box[1] <= box[3] and box[2] <= box[4] and set.classes[box[5]])
  end
  local masks = set.segmentations and fuzzing.read(annotations.masks, set, i, 5, 4)
  assert(not masks or #masks:tensor() == labels:count())
end

return function(bytes)
  local reader = fuzzing.chooser(bytes)(READERS)
  local path = fuzzing.file(reader[1], bytes:sub(2))
  local set = fuzzing.read(reader[2], reader[3] or path, unpack(reader.after or {}))
  for i = 1, set and #set.paths or 0 do
    check_labels(set, i)
  end
end
