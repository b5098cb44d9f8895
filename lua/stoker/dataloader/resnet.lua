return require("stoker.internal.hosts.torch7.resnet")
