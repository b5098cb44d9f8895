rockspec_format = "3.0"
package = "stoker"
version = "scm-1"

-- `luarocks make` builds the checkout that it is run in. To install from elsewhere, put its git address here.
source = { url = "git+file://." }

description = {
  summary = "A multithreaded data loader for vision training",
  detailed = [[
    A short Lua script says what one sample is; a C runtime runs it on every core and hands back batches.
    It needs LuaJIT 2.1, and finds its C libraries through pkg-config.
    Those for WebP, TIFF, GIF, video, YAML and URLs are optional.
  ]],
  license = "MIT",
}

supported_platforms = { "linux" }

-- LuaRocks knows LuaJIT only as Lua 5.1.
dependencies = { "lua == 5.1" }

build = {
  type = "make",
  build_target = "rock-build",
  install_target = "rock-install",
  -- LuaRocks warns unless CFLAGS is passed. Its own would be -O2, which does not vectorise the kernels.
  variables = { BUILD = "build/rock", CFLAGS = "$(CFLAGS) -O3", LUADIR = "$(LUADIR)", LIBDIR = "$(LIBDIR)" },
  install = { bin = { stoker = "bin/stoker" } },
}

-- The wrapper would start PUC Lua. The command finds its own modules.
deploy = { wrap_bin_scripts = false }
