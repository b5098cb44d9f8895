-- An index as large as a web-scale dataset's: a path and a label for each of ten million samples.

local stoker = require("stoker")

local LargeIndex = { accepts = { samples = { type = "integer", min = 1, default = 1e7 } } }

---@param options table
function LargeIndex:init(options)
  self.paths, self.labels = stoker.strings(), stoker.tensor.zeros("int32", options.samples)
  local labels = self.labels:data()
  for i = 1, options.samples do
    self.paths:append(("images/%08d.jpg"):format(i))
    labels[i - 1] = i % 1000 + 1
  end
end

---@return integer
function LargeIndex:size()
  return #self.paths
end

---@param i integer
---@return table
function LargeIndex:get(i)
  return { path = self.paths[i], target = self.labels[i] }
end

return LargeIndex
