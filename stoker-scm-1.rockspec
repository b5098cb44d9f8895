rockspec_format = "3.0"
package = "stoker"
version = "scm-1"

-- A rockspec cannot name the folder that it lies in, so whatever fetches this source fails with these words.
source = { url = "file://this rockspec has no source. Run 'luarocks make' beside it, or 'make dist' for a rock" }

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
  install_target = "rock-install rock-manual",
  -- LuaRocks warns unless CFLAGS is passed. Its own would be -O2, which does not vectorise the kernels.
  variables = { BUILD = "build/rock", CFLAGS = "$(CFLAGS) -O3", LUADIR = "$(LUADIR)", LIBDIR = "$(LIBDIR)" },
  install_variables = { DOCDIR = "$(PREFIX)/doc" },
  install = { bin = { stoker = "bin/stoker" } },
}

-- LuaRocks' own runner would download busted, and start it with PUC Lua.
test = { type = "command", command = "make", flags = { "test" } }

-- The wrapper would start PUC Lua. The command finds its own modules.
deploy = { wrap_bin_scripts = false }
