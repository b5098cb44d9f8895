# Adds the checkout to spec/releases, as the release that stoker.version names. PYTHON needs pip.

.PHONY: record-release

record-release: export STOKER_INDEX_CACHE := off
record-release: libstoker $(BUILD)/python/site
	@PYTHONPATH=$(PYTHON_BUILD)/site $(LUA_ENV) $(LUAJIT) spec/releases/record.lua '$(PYTHON)'
