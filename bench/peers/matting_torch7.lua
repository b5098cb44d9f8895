-- Times the `dataloader` module of the Torch7 program in task.program.

local timing = require("bench.frame.timing")

local task = timing.task()

-- Its workers start with fresh search paths, so they find the program's modules only from inside its folder.
local ffi = require("ffi")
ffi.cdef("int chdir(const char *path);")
assert(ffi.C.chdir(task.program) == 0, "cannot enter " .. task.program)

require("torch")
local loader = require("dataloader").create(task.opt)

timing.measure(function()
  local samples = 0
  for _, batch in loader:run("train") do
    samples = samples + batch.input:size(1)
    collectgarbage()
  end
  return samples
end, task)
