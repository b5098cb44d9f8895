-- Each file's pixels, after a trip through the PNG encoder.

local stoker = require("stoker")

local Pictures = { accepts = { paths = {} } }

function Pictures:init(options)
  self.paths = options.paths
end

function Pictures:size()
  return #self.paths
end

function Pictures:get(i)
  return { input = stoker.image.decode(stoker.image.load(self.paths[i]):encode("png")):tensor() }
end

return Pictures
