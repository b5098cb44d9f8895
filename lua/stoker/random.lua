return require("stoker.internal.base.random")
