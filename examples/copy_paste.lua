-- Runs datasets/copy_paste.lua on a small set in COCO's layout, which it draws.
--
-- usage: luajit examples/copy_paste.lua [FOLDER]
-- then:  stoker preview examples/datasets/copy_paste.lua --set root=FOLDER

local stoker = require("stoker")

local count = os.getenv("STOKER_EXAMPLE_BRIEF") == "1" and 8 or 64
local root = stoker.synthetic.coco(arg[1] or "build/examples/copy_paste", { train = count, val = 0, size = 640 })

local loader = stoker.loader({
  dataset = arg[0]:gsub("[^/]*$", "") .. "datasets/copy_paste.lua",
  options = { root = root },
  batch_size = 4,
})
for n, batch in loader:run() do
  local first = batch.masks[1]:size()
  print(("batch %d: image %s, boxes %s, the first masks %s"):format(n, batch.image:size(), batch.boxes:size(), first))
  stoker.release(batch)
end
