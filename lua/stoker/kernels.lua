return require("stoker.internal.values.image.kernels")
