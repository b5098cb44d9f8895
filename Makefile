# `make demo` and `make test` do everything; the parts are in mk/.

BUILD ?= build
LUAJIT ?= luajit

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean

include mk/runtime.mk
include $(filter-out mk/runtime.mk,$(wildcard mk/*.mk))

clean:
	rm -rf $(BUILD)
