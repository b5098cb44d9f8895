return require("stoker.internal.values.alpha")
