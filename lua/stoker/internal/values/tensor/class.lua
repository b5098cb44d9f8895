-- The handle class of tensors, with all of their methods.

require("stoker.internal.values.tensor.arithmetic")
require("stoker.internal.values.tensor.contents")
require("stoker.internal.values.tensor.foreign")
require("stoker.internal.values.tensor.format")
require("stoker.internal.values.tensor.indexing")
require("stoker.internal.values.tensor.reductions")
require("stoker.internal.values.tensor.torch7")
require("stoker.internal.values.tensor.views")

return require("stoker.internal.values.tensor.base").class
