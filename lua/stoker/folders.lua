local folders = require("stoker.internal.read.folders")

folders.pair = require("stoker.internal.read.pairing").pair

return folders
