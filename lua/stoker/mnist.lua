return require("stoker.internal.read.mnist")
