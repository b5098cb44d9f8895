return require("stoker.internal.values.coordinates.keypoints")
