return require("stoker.internal.read.archives.zip")
