# The C runtime, built as the module stoker.runtime.

PKG_CONFIG ?= pkg-config
REQUIRED_PACKAGES := libjpeg libpng zlib yajl expat
OPTIONAL_LIBRARIES := WEBP TIFF GIF FFMPEG YAML CURL
# Not linked, but loaded when the first video or URL is opened.
FFMPEG_PACKAGES := libavformat libavcodec libavutil libswscale

# WITHOUT="WEBP TIFF GIF FFMPEG YAML CURL" leaves any of them out. Where giflib has no file for pkg-config,
# it may still lie beside libjpeg.
OPTIONAL = WITHOUT='$(WITHOUT)' PKG_CONFIG='$(PKG_CONFIG)' \
  PROBE='$(CC) $(subst ',,$(CPPFLAGS) $(CFLAGS)) $(shell $(PKG_CONFIG) --cflags libjpeg 2>/dev/null)' \
  sh mk/optional.sh
# libdeflate has had a file for pkg-config only since 1.9.
FOUND := $(shell $(PKG_CONFIG) --exists libdeflate 2>/dev/null && echo libdeflate || echo -ldeflate) \
  $(shell $(OPTIONAL) flags)
PACKAGES := $(REQUIRED_PACKAGES) $(filter-out -%,$(FOUND))

CFLAGS ?= -O3 -g
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
# Fused multiply-add would make results depend on the CPU. LuaJIT's errors unwind through C frames.
LANGUAGE := -std=c11 -D_GNU_SOURCE -ffp-contract=off -fno-math-errno -fno-trapping-math \
  -fopenmp-simd -fexceptions
INCLUDES := -iquote runtime $(filter -D%,$(FOUND)) \
  $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags luajit $(PACKAGES) 2>/dev/null))
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) $(SANITIZE) \
  -pthread -fPIC -fvisibility=hidden -MMD -MP
LIBRARIES := $(shell $(PKG_CONFIG) --libs $(filter-out $(FFMPEG_PACKAGES) libcurl,$(PACKAGES)) 2>/dev/null) \
  $(filter -l%,$(FOUND)) -pthread -ldl -lrt -lm

RUNTIME_SOURCES := $(wildcard runtime/*/*.c runtime/*/*/*.c)
RUNTIME_HEADERS := $(wildcard runtime/*/*.h runtime/*/*/*.h)
RUNTIME_OBJECTS := $(RUNTIME_SOURCES:%.c=$(BUILD)/%.o)
RUNTIME := $(BUILD)/lib/stoker/runtime.so

all: $(RUNTIME)
	@$(OPTIONAL) report

# Only these files may use AVX2; the runtime asks the CPU before it calls them.
ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine 2>/dev/null)),)
AVX2_FLAGS := -mavx2 -mbmi2 -mf16c
endif

# Rewritten only when the flags change, as when an optional library appears; all is then rebuilt.
FLAGS := $(strip $(COMPILE) $(LDFLAGS) $(LIBRARIES))
ifneq ($(FLAGS),$(file < $(BUILD)/flags))
.PHONY: $(BUILD)/flags
endif
$(BUILD)/flags: export FLAGS := $(FLAGS)
$(BUILD)/flags:
	@CC='$(CC)' PKG_CONFIG='$(PKG_CONFIG)' sh mk/packages.sh check build
	@mkdir -p $(@D)
	@printf '%s\n' "$$FLAGS" > $@

# These loops are a few instructions long, so counting their turns is much of their cost.
$(BUILD)/runtime/kernels/pointwise_avx2.o: AVX2_FLAGS += -funroll-loops

$(BUILD)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) $(if $(filter %_avx2.c,$<),$(AVX2_FLAGS)) -c $< -o $@

# Lua's FFI declarations are the headers themselves, so the two cannot drift apart.
$(BUILD)/declarations.c: $(RUNTIME_HEADERS) | $(BUILD)/flags
	@grep -l '^STK_API' $^ | sed 's|^runtime/\(.*\)|#include "\1"|' \
	  | $(CC) -E -P -DSTK_FFI -iquote runtime -x c - -o $@.text
	@{ echo '__attribute__((visibility("default"))) const char stk_declarations[] ='; \
	  sed 's/[\\"]/\\&/g; s/.*/"&\\n"/' $@.text; echo ';'; } > $@

# LuaJIT is not linked: the host has it. `nodelete` keeps the code mapped for abandoned workers.
$(RUNTIME): $(RUNTIME_OBJECTS) $(BUILD)/declarations.c
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(CC) -shared -fPIC -Wl,-z,nodelete $(LDFLAGS) $(SANITIZE) $^ $(LIBRARIES) -o $@

-include $(RUNTIME_OBJECTS:.o=.d)
