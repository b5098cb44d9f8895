-- Prints the transforms' parameters as JSON, from which stoker/transforms.py makes its classes.

local descriptions = require("stoker.internal.augment.descriptions")
local json = require("stoker.internal.base.json")

print(json.encode(descriptions.signatures(), { exact = true }))
