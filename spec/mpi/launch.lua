-- Run by `make test-mpi`, since it needs Open MPI.

local files = require("spec.support.files")

describe("the distributed example under mpirun", function()
  it("gives two ranks the shares that PyTorch's DistributedSampler does, with the padding flagged", function()
    local output, code = files.shell(
      "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 timeout 120 "
        .. (os.getenv("MPIRUN") or "mpirun")
        .. " --oversubscribe -np 2 luajit examples/distributed.lua"
    )
    assert.equal(0, code, output)
    local lines = {}
    for line in output:gmatch("rank %d, [^\n]*") do
      lines[#lines + 1] = line
    end
    table.sort(lines)
    assert.same({
      "rank 0, epoch 1, 3 steps: 12 3 7 14 13 20 19 6 16 5 8",
      "rank 0, epoch 2, 3 steps: 8 13 19 4 2 20 14 17 5 1 7",
      "rank 1, epoch 1, 3 steps: 21 10 17 11 9 18 2 1 15 4 (12)",
      "rank 1, epoch 2, 3 steps: 21 18 15 3 10 9 12 16 6 11 (8)",
    }, lines)
  end)
end)
