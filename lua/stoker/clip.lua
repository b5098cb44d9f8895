return require("stoker.internal.values.clip")
