# Formatters, linters and type checkers.
#   make lint                             everything
#   make lint FILES="a.c lua/stoker/b"    only these files and folders
#   make lint-tidy                        one tool
#   make format                           rewrite the files (FILES works here too)

LINTERS := lint-clang-format lint-tidy lint-luacheck lint-stylua lint-lua-types lint-ruff lint-mypy \
  lint-shell
.PHONY: lint format $(LINTERS)

CLANG_FORMAT ?= clang-format
CLANG_TIDY ?= clang-tidy
LUACHECK ?= luacheck
STYLUA ?= stylua
LUA_LANGUAGE_SERVER ?= lua-language-server
RUFF ?= ruff
MYPY ?= mypy
SHELLCHECK ?= shellcheck

FILES ?= .
LINTED = $(sort $(patsubst ./%,%,$(shell git ls-files --cached --others --exclude-standard -- $(FILES) \
  | while read -r file; do [ -f "$$file" ] && echo "$$file"; done)))
LINTED_C = $(filter %.c %.h,$(LINTED))
LINTED_LUA = $(filter %.lua %.rockspec bin/%,$(LINTED))
LINTED_PYTHON = $(filter %.py,$(LINTED))
LINTED_SHELL = $(filter %.sh .ci/run,$(LINTED))

# $(call on_files,command,files) runs the command unless there are no files.
on_files = $(if $(strip $2),@echo $@; $1 $2)

# One tool's complaints should not hide the next one's.
lint:
	@$(MAKE) --no-print-directory --keep-going $(LINTERS)

lint-clang-format:
	$(call on_files,$(CLANG_FORMAT) --dry-run --Werror,$(LINTED_C))

lint-luacheck:
	$(call on_files,$(LUACHECK) --quiet --no-color,$(LINTED_LUA))

lint-stylua:
	$(call on_files,$(STYLUA) --check,$(LINTED_LUA))

lint-ruff:
	$(call on_files,$(RUFF) check --quiet $(LINTED_PYTHON) && $(RUFF) format --quiet --diff,$(LINTED_PYTHON))

# Scripts in different folders may share a name, so each top folder is checked by itself.
TYPED_PYTHON = $(filter-out spec/% python/tests/%,$(LINTED_PYTHON))
TYPED_PYTHON_FOLDERS = $(sort $(foreach file,$(TYPED_PYTHON),$(firstword $(subst /, ,$(file)))))

lint-mypy:
	@status=0; $(foreach folder,$(TYPED_PYTHON_FOLDERS),echo $@ $(folder); \
	  $(MYPY) --cache-dir $(BUILD)/lint/mypy/$(folder) $(filter $(folder)/%,$(TYPED_PYTHON)) || status=1;) \
	  exit $$status

lint-shell:
	$(call on_files,$(SHELLCHECK) --external-sources,$(LINTED_SHELL))

# Types cross files, so the server reads the whole project and we keep what it says of ours.
# Its exit code would count the other files too; the closing line shows that it ran to the end.
TYPED_LUA = $(filter-out spec/%,$(filter %.lua,$(LINTED)))
LUA_TYPES_REPORT = $(BUILD)/lint/lua-types.txt

lint-lua-types:
	+$(call on_files,$(MAKE) --silent $(LUA_TYPES_REPORT) && ! grep -F,\
	  $(TYPED_LUA:%=-e %:) $(if $(TYPED_LUA),$(LUA_TYPES_REPORT)))

.PHONY: $(LUA_TYPES_REPORT)
$(LUA_TYPES_REPORT):
	@mkdir -p $(@D)
	@$(LUA_LANGUAGE_SERVER) --check=. --checklevel=Warning --logpath=$(abspath $(@D))/lua-types \
	  | tr '\r' '\n' | sed 's/\x1b\[[0-9;]*m//g' > $@.log
	@grep -q '^Diagnosis complete' $@.log || { cat $@.log; exit 1; }
	@sed -n '/^[^ ]*:[0-9]*:[0-9]* \[/p' $@.log | sort -uV > $@

# clang-tidy is slow, so a file is checked again only when it or a header has changed.
lint-tidy:
	+$(call on_files,$(MAKE) --silent --keep-going,$(patsubst %.c,$(BUILD)/lint/%.tidy,$(filter %.c,$(LINTED))))

TIDY_FLAGS = $(LANGUAGE) $(WARNINGS) $(INCLUDES) -Iinclude $(CPPFLAGS) \
  $(if $(filter %_avx2.c,$<),$(AVX2_FLAGS))

$(BUILD)/lint/%.tidy: %.c .clang-tidy
	@mkdir -p $(@D)
	@$(CC) $(TIDY_FLAGS) -MM -MP -MT $@ -MF $@.d $<
	@$(CLANG_TIDY) --quiet $< -- $(TIDY_FLAGS) > $@.log 2>&1 \
	  || { grep -A2 'error:' $@.log || cat $@.log; echo "(in full: $@.log)"; exit 1; }
	@touch $@

format:
	$(call on_files,$(CLANG_FORMAT) -i,$(LINTED_C))
	$(call on_files,$(STYLUA),$(LINTED_LUA))
	$(call on_files,$(RUFF) format --quiet,$(LINTED_PYTHON))

-include $(shell find $(BUILD)/lint -name '*.tidy.d' 2>/dev/null)
