return require("stoker.internal.base.limits")
