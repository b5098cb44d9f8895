# `make gallery` draws the pictures of docs/gallery.md again.

.PHONY: gallery

gallery: all
	@$(LUA_ENV) $(LUAJIT) gallery/draw.lua '$(abspath $(BUILD))/gallery' '$(CURDIR)/docs/images/gallery'
