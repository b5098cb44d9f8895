-- Asks the script for the sizes of samples' images, on all workers.

local C = require("stoker.internal.base.runtime")
local ffi = require("ffi")
local handles = require("stoker.internal.base.handles")
local results = require("stoker.internal.loader.worker.results")
local tensor = require("stoker.internal.values.tensor")

---@param first integer
---@param last integer
---@return table plan
local function plan_range(first, last)
  local indices = {}
  for index = first, last do
    indices[index - first + 1] = index
  end
  return { epoch = 0, count = #indices, indices = indices, positions = indices, repeated = {} }
end

---@param job any an stk_job that is done
---@param plan table
---@param sides any int32 widths and heights, in pairs
local function copy_sizes(job, plan, sides)
  for _, fault in ipairs(results.faults(job)) do
    if fault.fatal then
      error(("sample %d: %s"):format(fault.index, fault.message), 0)
    end
  end
  if job.failure[0] ~= 0 then
    error(ffi.string(job.failure), 0)
  elseif job.kept > 0 then
    local batch, info = results.batch(job, plan)
    local widths, heights = batch.width:data(), batch.height:data()
    for i, index in ipairs(info.indices) do
      local row = index - plan.indices[1]
      sides[2 * row], sides[2 * row + 1] = widths[i - 1], heights[i - 1]
    end
    handles.release_all(batch)
  end
end

---Bad data that `on_error` passes over has sides of 0, and is reported when its sample is loaded.
---@param workers stoker.internal.Workers
---@param first integer
---@param last integer
---@param where string the script's position, for a timeout's message
---@return stoker.Tensor sizes int32, with a width and a height in each row
return function(workers, first, last, where)
  local plan = plan_range(first, last)
  local sizes, job = tensor.zeros("int32", plan.count, 2), workers:submit(C.STK_TASK_IMAGE_SIZE, plan)
  workers:wait(job, where)
  copy_sizes(job, plan, sizes:data())
  workers:discard(job)
  return sizes
end
