return require("stoker.internal.read.json")
