# The tests again under sanitizers, each in a build folder of its own. They need gcc, whose
# run-time libraries can be preloaded into a stock LuaJIT. Specs that measure memory or time, which
# sanitizers distort, say #unsanitized in their description.

.PHONY: test-asan test-tsan

# Only the specs that start threads are worth ThreadSanitizer's time.
THREADED_SPECS ?= $(shell grep -rlE 'threads *=' --include='*_spec.lua' $(SPECS))

# $(call sanitized,folder,sanitizers,library,specs)
define sanitized
+@$(MAKE) $(IN_PARALLEL) $(call sanitized_build,$1,$2) all $(C_TESTS:$(BUILD)/%=$(BUILD)/$1/%)
+@$(MAKE) --no-print-directory $(call sanitized_build,$1,$2) c-tests specs SPECS='$4' \
  BUSTED_FLAGS='$(BUSTED_FLAGS) --exclude-tags=unsanitized' \
  PRELOAD='$(SPEC_OPTIONS) LD_PRELOAD=$(shell gcc -print-file-name=$3)'
endef
sanitized_build = BUILD=$(BUILD)/$1 CC=gcc CFLAGS='-O1 -g -fno-omit-frame-pointer' \
  SANITIZE='-fsanitize=$2 -fno-sanitize-recover=all'

# LeakSanitizer cannot see pointers held in LuaJIT's heap, so leaks are left to the C tests.
SPEC_OPTIONS = LSAN_OPTIONS=detect_leaks=0
ADDRESS_SANITIZERS = address,undefined

test-asan test-tsan: export ASAN_OPTIONS = allocator_may_return_null=1
test-asan test-tsan: export UBSAN_OPTIONS = print_stacktrace=1
test-asan test-tsan: export TSAN_OPTIONS = allocator_may_return_null=1:halt_on_error=1

test-asan:
	$(call sanitized,asan,$(ADDRESS_SANITIZERS),libasan.so,$(SPECS))

test-tsan:
	$(call sanitized,tsan,thread,libtsan.so,$(THREADED_SPECS))
