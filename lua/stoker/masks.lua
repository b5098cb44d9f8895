return require("stoker.internal.values.mask.set")
