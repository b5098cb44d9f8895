-- The functions that read and write files, with their defaults and with every option.

local files = require("spec.support.files")
local stoker = require("stoker")

local annotations, lists, video = stoker.annotations, stoker.lists, stoker.video

local inputs = ... .. "/inputs/"
local SCENES, IMAGES = inputs .. "scenes/", inputs .. "scenes/images"

local cases = {}

---A set's documented fields, and the labels of its first sample.
local function documented(set)
  local fields = { labels = annotations.labels(set, 1, 48, 36) }
  for name in ("paths sizes rows spans classes category_ids fractional regions ids scores sources"):gmatch("%S+") do
    fields[name] = set[name]
  end
  return fields
end

cases["annotations of boxes"] = function()
  local voc = { split = "train", classes = { "horse", "dog", "cat" }, keep_difficult = true, keep_empty = true }
  local lines = annotations.lines(SCENES .. "lines.txt", { classes = 3, root = SCENES })
  return {
    documented(annotations.coco(SCENES .. "instances.json", { folder = IMAGES })),
    documented(annotations.coco(SCENES .. "instances.json", { folder = IMAGES, keep_crowds = false })),
    documented(annotations.voc(inputs .. "voc", { split = "train" })),
    documented(annotations.voc(inputs .. "voc", voc)),
    documented(annotations.yolo(IMAGES, { classes = 3, root = SCENES, require_labels = true })),
    documented(annotations.concat({ lines, lines })),
    (select(2, annotations.load(lines, 2))),
  }
end

cases["annotations of people"] = function()
  local people, selection = SCENES .. "people.json", { folder = IMAGES, exclude = { 3 } }
  local folders = { COCO = IMAGES, MUCO = IMAGES }
  return {
    annotations.region(annotations.coco_people(people, selection), 2),
    documented(annotations.coco_people(people, selection)),
    documented(annotations.coco_detections(SCENES .. "detections.json", people, selection)),
    documented(annotations.mpii(SCENES .. "mpii.json", { folder = IMAGES, require_joints = true })),
    documented(annotations.mix(SCENES .. "mix.json", { folders = folders })),
    documented(annotations.mix(SCENES .. "mix.json", { folders = folders, validation = true })),
    documented(annotations.mix_from_coco(people, { folder = IMAGES })),
  }
end

cases["folders"] = function()
  local root = inputs .. "photos"
  local options = { split = "val", extensions = { "jpg" }, index_cache = false, allow_empty = true, label_base = 0 }
  return {
    stoker.folders.scan(root),
    stoker.folders.scan(root, { extensions = { "png" }, index_cache = false }),
    { stoker.folders.scan_classes(root .. "/train") },
    { stoker.folders.scan_classes(root, options) },
    stoker.folders.splits(root),
    stoker.files.list(SCENES, "folders"),
    stoker.files.join("a", "", "b"),
  }
end

cases["lists"] = function()
  local tags, plain = inputs .. "tables/tags.csv", inputs .. "tables/plain.csv"
  local function options(more)
    more.encoding, more.root, more.separator, more.decimal = "CP1252", "r", ";", ","
    more.columns = { file = "path", weight = "number" }
    return more
  end
  return {
    { lists.lines(plain, { encoding = "bytes" })() },
    lists.paths(inputs .. "glass/val.txt", { encoding = "UTF-8", root = "r" }),
    lists.path('"a\\b"', "r"),
    { lists.table(tags, options({})) },
    {
      lists.table(
        inputs .. "videos/classInd.txt",
        { header = { "n", "name" }, separator = " ", columns = { n = "integer" } }
      ),
    },
    { lists.multi_hot(plain, { columns = { file = "string" } }) },
    {
      lists.multi_hot(
        plain,
        { header = { "file", "a", "b" }, columns = { a = "string" }, tags = "file", tag_separator = "|" }
      ),
    },
    { lists.multi_hot(tags, options({ tags = "tags", tag_separator = "|", classes = { "sea", "sky", "road" } })) },
  }
end

cases["JSON"] = function()
  local fields = { bbox = { type = "float32", shape = { 2 }, ragged = true }, area = { type = "int32", default = 7 } }
  return {
    stoker.json.records(SCENES .. "mpii.json", { image = "string", center = { type = "float64", shape = { 2 } } }),
    stoker.json.tables(SCENES .. "instances.json", { annotations = fields, none = fields }, { optional = { "none" } }),
  }
end

cases["arrays"] = function()
  local copy = files.temporary_folder() .. "/a.npy"
  stoker.npy.save(copy, stoker.npy.load(inputs .. "tables/array.npy"))
  local _, cifar_labels = stoker.cifar.load("train", { root = inputs .. "cifar10" })
  local _, mnist_labels = stoker.mnist.load("test", { root = inputs .. "mnist" })
  return {
    stoker.npy.load(copy),
    stoker.pickle.load(inputs .. "tables/list.pickle"),
    stoker.idx.load(inputs .. "mnist/t10k-labels-idx1-ubyte"),
    cifar_labels,
    mnist_labels,
  }
end

cases["lists of videos, and frame folders"] = function()
  local root, copy = inputs .. "videos", files.temporary_folder() .. "/list.txt"
  local options = { root = root, classes = root .. "/classInd.txt", pattern = "img_%05d.jpg" }
  local split = video.read_split(root .. "/trainlist02.txt", options)
  video.write_list(copy, split)
  local frames = video.folder(root .. "/cat/v", { pattern = "img_%05d.jpg", count = 9 })
  return {
    split,
    video.read_list(copy, { root = root }),
    { video.folder(root .. "/cat/v"):count(), frames:count() },
    frames:frames({ 9, 2 }),
  }
end

cases["a video file, with FFmpeg"] = function()
  local file = video.open(inputs .. "videos/cat.mkv")
  local result = { file:count(), file:frame_rate(), file:frame(5) }
  file:close()
  return result
end

cases["synthetic sets"] = function()
  local root = files.temporary_folder()
  local options = { train = 1, val = 1, size = 32, quality = 80, backgrounds = { IMAGES .. "/1.jpg" }, seed = 7 }
  stoker.synthetic.imagefolder(root .. "/photos", options)
  stoker.synthetic.matting(root .. "/glass", options)
  return { files.shell_in(root, "find . -type f | LC_ALL=C sort"), stoker.synthetic.texture(5, 4, 7):tensor():size() }
end

return cases
