-- A batch of each bundled dataset, for training and evaluation and in its main variants.

local folder = ...
local first_batch = dofile(folder .. "/scripts/first_batch.lua")

local inputs, cases = folder .. "/inputs/", {}

-- Matting's attenuation is pixels in a mask, and its flow is coordinates in an image.
local LEVELS = { matting = { rho = 1 / 255, flow = 0 } }

---@param variants table<string, table> options over the common ones, by a name whose first word is the split
local function add(dataset, batch_size, common, variants)
  for name, own in pairs(variants) do
    cases[dataset .. ", " .. name] = function()
      local options = {}
      for _, given in ipairs({ common, own }) do
        for key, value in pairs(given) do
          options[key] = value
        end
      end
      local result = first_batch({
        dataset = dataset,
        split = name:match("%l+"),
        options = options,
        batch_size = batch_size,
        seed = 7,
        threads = 2,
        prefetch = 1,
      })
      result.levels = LEVELS[dataset]
      if options.new_length and not options.layout then
        -- For stacked frames this release reports a fourth mean and deviation of 0, a fault that need not be kept.
        result.info.kinds.input.mean, result.info.kinds.input.std = nil, nil
        result.levels = { input = 1 / 255 / 0.224 }
      end
      return result
    end
  end
end

local IMAGENET = {
  train = {},
  val = {},
  ["train as OpenCV"] = { recipe = "opencv" },
  ["val as OpenCV, in bytes"] = {
    recipe = "opencv",
    normalize = false,
    label_base = 0,
    exif = false,
    index_cache = false,
  },
}

add("imagefolder", 6, { root = inputs .. "photos", size = 10, allow_empty = true }, IMAGENET)
add("imagefolder", 2, { root = inputs .. "photos" }, { ["train at full size"] = {} })
add("shards", 6, { root = folder .. "/stored/shards", size = 10 }, IMAGENET)
add(
  "shards",
  2,
  { root = folder .. "/stored/shards", size = 4 },
  { ["val unlabelled"] = { image = "jpg", label = false } }
)

add("cifar", 4, { root = inputs .. "cifar10" }, {
  train = {},
  test = { download = false },
  ["train on 100, plain"] = { root = inputs .. "cifar100", variant = 100, augment = false },
  ["train on 100, coarse"] = { root = inputs .. "cifar100", coarse = true, label_base = 0 },
})

-- The files are there, so the mirror and the checksums go unused.
add("mnist", 2, { root = inputs .. "mnist" }, {
  train = {},
  ["test as fashion"] = { variant = "fashion", label_base = 0, url = "unused", md5 = {} },
})

add("matting", 6, { data_dir = inputs .. "glass", scale_w = 14, scale_h = 12, crop_w = 10, crop_h = 8 }, {
  train = {},
  val = {},
  ["train with trimaps"] = { in_trimap = true, scale_w = 96, scale_h = 96, crop_w = 80, crop_h = 80 },
  ["train with rotation"] = { data_rot = true, rot_ang = 0.5, in_bg = true, noise = 0.1, train_list = "train.txt" },
  ["train as Torch7"] = { filter = "torch7", in_trimap = true },
  ["val plain, with trimaps"] = { data_aug = false, in_trimap = true, val_list = "val.txt" },
})

add("detection", 4, { root = inputs .. "voc", format = "voc", size = 32 }, {
  train = {},
  val = { keep_difficult = true },
  ["train with mixup"] = { mixup = 1, targets = "boxes", crop_all_sides = false },
  ["train with mosaic"] = { mosaic = true, targets = "yolov5", label_base = 0 },
  ["train plain, with anchors"] = { augment = false, anchors = { { { 9, 9 } }, { { 14, 12 } }, { { 30, 20 } } } },
})

add("detection", 4, { root = inputs .. "scenes", size = 12, targets = "boxes" }, {
  ["train on COCO"] = { format = "coco", annotations = "instances.json", images = "images", keep_crowds = false },
  ["val on COCO"] = { format = "coco", annotations = "instances.json", images = "images" },
  ["train on YOLO"] = { format = "yolo", annotations = "images", classes = 3 },
  ["val on lines"] = { format = "lines", annotations = "lines.txt", classes = { "cat", "dog", "horse" } },
})

add("pose", 4, { root = inputs .. "scenes", annotations = "people.json", images = "images", with_joints = true }, {
  train = {},
  val = { exclude = { 2 } },
  ["val on detections"] = { detections = "detections.json", with_joints = false },
  ["train on MPII"] = { format = "mpii", annotations = "mpii.json", upper_body_chance = 0.5 },
  ["val on MPII"] = { format = "mpii", annotations = "mpii.json" },
})

add("multipose", 2, { root = inputs .. "scenes", folders = { COCO = "images", MUCO = "images" }, with_joints = true }, {
  train = { annotations = "mix.json" },
  val = { annotations = "mix.json", with_joints = false },
  ["train with COCO"] = { coco = "mix.json", coco_keypoints = "people.json", with_mds = true, unrotated_center = true },
  ["val augmented"] = { annotations = { "mix.json" }, use_augmentation = true },
})

add("video", 2, { root = inputs .. "videos", new_height = 12, new_width = 16, size = 6, num_segments = 3 }, {
  train = {},
  val = {},
  ["train in clips"] = { layout = "clip", num_segments = 2, new_length = 2, new_step = 2, temporal_jitter = true },
  ["train by the early rule"] = {
    rule = "early",
    new_length = 2,
    scale_ratios = { 1, 0.5 },
    max_distort = 0,
    fix_crop = false,
  },
  ["train from split files"] = {
    splits = ".",
    fold = 2,
    pattern = "img_%05d.jpg",
    more_fix_crop = false,
    label_base = 0,
  },
  ["val with three crops"] = { crop = "three", size = { 12, 4 }, num_segments = 1 },
  ["val with ten crops"] = { crop = "ten", size = 4, num_segments = 2 },
  ["train from a file, with FFmpeg"] = { list = "files.txt" },
})

return cases
