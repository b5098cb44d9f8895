std = "luajit"
self = false
exclude_files = { "build/", "lua/stoker/datasets/" }
files["spec/"] = { std = "+busted" }
files["*.rockspec"] = { std = "rockspec" }
