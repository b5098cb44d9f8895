return require("stoker.internal.loader.consumer")
