return require("stoker.internal.read.archives.tar")
