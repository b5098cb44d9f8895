-- Times the `dataloader` module of the Torch7 program in task.program.

local timing = require("bench.frame.timing")

local task = timing.task()

-- Its workers start with fresh search paths, so they find the program's modules only from inside its folder.
local ffi = require("ffi")
ffi.cdef("int chdir(const char *path);")
assert(ffi.C.chdir(task.program) == 0, "cannot enter " .. task.program)

require("torch")
local dataloader = require("dataloader")
local loader

---@return fun(): integer?
local function epoch()
  local next_batch = loader:run("train")
  return function()
    local n = next_batch()
    collectgarbage()
    return n
  end
end

timing.measure(function()
  loader = dataloader.create(task.opt)
  local batch_size = task.opt.batchSize
  return {
    threads = task.opt.nThreads,
    batch_size = batch_size,
    batches = math.ceil(loader:size() / batch_size),
    epoch = epoch,
  }
end, task)
