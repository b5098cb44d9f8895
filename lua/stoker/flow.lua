return require("stoker.internal.values.flow")
