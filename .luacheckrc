std = "luajit"
self = false
exclude_files = { "build/", "lua/stoker/datasets/" }
files["spec/"] = { std = "+busted" }
files["*.rockspec"] = { std = "rockspec" }
-- The built-in ones can crash an old LuaJIT; see internal/base/traversal.lua.
files["lua/"] = { not_globals = { "pairs", "next" } }
files["lua/stoker/internal/base/traversal.lua"] = { read_globals = { "pairs", "next" } }
