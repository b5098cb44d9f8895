-- Reads the input as an IDX file, plain or gzipped.

local fuzzing = require("spec.support.fuzzing")
local stoker = require("stoker")

stoker.limits.set({ max_file_bytes = 2 ^ 16 })

return function(bytes)
  local values = fuzzing.read(stoker.idx.load, fuzzing.file("input", bytes))
  if values and bytes:byte(1) == 0 then
    assert(values:dim() == bytes:byte(4) and values:count() <= #bytes)
    fuzzing.call(values.totable, values)
  end
end
