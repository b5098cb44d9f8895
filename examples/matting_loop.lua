-- The shape of a matting training program: a train and a validation loader, and a loop over epochs.
-- The model has one parameter, a constant attenuation, so that the loop is all there is to read.
--
-- usage: luajit examples/matting_loop.lua [DATA_DIR]

local stoker = require("stoker")

local brief = os.getenv("STOKER_EXAMPLE_BRIEF") == "1"
local root = arg[1] or stoker.synthetic.matting("build/examples/matting", { train = brief and 4 or 24, val = 4 })

---@param split string
---@return stoker.Loader
local function open(split)
  local options = { root = root, in_trimap = true, data_aug = split == "train" }
  return stoker.loader({ dataset = "matting", split = split, options = options, batch_size = 4, seed = 1 })
end

local train, val = open("train"), open("val")
local rho, learning_rate = 0, 0.3

for epoch = 1, brief and 2 or 5 do
  for _, batch in train:run() do
    rho = rho - learning_rate * (rho - batch.rho:mean())
    stoker.release(batch)
  end

  local total = 0
  for _, batch, info in val:run() do
    total = total + ((batch.rho - rho) ^ 2):mean() * #info.indices
    stoker.release(batch)
  end
  print(("epoch %d: rho %.3f, validation error %.4f"):format(epoch, rho, total / val:size()))
end

print(train:stats().summary)
train:close()
val:close()
