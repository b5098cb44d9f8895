-- A loader over scripts/numbers.lua, with the settings of one of scripts/orders.lua.

local stoker = require("stoker")

return function(folder, order, resume)
  local settings = dofile(folder .. "/scripts/orders.lua")[order]
  settings.dataset, settings.resume = folder .. "/scripts/numbers.lua", resume
  settings.batch_size, settings.seed, settings.threads = 4, 7, 0
  return stoker.loader(settings)
end
