# `make wheel`: a manylinux wheel that holds its libraries, in $(BUILD)/wheel/dist. It needs micromamba,
# since conda-forge's compiler and libraries are made for an old glibc.

.PHONY: wheel wheel-from-conda

MICROMAMBA ?= micromamba

WHEEL_BUILD := $(abspath $(BUILD))/wheel
WHEEL_TOOLS := $(WHEEL_BUILD)/tools
WHEEL_LIBRARIES := $(WHEEL_BUILD)/libraries
WHEEL_PLATFORM := manylinux_2_24_x86_64

WHEEL_TOOL_PACKAGES := python=3.11 auditwheel 'patchelf>=0.18' binutils gcc_impl_linux-64 \
  sysroot_linux-64=2.17
# libtiff links Lerc, whose need of libstdc++ sets the platform. Its later builds would make that 2_34.
# Of libcurl only the header is used: the wheel loads the system's, which knows the system's certificates.
WHEEL_LIBRARY_PACKAGES := luajit 'libjpeg-turbo>=3' libpng libdeflate zlib yajl expat libwebp-base \
  'libtiff>=4.7' 'lerc=4.0.0=*_0' giflib yaml libcurl

CONDA_CREATE = rm -rf $(@D) && $(MICROMAMBA) create --quiet --yes --prefix $(@D) --override-channels \
  --channel conda-forge

$(WHEEL_TOOLS)/.made: mk/wheel.mk
	@command -v $(MICROMAMBA) > /dev/null \
	  || { echo "make wheel needs micromamba; pip wheel ./python builds for the system's libraries" >&2; exit 1; }
	$(CONDA_CREATE) $(WHEEL_TOOL_PACKAGES)
	@touch $@

# LuaJIT searches its prefix for modules, and that must not be a folder of the machine that made the wheel.
# pkg-config needs the true prefix all the same.
$(WHEEL_LIBRARIES)/.made: $(WHEEL_TOOLS)/.made
	$(CONDA_CREATE) --relocate-prefix /usr/local $(WHEEL_LIBRARY_PACKAGES)
	@sed -i 's|/usr/local|$(@D)|g' $(@D)/*/pkgconfig/*.pc
	@rm -rf $(WHEEL_BUILD)/objects
	@touch $@

# FFmpeg is many times the size of all the rest, and is usually built under the GPL.
wheel: $(WHEEL_LIBRARIES)/.made
	@PATH=$(WHEEL_TOOLS)/bin:$$PATH PKG_CONFIG_PATH= \
	  PKG_CONFIG_LIBDIR=$(WHEEL_LIBRARIES)/lib/pkgconfig:$(WHEEL_LIBRARIES)/share/pkgconfig \
	  $(MAKE) --no-print-directory wheel-from-conda WITHOUT='FFMPEG $(WITHOUT)' \
	  CC=x86_64-conda-linux-gnu-gcc LUAJIT=$(WHEEL_LIBRARIES)/bin/luajit \
	  CFLAGS=-O3 CPPFLAGS= LDFLAGS=-Wl,-rpath,$(WHEEL_LIBRARIES)/lib

WHEEL_LACKS = $(filter-out $(WITHOUT) $(FOUND:-DSTK_HAVE_%=%),$(OPTIONAL_LIBRARIES))

# auditwheel gives the wheel its tag, and fails if a binary needs more than the tag promises.
wheel-from-conda:
	$(if $(WHEEL_LACKS),$(error WHEEL_LIBRARY_PACKAGES has no package for $(WHEEL_LACKS)))
	@rm -rf $(WHEEL_BUILD)/untagged $(WHEEL_BUILD)/dist
	@mkdir $(WHEEL_BUILD)/untagged
	STOKER_BUILD=$(WHEEL_BUILD)/objects python python/wheel_bundler.py $(WHEEL_LIBRARIES) $(WHEEL_BUILD)/untagged
	auditwheel repair --only-plat --plat $(WHEEL_PLATFORM) --wheel-dir $(WHEEL_BUILD)/dist $(WHEEL_BUILD)/untagged/*.whl
