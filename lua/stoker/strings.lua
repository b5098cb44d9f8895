return require("stoker.internal.values.strings")
