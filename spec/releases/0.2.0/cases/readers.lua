-- The new functions and options of the readers.

local files = require("spec.support.files")
local stoker = require("stoker")

local inputs, OLD = ... .. "/inputs/", "spec/releases/0.1.0/inputs/"
local annotations, folders, lists = stoker.annotations, stoker.folders, stoker.lists

local cases = {}

cases["files"] = function()
  local url = "https://user:secret@example.invalid/a/b%20c.txt?token=1"
  return {
    split = { { stoker.files.split("a/b.txt") }, { stoker.files.split(url) } },
    resolve = { stoker.files.resolve("a", "b"), stoker.files.resolve("a", "s3://bucket/key") },
    join = stoker.files.join("https://example.invalid/a?token=1", "b#"),
    beside = stoker.files.beside(inputs .. "mattes/grey.png", "rgba.png"),
    can_list = { stoker.files.can_list(inputs), stoker.files.can_list(url) },
    redact = stoker.files.redact("see " .. url),
  }
end

cases["folders"] = function()
  local train, options = inputs .. "composition/train", { extensions = { "png" }, index_cache = false }
  return {
    list = folders.list(train, "folders"),
    of_split = { folders.of_split(OLD .. "photos", "val"), folders.of_split(inputs .. "mattes", "val") },
    pair = folders.pair(folders.scan(train .. "/fg"), train .. "/fg", train .. "/alpha", options),
  }
end

cases["video"] = function()
  local size = { stoker.video.folder(OLD .. "videos/cat/v"):frame_size() }
  local list = stoker.video.read_list(OLD .. "videos/files.txt", { allow_urls = true })
  return { size, list.paths, { stoker.video.scan(OLD .. "videos", { index_cache = false }) } }
end

cases["video, with FFmpeg"] = function()
  local video = stoker.video.open(OLD .. "videos/cat.mkv")
  local size = { video:frame_size() }
  video:close()
  return size
end

cases["json"] = function()
  local value = stoker.json.decode('{"a": [1, 2.5, "\\u00e9", true], "b": null, "c": 9007199254740993}', { name = "a" })
  value.b = value.b == stoker.json.null
  local fields = { id = "id", size = "float32", shape = { type = "segmentation", default = "" } }
  local columns, faults = stoker.json.records(inputs .. "tables/records.json", fields, { lenient = true })
  return { value, columns.id, columns.size, stoker.mask.from_packed(columns.shape[1], 6, 5), type(faults.size[1]) }
end

cases["json.encode"] = function()
  return stoker.json.encode({ b = { 1, 2.5, '"\n', false }, a = {}, c = stoker.tensor.from({ 3, 4 }), d = 2 ^ 53 })
end

cases["lists"] = function()
  local columns = { file = "path", size = "integer", note = "string" }
  local options = { columns = columns, missing = -1, quoting = false, totals = true, allow_urls = false }
  local tagged = { columns = { file = "path" }, separator = " ", row_names = true, tags = "tags", tag_separator = "|" }
  return {
    { lists.table(inputs .. "tables/gaps.csv", options) },
    { lists.multi_hot(inputs .. "tables/named_rows.txt", tagged) },
    lists.paths(inputs .. "tables/urls.txt", { root = "a", allow_urls = true }),
  }
end

cases["annotations, with masks"] = function()
  local options = { folder = inputs .. "coco/train2017", masks = true, bad_labels = "raise", allow_urls = false }
  local set = annotations.coco(inputs .. "coco/annotations/instances_train2017.json", options)
  local _, boxes, masks = annotations.load(set, 1, { exif = false })
  return { boxes, masks, annotations.masks(set, 2, 20, 15), set.crowds, set.ids, #set.segmentations }
end

cases["annotations, without the bad labels"] = function()
  local function read()
    local options = { classes = 2, long_rows = "box", require_labels = true, bad_labels = "skip" }
    return annotations.yolo(inputs .. "export/images/train", options)
  end
  local set = annotations.concat({ read })
  local people = annotations.mpii(OLD .. "scenes/mpii.json", { folder = "images", require_joints = true })
  return { set.paths, set.rows, people.ids }
end

cases["zip"] = function()
  local zip = stoker.zip
  local index = zip.open(inputs .. "samples.zip", { split = "train" })
  return {
    index = { count = index.count, keys = index.keys, paths = index.paths, shards = zip.shard_sizes(index) },
    text = { zip.read(index, 2, "txt") },
    image = { zip.image(index, 3), zip.image_size(index, 4, "png", { exif = false }) },
    members = { zip.has(index, 1, "png"), zip.has(index, 1, "cls"), zip.extensions(index, 1), zip.locate(index, 1) },
    as_folder = { stoker.files.list(inputs .. "photos.zip/val"), stoker.files.read(inputs .. "samples.zip/5.txt") },
  }
end

cases["synthetic"] = function()
  local root, synthetic = files.temporary_folder(), stoker.synthetic
  local options = { train = 1, val = 1, size = 12, seed = 3 }
  synthetic.coco(root .. "/coco", options)
  synthetic.composition(root .. "/composition", options)
  options.frames = 2
  synthetic.video_matting(root .. "/video_matting", options)
  local names = {}
  for i, path in ipairs(folders.scan(root, { index_cache = false })) do
    names[i] = path:sub(#root + 2)
  end
  local coco = stoker.json.decode(files.read(root .. "/coco/annotations/instances_val2017.json"))
  return { names, coco, stoker.alpha.load(root .. "/composition/train/alpha/00001.png") }
end

return cases
