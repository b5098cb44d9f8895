# The busted specs and the C tests. `make specs SPECS=spec/tensor_spec.lua` runs one file.

.PHONY: specs c-tests

BUSTED ?= $(shell command -v busted)
SPECS ?= spec

C_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard spec/c/*_test.c))

$(BUILD)/runtime.a: $(RUNTIME_OBJECTS)
	@rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/spec/c/%_test: $(BUILD)/spec/c/%_test.o $(BUILD)/runtime.a
	@$(CC) $(LDFLAGS) $(SANITIZE) $^ $(LIBRARIES) $$($(PKG_CONFIG) --libs cmocka luajit) -o $@

# EMULATOR runs programs that were built for another processor.
c-tests: $(C_TESTS)
	@set -e; for test in $^; do $(EMULATOR) $$test; done

# Stops a command at a chosen step, for spec/publishing_spec.lua.
$(BUILD)/spec/interrupter.so: spec/support/interrupter.c
	@mkdir -p $(@D)
	@$(COMPILE) -shared -fvisibility=default $< -ldl -o $@

# The user's own index cache is no place for the specs' datasets.
specs: export STOKER_INDEX_CACHE := off
specs: all $(BUILD)/spec/interrupter.so
	@$(LUA_ENV) $(LUAJIT) $(BUSTED) $(BUSTED_FLAGS) $(SPECS)

-include $(C_TESTS:=.d)
