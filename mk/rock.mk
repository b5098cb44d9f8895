# What stoker-scm-1.rockspec calls. LuaRocks gives LUADIR and LIBDIR.

.PHONY: rock-build rock-install

rock-build:
	@$(MAKE) $(IN_PARALLEL) all

ROCK_MODULES = $(shell cd lua && find stoker -name '*.lua')

rock-install:
	install -D -m 755 $(RUNTIME) '$(LIBDIR)/stoker/runtime.so'
	install -D -m 644 -t '$(LUADIR)/stoker/datasets' $(wildcard datasets/*.lua)
	@cd lua && for module in $(ROCK_MODULES); do install -D -m 644 $$module '$(LUADIR)'/$$module || exit; done
