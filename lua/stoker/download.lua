return require("stoker.internal.read.download")
