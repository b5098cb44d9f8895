# `make dist` writes a release's files to $(BUILD)/dist. DIST_URL is the folder where they will be published.
# `make record-release` adds the checkout to spec/releases, as the release that stoker.version names.
# Its PYTHON needs pip, PyTorch and PyArrow.

.PHONY: dist record-release

# Make would expand a `$` in the address.
dist: override export DIST_URL := $(value DIST_URL)
dist:
	@sh mk/packages.sh check dist
	@bash mk/dist.sh $(VERSION) '$(BUILD)'

record-release: export STOKER_INDEX_CACHE := off
record-release: libstoker $(BUILD)/python/site
	@PYTHONPATH=$(PYTHON_BUILD)/site $(LUA_ENV) $(LUAJIT) spec/releases/record.lua '$(PYTHON)'
