# `make bench` prints tables of stoker beside its peers, and draws a chart. bench/README.md lists the variables.

.PHONY: bench

$(BUILD)/bench/%: bench/peers/%.c
	@mkdir -p $(@D)
	@$(COMPILE) $< $(LDFLAGS) $(shell $(PKG_CONFIG) --libs libjpeg) -lm -o $@

$(BUILD)/bench/slow_server: bench/programs/slow_server.c
	@mkdir -p $(@D)
	@$(COMPILE) $< $(LDFLAGS) -o $@

# Make would expand a `$` in the name of the commit.
bench: override export BASE := $(value BASE)

# Variables given to make reach the benchmark through the environment.
bench: all $(BUILD)/bench/slow_server $(patsubst bench/peers/%.c,$(BUILD)/bench/%,$(wildcard bench/peers/*.c))
	@$(LUA_ENV) BENCH_FOLDER='$(abspath $(BUILD))/bench' $(LUAJIT) bench/run.lua
