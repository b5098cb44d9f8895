-- Each rank loads its own share of 21 samples. All take the same number of steps, so none would be
-- left waiting for the others' gradients, and `info.repeated` marks the sample that evens them out.
--
--   mpirun -np 2 luajit examples/distributed.lua

local stoker = require("stoker")

local launched = os.getenv("OMPI_COMM_WORLD_RANK") or os.getenv("RANK") or os.getenv("SLURM_PROCID")
local folder = arg[0]:match("^(.*/)") or ""

local loader = stoker.loader({
  dataset = folder .. "datasets/squares.lua",
  options = { count = 21 },
  batch_size = 5,
  threads = 2,
  distributed = launched ~= nil,
})

for epoch = 1, 2 do
  local steps, numbers = 0, {}
  for n, batch, info in loader:run() do
    steps = n
    for i, repeated in ipairs(info.repeated) do
      numbers[#numbers + 1] = (repeated and "(%d)" or "%d"):format(batch.number[i])
    end
    stoker.release(batch)
  end
  -- One write for each line, so that the ranks' lines do not mix.
  io.write(("rank %s, epoch %d, %d steps: %s\n"):format(launched or 0, epoch, steps, table.concat(numbers, " ")))
  io.flush()
end
loader:close()
