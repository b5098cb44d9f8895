-- DeiT's training recipe (Touvron et al., 2021) on a folder of classes.

local stoker = require("stoker")
local T, imagenet = stoker.transforms, stoker.imagenet

local DeiT = {
  accepts = {
    root = { type = "path", required = true, help = "the folder of classes, or of splits that hold them" },
    label_base = { one_of = { 0, 1 }, default = 1, help = "the first class's label" },
  },
}

function DeiT:init(options, split)
  self.paths, self.labels, self.classes =
    stoker.folders.scan_classes(options.root, { split = split, label_base = options.label_base })
end

function DeiT:size()
  return #self.paths
end

function DeiT:get(i)
  return { input = stoker.image.load(self.paths[i]), target = self.labels[i] }
end

function DeiT.preprocess()
  return T.Compose({
    T.RandomResizedCrop(224, { interpolation = "bicubic" }),
    T.RandomHorizontalFlip(),
    T.RandAugment("rand-m9-mstd0.5-inc1", { interpolation = "bicubic", fill = { 124, 116, 104 } }),
    T.Normalize(imagenet.mean, imagenet.std),
    T.RandomErasing(0.25, { 0.02, 1 / 3 }, { 0.3, 1 / 0.3 }, { mode = "pixel" }),
  })
end

function DeiT:postprocess()
  return T.MixUpOrCutMix({ mixup_alpha = 0.8, cutmix_alpha = 1, label_smoothing = 0.1, num_classes = #self.classes })
end

return DeiT
