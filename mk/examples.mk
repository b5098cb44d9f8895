# `make examples` runs each Lua example briefly.

.PHONY: examples

EXAMPLES ?= $(wildcard examples/*.lua)

examples: all
	@set -e; for example in $(EXAMPLES); do \
	  echo "$$example"; STOKER_EXAMPLE_BRIEF=1 $(LUA_ENV) $(LUAJIT) $$example; \
	done
