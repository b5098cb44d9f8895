return require("stoker.internal.read.files")
