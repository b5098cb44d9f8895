return require("stoker.internal.read.text.lists")
