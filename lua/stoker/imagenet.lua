return require("stoker.internal.augment.imagenet")
