std = "luajit"
self = false
exclude_files = { "build/", "lua/stoker/datasets/" }
files["spec/"] = { std = "+busted" }
files["*.rockspec"] = { std = "rockspec" }
-- The built-in ones can crash an old LuaJIT; see internal/traversal.lua.
files["lua/"] = { not_globals = { "pairs", "next" } }
files["lua/stoker/internal/traversal.lua"] = { read_globals = { "pairs", "next" } }
