-- A batch for each of scripts/steps.lua.

local folder = ...
local first_batch = dofile(folder .. "/scripts/first_batch.lua")

local cases = {}

for step in pairs(dofile(folder .. "/scripts/steps.lua")) do
  cases[step] = function()
    local options = { folder = folder, step = step }
    return first_batch({
      dataset = folder .. "/scripts/spatial.lua",
      options = options,
      batch_size = 4,
      seed = 7,
      threads = 0,
    })
  end
end

return cases
