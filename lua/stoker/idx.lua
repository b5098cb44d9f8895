return require("stoker.internal.read.arrays.idx")
