-- Runs datasets/ships.lua, whose labels are a kind of value that datasets/oriented_boxes.lua defines.
--
-- usage: luajit examples/oriented_boxes.lua
--        stoker preview examples/datasets/ships.lua

local stoker = require("stoker")

local loader = stoker.loader({ dataset = arg[0]:gsub("[^/]*$", "") .. "datasets/ships.lua", batch_size = 16 })
for n, batch in loader:run() do
  print(("batch %d: pictures of %s, and corners of %s"):format(n, batch.input:size(), batch.ships:size()))
  stoker.release(batch)
end
