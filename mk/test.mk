# The busted specs and the C tests. `make specs SPECS=spec/tensor_spec.lua` runs one file.

.PHONY: test specs c-tests

BUSTED ?= $(shell command -v busted)
SPECS ?= spec
LUA_ENV = LUA_PATH='$(CURDIR)/lua/?.lua;$(CURDIR)/lua/?/init.lua;$(CURDIR)/?.lua;'"$${LUA_PATH:-;}" \
  LUA_CPATH='$(abspath $(BUILD))/lib/?.so;'"$${LUA_CPATH:-;}"

C_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard spec/c/*_test.c))

$(BUILD)/runtime.a: $(RUNTIME_OBJECTS)
	@rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/spec/c/%_test: $(BUILD)/spec/c/%_test.o $(BUILD)/runtime.a
	@$(CC) $(LDFLAGS) $(SANITIZE) $^ $(LIBRARIES) $(shell $(PKG_CONFIG) --libs cmocka luajit) -o $@

test: c-tests specs

c-tests: $(C_TESTS)
	@set -e; for test in $^; do $$test; done

specs: all
	@$(LUA_ENV) $(PRELOAD) $(LUAJIT) $(BUSTED) $(SPECS)

-include $(C_TESTS:=.d)
