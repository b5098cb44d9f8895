return require("stoker.internal.loader.order.samplers")
