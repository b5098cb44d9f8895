# libFuzzer with ASan and UBSan on every spec/fuzz/NAME_fuzz.c, starting from spec/fuzz/seeds/NAME/.
#
#   make fuzz [FUZZ_TARGETS="picture video"] [FUZZ_SECONDS=60]   keeps what it learns in the build
#   make fuzz-brief [FUZZ_RUNS=20000]                            a fixed seed, and 10 s at most each
#
# An input that fails is saved as build/fuzz/NAME-crash-*; give it to build/fuzz/NAME_fuzz to repeat.

.PHONY: fuzz fuzz-brief fuzz-build

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 60
FUZZ_RUNS ?= 20000
FUZZ_TARGETS ?= $(patsubst spec/fuzz/%_fuzz.c,%,$(wildcard spec/fuzz/*_fuzz.c))
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_LIMITS := -timeout=25 -rss_limit_mb=2048 -max_len=16384

$(BUILD)/%_fuzz: $(BUILD)/spec/fuzz/%_fuzz.o $(BUILD)/runtime.a
	@echo "LD $@"
	@$(CC) $(LDFLAGS) $(SANITIZE) -fsanitize=fuzzer $^ $(LIBRARIES) \
	  $(shell $(PKG_CONFIG) --libs luajit) -o $@

fuzz-build:
	@$(MAKE) --no-print-directory BUILD=$(FUZZ_BUILD) CC=$(FUZZ_CC) \
	  CFLAGS='-O1 -g -Wno-pass-failed' \
	  SANITIZE='-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all' \
	  $(FUZZ_TARGETS:%=$(FUZZ_BUILD)/%_fuzz)

# $(call run_fuzzers,corpus folder,flags) shows a target's log only if it fails.
run_fuzzers = for name in $(FUZZ_TARGETS); do \
	  log=$(FUZZ_BUILD)/$$name.log; mkdir -p $1/$$name; \
	  $(FUZZ_BUILD)/$${name}_fuzz $(FUZZ_LIMITS) $2 -artifact_prefix=$(FUZZ_BUILD)/$$name- \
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
