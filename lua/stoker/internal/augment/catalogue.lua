-- The one definition of each named transform, from which come its Lua constructor, its form as plain data and its
-- Python class.

local arguments = require("stoker.internal.augment.arguments")

local catalogue = {}

---@class stoker.internal.Definition
---@field parameters stoker.internal.Parameter[]
---@field make fun(given: table<string, any>, name: string): stoker.Transform

---@type table<string, stoker.internal.Definition>
catalogue.definitions = {}

---@type table<function, string> the name of each
catalogue.constructors = {}

---@param name string
---@param parameters stoker.internal.Parameter[] in torchvision's order
---@param make fun(given: table<string, any>, name: string): stoker.Transform
---@return fun(...): stoker.Transform constructor
function catalogue.define(name, parameters, make)
  catalogue.definitions[name] = { parameters = parameters, make = make }
  local function construct(...)
    return make(arguments.read(name, parameters, ...), name)
  end
  catalogue.constructors[construct] = name
  return construct
end

return catalogue
