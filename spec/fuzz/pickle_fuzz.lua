-- Reads the input as a pickle, and as CIFAR's images and class names.

local fuzzing = require("spec.support.fuzzing")
local records = require("stoker.internal.read.cifar.records")
local stoker = require("stoker")

return function(bytes)
  local path = fuzzing.file("input", bytes)
  if fuzzing.read(stoker.pickle.load, path) == nil then
    return
  end
  local names = fuzzing.read(records.class_names, path, 10)
  assert(not names or #names == 10)
  local images, labels = fuzzing.read(records.load, { path }, 10)
  if images then
    assert(#images == #labels and labels:ge(0):all() and labels:lt(10):all())
  end
end
