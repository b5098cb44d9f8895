# The busted specs and the C tests. `make specs SPECS=spec/tensor_spec.lua` runs one file.

.PHONY: specs c-tests

BUSTED ?= $(shell command -v busted)
SPECS ?= spec

C_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard spec/c/*_test.c))

$(BUILD)/runtime.a: $(RUNTIME_OBJECTS)
	@rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/spec/c/%_test: $(BUILD)/spec/c/%_test.o $(BUILD)/runtime.a
	@$(CC) $(LDFLAGS) $(SANITIZE) $^ $(LIBRARIES) $$($(PKG_CONFIG) --libs cmocka luajit) -o $@

c-tests: $(C_TESTS)
	@set -e; for test in $^; do $$test; done

# The user's own index cache is no place for the specs' datasets.
specs: export STOKER_INDEX_CACHE := off
specs: all
	@$(LUA_ENV) $(LUAJIT) $(BUSTED) $(BUSTED_FLAGS) $(SPECS)

-include $(C_TESTS:=.d)
