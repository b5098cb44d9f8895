return require("stoker.internal.read.folders")
