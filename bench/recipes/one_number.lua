local stoker = require("bench.frame.contenders").stoker({ dataset = "bench/scripts/number.lua", batch_size = 1024 })

return { { title = "a script that returns one number, in batches of 1,024", ours = stoker } }
