local contenders = require("bench.frame.contenders")
local data = require("bench.frame.data")
local stoker = require("stoker")

local RECORDS_PER_FILE = 10000

-- Files of the real size. No step's cost depends on what the pixels are.
local root = data.folder("cifar", function(folder)
  local records = {}
  for i = 1, RECORDS_PER_FILE do
    records[i] = string.char(i % 10) .. string.char(i % 256, i * 7 % 256, i * 13 % 256):rep(1024)
  end
  for i = 1, 5 do
    stoker.files.write(("%s/data_batch_%d.bin"):format(folder, i), table.concat(records))
  end
end)

return {
  {
    title = "CIFAR training",
    headline = true,
    ours = contenders.stoker({ dataset = "cifar", options = { root = root }, batch_size = 128 }),
    peers = { contenders.python("PyTorch with OpenCV", "cifar_opencv.py", { root }) },
  },
}
