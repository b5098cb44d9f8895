return require("stoker.internal.read.annotations")
