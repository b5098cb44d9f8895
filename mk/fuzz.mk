# libFuzzer with ASan and UBSan on every spec/fuzz/NAME_fuzz.c and NAME_fuzz.lua, starting from
# spec/fuzz/seeds/NAME/.
#
#   make fuzz [FUZZ_TARGETS="picture video"] [FUZZ_SECONDS=60]   keeps what it learns in the build
#   make fuzz-brief [FUZZ_RUNS=20000]                            a fixed seed, and 10 s at most each
#
# An input that fails is saved as build/fuzz/NAME-crash-*; give it to build/fuzz/NAME_fuzz to repeat.

.PHONY: fuzz fuzz-brief fuzz-build

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 60
FUZZ_RUNS ?= 20000
FUZZ_TARGETS ?= $(sort $(patsubst spec/fuzz/%_fuzz,%,$(basename $(wildcard spec/fuzz/*_fuzz.*))))
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_LIMITS := -timeout=25 -rss_limit_mb=2048 -max_len=16384

FUZZ_LINK = $(CC) $(LDFLAGS) $(SANITIZE) -fsanitize=fuzzer
LUAJIT_LIBRARY = $(shell $(PKG_CONFIG) --libs luajit)

$(BUILD)/%_fuzz: $(BUILD)/spec/fuzz/%_fuzz.o $(BUILD)/runtime.a
	@echo "LD $@"
	@$(FUZZ_LINK) $^ $(LIBRARIES) $(LUAJIT_LIBRARY) -o $@

$(BUILD)/settings_fuzz: $(BUILD)/embed/json.o
$(BUILD)/spec/fuzz/settings_fuzz.o: INCLUDES += -Iinclude

# Lua loads the runtime as a module, which finds libFuzzer's functions in the program.
$(patsubst spec/fuzz/%.lua,$(BUILD)/%,$(wildcard spec/fuzz/*_fuzz.lua)): $(BUILD)/spec/fuzz/lua_driver.o | $(RUNTIME)
	@echo "LD $@"
	@$(FUZZ_LINK) -rdynamic $< $(LUAJIT_LIBRARY) -o $@

# Without libcurl, no input can make a target ask a server for anything.
fuzz-build:
	@$(MAKE) --no-print-directory BUILD=$(FUZZ_BUILD) CC=$(FUZZ_CC) WITHOUT='CURL $(WITHOUT)' \
	  CFLAGS='-O1 -g -Wno-pass-failed -DSTK_FUZZING' \
	  SANITIZE='-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all' \
	  $(FUZZ_TARGETS:%=$(FUZZ_BUILD)/%_fuzz)

# $(call run_fuzzers,corpus folder,flags) shows a target's log only if it fails. Lua's garbage looks like a
# leak after every input, so its targets are searched for leaks only at the end.
run_fuzzers = for name in $(FUZZ_TARGETS); do \
	  log=$(FUZZ_BUILD)/$$name.log; mkdir -p $1/$$name; \
	  $(FUZZ_BUILD)/$${name}_fuzz $(FUZZ_LIMITS) $2 -artifact_prefix=$(FUZZ_BUILD)/$$name- \
	    $$([ -e spec/fuzz/$${name}_fuzz.lua ] && echo -detect_leaks=0) \
	    $1/$$name $$(ls -d spec/fuzz/seeds/$$name 2>/dev/null) > $$log 2>&1 \
	    || { tail -n 80 $$log; exit 1; }; \
	  echo "$$name: $$(grep '^Done' $$log)"; \
	done

fuzz: fuzz-build
	@$(call run_fuzzers,$(FUZZ_BUILD)/corpus,-max_total_time=$(FUZZ_SECONDS))

fuzz-brief: fuzz-build
	@rm -rf $(FUZZ_BUILD)/brief
	@$(call run_fuzzers,$(FUZZ_BUILD)/brief,-seed=1 -runs=$(FUZZ_RUNS) -max_total_time=10)

-include $(wildcard $(BUILD)/spec/fuzz/*.d)
