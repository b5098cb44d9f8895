return require("stoker.internal.tools.synthetic")
