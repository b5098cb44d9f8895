-- Times a loader with fb.resnet.torch's interface: task.module, from inside the folder task.program if that is given.

local timing = require("bench.frame.timing")

local task = timing.task()

if task.program then -- Its workers start with fresh search paths, and so find its modules only from there.
  local ffi = require("ffi")
  ffi.cdef("int chdir(const char *path);")
  assert(ffi.C.chdir(task.program) == 0, "cannot enter " .. task.program)
end

local torch = require("torch")
torch.setdefaulttensortype("torch.FloatTensor")
torch.setnumthreads(1)
local dataloader = require(task.module)

timing.measure(function()
  local loader = dataloader.create(task.opt)
  return {
    threads = task.opt.nThreads,
    batch_size = task.opt.batchSize,
    batches = loader:size(),
    epoch = function()
      return loader:run()
    end,
  }
end, task)
