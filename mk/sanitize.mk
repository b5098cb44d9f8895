# The tests again under sanitizers, each in a build folder of its own. They need gcc, whose
# run-time libraries can be preloaded into a stock LuaJIT. Specs that measure memory or time, which
# sanitizers distort, say #unsanitized in their description.

.PHONY: test-asan test-tsan sanitized-tests

# Only the specs about threads are worth ThreadSanitizer's time.
THREADED_SPECS ?= $(shell grep -rlE 'threads *=' --include='*_spec.lua' $(SPECS))

SANITIZED = --no-print-directory CC=gcc CFLAGS='-O1 -g -fno-omit-frame-pointer' sanitized-tests

test-asan:
	@$(MAKE) $(SANITIZED) BUILD=$(BUILD)/asan SANITIZER_LIBRARY=libasan.so \
	  SANITIZE='-fsanitize=address,undefined -fno-sanitize-recover=all'

test-tsan:
	@$(MAKE) $(SANITIZED) BUILD=$(BUILD)/tsan SANITIZER_LIBRARY=libtsan.so \
	  SANITIZE=-fsanitize=thread SPECS='$(THREADED_SPECS)'

sanitized-tests: export ASAN_OPTIONS = allocator_may_return_null=1
sanitized-tests: export UBSAN_OPTIONS = print_stacktrace=1
sanitized-tests: export TSAN_OPTIONS = allocator_may_return_null=1:halt_on_error=1
sanitized-tests: $(BUILD)/bin/luajit
	@$(MAKE) $(IN_PARALLEL) all $(C_TESTS)
	@PATH='$(abspath $(BUILD))/bin':"$$PATH" $(MAKE) c-tests specs LUAJIT=luajit \
	  BUSTED_FLAGS='$(BUSTED_FLAGS) --exclude-tags=unsanitized'

# Every LuaJIT that the specs start gets the library, and no other program: curl hangs with it.
# LeakSanitizer cannot see pointers held in LuaJIT's heap, so leaks are left to the C tests.
$(BUILD)/bin/luajit: mk/sanitize.mk
	@mkdir -p $(@D)
	@printf '#!/bin/sh\nLSAN_OPTIONS=detect_leaks=0 LD_PRELOAD=%s exec %s -e "%s" "$$@"\n' \
	  "$$(gcc -print-file-name=$(SANITIZER_LIBRARY))" "$$(command -v $(LUAJIT))" \
	  "local ffi = require('ffi'); ffi.cdef('int unsetenv(const char *);'); ffi.C.unsetenv('LD_PRELOAD')" > $@
	@chmod +x $@
