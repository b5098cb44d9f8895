return require("stoker.internal.read.arrays.npy")
