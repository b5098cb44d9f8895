return require("stoker.internal.values.spatial")
