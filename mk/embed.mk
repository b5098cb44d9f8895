# libstoker, `make install`, and the tests that need other programs: MPI and Python.

.PHONY: libstoker install install-library install-python test-mpi test-python bench-python

PREFIX ?= /usr/local
PYTHON ?= python3
MPIRUN ?= mpirun

SONAME := libstoker.so.0
EMBED_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard embed/*.c))

# The library finds the Lua files from its own place, so the build has a prefix too, made of links.
STAGE := $(BUILD)/prefix
LIBSTOKER := $(STAGE)/lib/$(SONAME)
LINK_LIBSTOKER = $(LIBSTOKER) -Wl,-rpath,$(abspath $(STAGE))/lib

libstoker: all $(LIBSTOKER)

$(BUILD)/embed/%.o $(BUILD)/spec/embed/%.o: INCLUDES += -Iinclude
$(BUILD)/embed/version.o $(BUILD)/lint/embed/version.tidy: INCLUDES += -DSTK_VERSION='"$(VERSION)"'
$(BUILD)/embed/version.o: $(VERSION_FILE)

$(LIBSTOKER): $(EMBED_OBJECTS)
	@mkdir -p $(STAGE)/lib/lua $(STAGE)/share/lua
	@echo "LD $@"
	@$(CC) -shared -Wl,-soname,$(SONAME) -Wl,-z,nodelete $(LDFLAGS) $(SANITIZE) $^ \
	  $(shell $(PKG_CONFIG) --libs luajit yajl) -ldl -o $@
	@ln -sfn ../../../lib $(STAGE)/lib/lua/5.1
	@ln -sfnr lua $(STAGE)/share/lua/5.1

# All that a program needs at run time.
install-library: libstoker
	@$(MAKE) --no-print-directory rock-install \
	  LUADIR='$(DESTDIR)$(PREFIX)/share/lua/5.1' LIBDIR='$(DESTDIR)$(PREFIX)/lib/lua/5.1'
	install -m 755 $(LIBSTOKER) '$(DESTDIR)$(PREFIX)/lib'

install: install-library
	ln -sf $(SONAME) '$(DESTDIR)$(PREFIX)/lib/libstoker.so'
	install -D -m 755 -t '$(DESTDIR)$(PREFIX)/bin' bin/stoker
	install -D -m 644 -t '$(DESTDIR)$(PREFIX)/include' include/stoker.h
	@sed 's/@VERSION@/$(VERSION)/' embed/stoker.pc.in > $(BUILD)/stoker.pc
	install -D -m 644 -t '$(DESTDIR)$(PREFIX)/lib/pkgconfig' $(BUILD)/stoker.pc

# What python/wheel_builder.py puts in the package.
install-python: install-library $(BUILD)/python/capsule.o
	$(CC) -shared $(LDFLAGS) $(BUILD)/python/capsule.o -o '$(PREFIX)/lib/capsule.so'
	$(LUA_ENV) $(LUAJIT) python/signatures.lua > '$(PREFIX)/share/transforms.json'

$(BUILD)/spec/embed/%_test: $(BUILD)/spec/embed/%_test.o $(LIBSTOKER) | $(RUNTIME)
	@$(CC) $(LDFLAGS) $(SANITIZE) $< $(LINK_LIBSTOKER) $(shell $(PKG_CONFIG) --libs cmocka) -pthread -o $@

# A stand-in for the CUDA driver, which the specs of pin_memory load.
$(BUILD)/spec/cuda/libcuda.so.1: spec/support/cuda_driver.c
	@mkdir -p $(@D)
	@$(COMPILE) -shared -fvisibility=default -Wl,-soname,$(@F) $< -o $@

c-tests: $(BUILD)/spec/embed/libstoker_test
specs: $(LIBSTOKER) $(BUILD)/spec/cuda/libcuda.so.1

test-mpi: all
	@$(LUA_ENV) MPIRUN='$(MPIRUN)' $(LUAJIT) $(BUSTED) spec/mpi/launch.lua

# PYTHON must have PyTorch, torchvision, Lightning, Accelerate, webdataset, pyarrow and pytest.
# The package is tested as users get it, from a wheel.
PYTHON_BUILD = $(abspath $(BUILD))/python

$(BUILD)/python/site: libstoker
	@rm -rf $@ $(PYTHON_BUILD)/wheel
	STOKER_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pip wheel --quiet --no-deps --wheel-dir $(PYTHON_BUILD)/wheel ./python
	$(PYTHON) -m pip install --quiet --no-index --target $@ $(PYTHON_BUILD)/wheel/*.whl

test-python: $(BUILD)/python/site $(BUILD)/spec/cuda/libcuda.so.1
	PYTHONPATH=$(PYTHON_BUILD)/site MOCK_CUDA_DRIVER=$(abspath $(BUILD))/spec/cuda/libcuda.so.1 \
	  $(PYTHON) -m pytest -q -p no:cacheprovider python/tests

bench-python: $(BUILD)/python/site
	@PYTHONPATH=$(PYTHON_BUILD)/site $(LUA_ENV) $(PYTHON) bench/python_rate.py $(DATA)

-include $(EMBED_OBJECTS:.o=.d) $(BUILD)/python/capsule.d $(BUILD)/spec/embed/libstoker_test.d
