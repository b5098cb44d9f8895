return require("stoker.internal.read.arrays.pickle")
