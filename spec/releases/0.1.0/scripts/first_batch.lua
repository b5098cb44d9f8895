-- A loader's first batch, as a case's result.

local stoker = require("stoker")

return function(settings)
  local loader = stoker.loader(settings)
  local classes, size = loader:dataset().classes, loader:size()
  local _, batch, info = loader:run()()
  loader:close()
  return { batch = batch, info = info, also = { classes = classes, size = size } }
end
