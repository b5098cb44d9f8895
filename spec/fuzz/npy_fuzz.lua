-- Reads the input as a .npy file, and checks that what is read survives being saved and read again.

local fuzzing = require("spec.support.fuzzing")
local stoker = require("stoker")

local npy = stoker.npy

return function(bytes)
  local values = fuzzing.read(npy.load, fuzzing.file("input.npy", bytes))
  if stoker.tensor.is(values) then
    assert(values:count() <= #bytes)
    npy.save(fuzzing.folder .. "/again.npy", values)
    local again = npy.load(fuzzing.folder .. "/again.npy")
    assert(again:dtype() == values:dtype() and tostring(again:size()) == tostring(values:size()))
    assert(again:bytes() == values:bytes())
    fuzzing.call(values.totable, values)
  end
end
