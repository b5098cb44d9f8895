return require("stoker.internal.read.cifar")
