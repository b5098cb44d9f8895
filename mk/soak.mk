# A thousand loaders and a million samples, with few descriptors. See spec/soak.lua.

.PHONY: soak

SOAK_LOADERS ?= 1000
SOAK_SAMPLES ?= 1000000

soak: all
	@ulimit -n 64 && $(LUA_ENV) $(LUAJIT) spec/soak.lua $(SOAK_LOADERS) $(SOAK_SAMPLES)
