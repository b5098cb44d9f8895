return require("stoker.internal.values.coordinates.boxes")
