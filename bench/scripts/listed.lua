-- ImageNet training on the files that list.txt names, since a plain web server cannot list a folder.

local stoker = require("stoker")

local Listed = { fields = { target = { dtype = "int64" } } }

function Listed:init(options)
  local paths = {}
  for _, name in stoker.lists.lines(stoker.files.join(options.root, "list.txt")) do
    paths[#paths + 1] = stoker.files.join(options.root, name)
  end
  self.paths = stoker.strings(paths)
end

function Listed:size()
  return #self.paths
end

function Listed:get(i)
  return { input = stoker.image.load(self.paths[i]), target = i }
end

function Listed:will_read(i)
  return self.paths[i]
end

function Listed.preprocess()
  return stoker.imagenet.recipe("train")
end

return Listed
