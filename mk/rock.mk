# What stoker-scm-1.rockspec calls. LuaRocks gives LUADIR, LIBDIR and DOCDIR.

.PHONY: rock-build rock-install rock-manual

rock-build:
	@$(MAKE) $(IN_PARALLEL) all

ROCK_MODULES = $(shell cd lua && find stoker -name '*.lua')

rock-install:
	install -D -m 755 $(RUNTIME) '$(LIBDIR)/stoker/runtime.so'
	install -D -m 644 -t '$(LUADIR)/stoker/datasets' $(wildcard datasets/*.lua)
	@cd lua && for module in $(ROCK_MODULES); do install -D -m 644 $$module '$(LUADIR)'/$$module || exit; done

# The pages, and all that they link to, keep their places in the checkout.
MANUAL := $(wildcard *.md) LICENSE docs examples datasets include bench/README.md

rock-manual:
	@find $(MANUAL) -type f -not -path '*/.*' -not -name '*.pyc' -exec install -D -m 644 {} '$(DOCDIR)/{}' ';'
