-- Busted runs this before any spec.

-- Spares busted and the specs the faults that stoker.internal.base.traversal describes. Busted's modules already hold
-- `pairs`, so what changes is the function that it returns. Luassert compares tables with `next` itself.
_G.next = require("stoker.internal.base.traversal").next
debug.setupvalue(pairs, 1, _G.next)

require("busted").subscribe({ "file", "end" }, function()
  require("spec.support.files").remove_temporary_folders()
  return nil, true
end)
