return require("stoker.internal.values.tensor.split")
