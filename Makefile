# `make demo` and `make test` do everything; the parts are in mk/.

BUILD ?= build
LUAJIT ?= luajit

VERSION_FILE := lua/stoker/internal/base/version.lua
VERSION := $(shell sed -n 's/^return "\(.*\)"/\1/p' $(VERSION_FILE))

LUA_ENV = LUA_PATH='$(CURDIR)/lua/?.lua;$(CURDIR)/lua/?/init.lua;$(CURDIR)/?.lua;'"$${LUA_PATH:-;}" \
  LUA_CPATH='$(abspath $(BUILD))/lib/?.so;'"$${LUA_CPATH:-;}" STOKER_BUILD='$(abspath $(BUILD))'

# Make asks pkg-config as it reads these files, so whatever follows an install needs a new make.
INSTALL_PACKAGES = sh mk/packages.sh install build run $(filter-out $(WITHOUT),$(OPTIONAL_LIBRARIES))
IN_PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all demo test ci-packages clean

include mk/runtime.mk
include $(filter-out mk/runtime.mk,$(wildcard mk/*.mk))

demo:
	@$(INSTALL_PACKAGES)
	@$(MAKE) $(IN_PARALLEL) all
	@$(LUA_ENV) $(LUAJIT) examples/demo.lua $(BUILD)/demo
	@echo
	@$(LUA_ENV) $(LUAJIT) bin/stoker preview matting --batch-size 4 \
	  --set root=$(BUILD)/demo/matting --set in_trimap=true --output $(BUILD)/demo/preview.png

test:
	@$(INSTALL_PACKAGES) test
	@$(MAKE) $(IN_PARALLEL) all $(C_TESTS)
	@$(MAKE) --no-print-directory c-tests specs

ci-packages:
	@$(INSTALL_PACKAGES) test dist ci

clean:
	rm -rf $(BUILD)
