-- The handle class of tensors, with all of their methods.

require("stoker.internal.tensor.arithmetic")
require("stoker.internal.tensor.contents")
require("stoker.internal.tensor.foreign")
require("stoker.internal.tensor.format")
require("stoker.internal.tensor.indexing")
require("stoker.internal.tensor.reductions")
require("stoker.internal.tensor.views")

return require("stoker.internal.tensor.base").class
