return require("stoker.internal.read.annotations.skeletons")
