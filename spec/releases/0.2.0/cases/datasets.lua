-- A batch of each new dataset, and of the old ones with their new options.

local folder = ...
local first_batch = dofile("spec/releases/0.1.0/scripts/first_batch.lua")

local inputs, OLD, cases = folder .. "/inputs/", "spec/releases/0.1.0/inputs/", {}

local LEVELS = {
  -- Its trimap is labels in an alpha.
  composition = { trimap = 0 },
  matting = { rho = 1 / 255, flow = 0 },
  detection = { images = 1 / 255 },
}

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
      local settings = { dataset = dataset, split = name:match("%l+"), options = options, batch_size = batch_size }
      settings.seed, settings.threads, settings.prefetch = 7, 2, 1
      local result = first_batch(settings)
      result.levels = LEVELS[dataset]
      return result
    end
  end
end

local train, val = inputs .. "composition/train/", inputs .. "composition/val/"

add("composition", 3, { fg = train .. "fg", alpha = train .. "alpha", bg = train .. "bg", size = 8 }, {
  train = {},
  ["train as GCA"] = { recipe = "gca", normalize = true, trimap_as = "one_hot", alpha_channel = false, exif = false },
})

add("composition", 2, { fg = inputs .. "cutouts", bg = train .. "bg", size = 8 }, { ["train on cut-outs"] = {} })

add("composition", 1, { merged = val .. "merged", trimap = val .. "trimap" }, {
  val = { alpha = val .. "alpha" },
  ["test with labels"] = { trimap_as = "labels", index_cache = false },
})

local clips = inputs .. "video_matting/"

add("video_matting", 2, { root = clips .. "mattes", bg_images = clips .. "bg_images", size = 8, length = 2 }, {
  train = { bg_videos = clips .. "bg_videos" },
  val = { index_cache = false, exif = false },
  ["val augmented, without the composite"] = { augment = true, composite = false },
})

local IMAGENET = {
  ["train as Torch7"] = { recipe = "torch7" },
  ["val as Torch7"] = { recipe = "torch7", normalize = false },
  ["train with a policy"] = { interpolation = "nearest", augment = "ta_wide" },
  ["train with timm's policy"] = { interpolation = "nearest", augment = "rand-m9-n1-mstd0.5-inc1" },
  ["train with steps"] = { interpolation = "bicubic", augment = { { name = "RandomErasing", p = 0.9 } } },
}

add("imagefolder", 6, { root = OLD .. "photos", size = 5, allow_empty = true }, IMAGENET)
add("imagefolder", 2, { root = inputs .. "photos.zip", size = 5 }, { ["val in a zip"] = {} })
add("shards", 4, { root = folder .. "/stored/shards/train-000001.tar", size = 4 }, IMAGENET)
add("shards", 4, { root = folder .. "/stored/shards", size = 4, progress = false }, {
  ["train without the manifest"] = { manifest = false },
  ["train with the manifest named"] = { manifest = folder .. "/stored/shards/stoker.manifest" },
})

add("detection", 2, { root = inputs .. "coco", format = "coco" }, {
  ["train for Mask R-CNN"] = { targets = "mask_rcnn", keep_crowds = false },
  ["val for Faster R-CNN"] = { targets = "faster_rcnn", allow_urls = true },
})

add("detection", 2, { root = inputs .. "export", size = 8, targets = "boxes", augment = false, bad_labels = "skip" }, {
  ["train on polygons"] = { format = "yolo", classes = 2, long_rows = "polygon" },
  ["train on poses, as stored"] = { format = "yolo", classes = 2, kpt_shape = { 2, 2 }, exif = false },
  ["train on a description, with libyaml"] = { annotations = "set.yaml" },
})

local LENIENT = { root = OLD .. "scenes", exif = false, bad_labels = "skip", allow_urls = true }

add("pose", 1, LENIENT, { val = { annotations = "people.json", images = "images" } })
add("multipose", 1, LENIENT, {
  ["val on the training records"] = { annotations = "mix.json", folders = { MUCO = "images" }, validation = false },
})
add("matting", 2, { root = OLD .. "glass", scale_w = 7, scale_h = 5 }, { val = { exif = true } })
add("video", 1, { root = OLD .. "videos", new_height = 6, new_width = 8, size = 4 }, { val = { allow_urls = true } })

return cases
